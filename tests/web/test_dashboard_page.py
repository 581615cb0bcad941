import re

import pytest
from playwright.sync_api import expect

from greenroute.store import Store
from tests.fakes.outcomes import log

pytestmark = pytest.mark.browser


def fill(settings, ways, **options):
    settings.make_home()
    with Store(settings) as store:
        outcomes = [log(store, way, **options) for way in ways]
        store.flush()
        store.vote(outcomes[0].id, "down")


def card(app, heading):
    return app.page.locator(".card").filter(
        has=app.page.get_by_role("heading", name=heading, level=2)
    )


def test_the_figures_follow_the_log(visit, settings):
    # Three local attempts of 2 s at 25 W, against two cloud calls avoided.
    fill(settings, ["local", "local", "retried", "cloud"])
    app = visit("#/dashboard")
    expect(card(app, "Kept local")).to_contain_text("50%2 of 4 requests")
    expect(card(app, "Retried in the cloud")).to_contain_text("25%")
    expect(card(app, "Thumbs up")).to_contain_text("0 up, 1 down")
    expect(card(app, "Energy saved")).to_contain_text("0.44 Wh46% less than all-cloud, estimated")
    expect(card(app, "Footprint")).to_contain_text("under 288 W")
    expect(card(app, "Footprint").locator(".range").first).to_contain_text(
        re.compile("Wh to .* Wh")
    )
    expect(card(app, "Rules against learned")).to_contain_text("100% of 4 requests")
    app.page.get_by_text("Show as a table").click()
    expect(app.page.get_by_role("table", name="by day").locator("tbody tr")).to_have_count(7)
    app.assert_accessible()


def test_a_loss_is_shown_as_a_loss_on_a_dark_phone(visit, settings):
    fill(settings, ["local"], watts=864, measured=True)
    app = visit("#/dashboard", viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(card(app, "Energy lost")).to_contain_text(
        "100% more than all-cloud, local power measured"
    )
    assert app.page.locator("#dashboard").evaluate("box => box.scrollWidth <= box.clientWidth")
    app.assert_accessible()


def test_limits_are_pinned_reset_and_retrained(visit, settings):
    fill(settings, ["local"])
    app = visit("#/dashboard")
    row = app.page.locator(".limits li").filter(has_text="Questions")
    expect(row).to_contain_text("0 up, 1 down")
    app.button("Retrain").click()
    app.dialog.get_by_role("button", name="Retrain").click()
    expect(app.page.get_by_role("alert")).to_have_text("Retrained.")
    app.button("Undo retrain").click()
    expect(app.page.get_by_role("alert")).to_contain_text("undone")
    app.button("Pin “Questions”").click()
    app.page.keyboard.type("0.9\n")
    expect(row.locator("b")).to_have_text("0.90")
    expect(app.button("Pin “Questions”")).to_be_focused()
    app.button("Reset “Questions”").click()
    app.button("Reset").click()
    expect(row).to_contain_text("0 up, 0 down")
    expect(app.button("Pin “Questions”")).to_have_attribute("aria-pressed", "false")


def test_an_empty_log_says_so(visit):
    app = visit("#/dashboard")
    expect(card(app, "Nothing to show yet")).to_be_visible()
    expect(card(app, "Limits for smollm2:1.7b")).to_be_visible()
