import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from greenroute.benchmark.speed.chromium import chromium, find_chromium

expect.set_options(timeout=15_000)


# One browser a module: Playwright holds the thread's event loop, which async tests elsewhere need.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium() and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


class App:
    """The page as a user drives it."""

    def __init__(self, page):
        self.page = page
        self.box = page.get_by_role("textbox", name="Message")
        self.turns = page.locator(".turn")
        self.last = self.turns.last
        self.chats = page.locator("#conversations")
        self.dialog = page.get_by_role("dialog")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def mode(self, name):
        self.page.get_by_role("radio", name=name).check()

    def send(self, prompt):
        self.box.fill(prompt)
        self.box.press("Enter")

    def ask(self, prompt):
        """Send a prompt and wait until its turn has ended and been saved."""
        before = self.turns.count()
        with self.page.expect_response("**/app/conversations?*"):
            self.send(prompt)
        expect(self.turns).to_have_count(before + 1)
        expect(self.last).not_to_have_attribute("aria-busy", "true")

    def assert_accessible(self):
        assert Axe().run(self.page).response["violations"] == []


@pytest.fixture
def visit(browser, serve):
    """Open the page on a new server. A script error, a policy breach or a request to any other
    address fails the test."""
    contexts, faults = [], []

    def open_page(path="", *, settings=None, **options):
        url = serve(**settings or {})
        context = browser.new_context(base_url=url, reduced_motion="reduce", **options)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        own = (url, f"blob:{url}", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        with page.expect_response("**/app/conversations?*"):
            page.goto(f"/{path}")
        return App(page)

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def app(visit):
    return visit()
