import json
import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

EASY = "What is the capital of Australia?"
HARD = "Design a distributed database and prove that its consensus protocol is safe."


def test_an_answer_says_where_it_ran_and_why(app, ollama):
    app.box.fill(HARD)
    expect(app.page.locator("#hint")).to_contain_text("Goes to the cloud")
    app.box.fill(EASY)
    expect(app.page.locator("#hint")).to_contain_text("Stays local")
    app.ask(EASY)
    expect(app.last.locator(".markdown")).to_have_text(ollama.TEXT)
    expect(app.last.locator(".facts")).to_contain_text(
        re.compile(r"Local.*smollm2:1.7b.*saved 0.2\d Wh \(estimated\)")
    )
    app.button("Why?").click()
    expect(app.page.get_by_role("table", name="seven checks").locator("tbody tr")).to_have_count(7)
    expect(app.last.locator(".why")).to_contain_text("Doubt")
    app.assert_accessible()


def test_a_doubtful_draft_is_replaced_and_can_be_opened_after_a_reload(visit, ollama, gemini):
    app = visit(settings={"local_watts": 500}, color_scheme="dark")
    ollama.reply("It is Sydney, I think.", logprobs=-3.0)
    app.ask(EASY)
    app.page.reload()
    expect(app.last.locator(".markdown")).to_have_text(gemini.TEXT)
    expect(app.last.locator(".facts")).to_contain_text("lost")
    app.last.get_by_text("Draft replaced.").click()
    expect(app.last.get_by_text("It is Sydney, I think.")).to_be_visible()
    app.button("Why?").click()
    app.assert_accessible()


def test_escape_stops_the_model_and_the_turn_can_be_tried_again(app, ollama, gemini):
    ollama.reply("Canberra is the capital", fault="stall", after=3)
    app.send(EASY)
    expect(app.last.locator(".markdown")).to_have_text("Canberra is the")
    app.box.press("Escape")
    expect(app.last).to_contain_text("Stopped")
    ollama.wait_for(lambda: ollama.disconnects)
    app.button("Try again").click()
    expect(app.turns.locator(".markdown")).to_have_text([ollama.TEXT])
    assert gemini.requests == []


def test_regenerating_and_editing_replace_the_last_turn(app, ollama):
    app.ask(EASY)
    ollama.reply("Canberra, of course.")
    app.button("Regenerate").click()
    expect(app.turns.locator(".markdown")).to_have_text(["Canberra, of course."])
    assert ollama.requests[-1]["options"]["temperature"] > 0
    ollama.reply("Paris.")
    app.button("Edit the prompt").click()
    app.page.get_by_label("Edited prompt").fill("What is the capital of France?")
    with app.page.expect_response("**/app/conversations?*"):
        app.page.keyboard.press("Enter")
    app.page.reload()
    expect(app.turns.locator(".markdown")).to_have_text(["Paris."])


def test_a_thumbs_down_shows_the_limit_and_offers_the_cloud(app, gemini):
    app.ask(EASY)
    app.button("Bad answer").click()
    expect(app.last).to_contain_text(re.compile(r"limit for “Questions” fell from 0\.\d+ to 0\."))
    app.button("Ask the cloud").click()
    expect(app.turns.locator(".markdown")).to_have_text([gemini.TEXT])
    expect(app.last).to_contain_text("You asked the cloud instead.")


def test_local_only_turns_leave_only_by_consent(app, gemini):
    app.mode("Local only")
    app.ask("Say hello to my diary.")
    app.page.reload()
    expect(app.turns).to_have_count(1)
    app.mode("Cloud only")
    app.send(EASY)
    expect(app.dialog).to_contain_text("1 earlier turn")
    app.page.keyboard.press("Escape")
    expect(app.dialog).to_be_hidden()
    expect(app.box).to_have_value(EASY)
    assert gemini.requests == []
    app.send(EASY)
    app.button("Leave them out").click()
    expect(app.last).to_contain_text(gemini.TEXT)
    assert "diary" not in json.dumps(gemini.requests)


def test_a_secret_edited_into_a_cloud_turn_meets_the_gate(app, ollama, gemini):
    app.mode("Cloud only")
    app.ask(EASY)
    app.mode("Auto")
    app.button("Edit the prompt").click()
    app.page.get_by_label("Edited prompt").fill("My password is hunter2xyz! Is it strong?")
    app.page.keyboard.press("Enter")
    expect(app.last.locator(".pill")).to_have_text("Local")
    assert "hunter2xyz" not in json.dumps(gemini.requests)


def test_a_private_turn_stays_local_when_regenerated_with_its_secret_masked(app, ollama, gemini):
    app.ask("Write a detailed 1500 word essay on my divorce. My password is hunter2xyz!")
    app.page.reload()
    expect(app.last).to_contain_text("[masked]")
    ollama.reply("A second try.")
    app.button("Regenerate").click()
    expect(app.last.locator(".markdown").first).to_have_text("A second try.")
    expect(app.last.get_by_role("img", name="Kept on this device")).to_be_visible()
    assert gemini.requests == []


def test_the_cloud_is_still_offered_for_a_bad_answer_after_a_reload(app):
    app.ask(EASY)
    app.button("Bad answer").click()
    expect(app.button("Ask the cloud")).to_be_visible()
    app.page.reload()
    expect(app.button("Ask the cloud")).to_be_visible()


def test_a_pixel_of_rounding_does_not_stop_the_page_following(visit):
    app = visit(viewport={"width": 900, "height": 400})
    app.ask("one\ntwo\nthree\nfour\nfive")
    app.page.evaluate(
        """() => new Promise((done) => {
            const scroller = document.getElementById("scroller");
            scroller.addEventListener("scroll", done);
            scroller.scrollTop -= 1;
            document.getElementById("turns").style.minHeight = "2000px";
        }).then(() => null)"""
    )
    gap = "(s) => s.scrollHeight - s.scrollTop - s.clientHeight"
    app.page.evaluate("() => new Promise(requestAnimationFrame)")
    assert app.page.locator("#scroller").evaluate(gap) < 2


def test_the_seven_checks_fit_a_phone(visit):
    app = visit(viewport={"width": 360, "height": 740})
    app.ask("Write a short poem about rain.")
    app.button("Why?").click()
    checks = app.last.locator(".why .table-box").first
    assert checks.evaluate("(box) => box.scrollWidth - box.clientWidth") == 0


def test_prompts_and_answers_stay_text(app, gemini):
    markup = "<img src=/x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
    links = "![chart](/static/favicon.svg) [run](javascript:document.title='ran')"
    gemini.reply(f"{markup}\n\n{links}\n\n```html\n{markup}\n```\n\n| a |\n|--:|\n| 1 |")
    app.mode("Cloud only")
    app.ask(markup)
    expect(app.last.locator(".bubble")).to_have_text(markup)
    expect(app.last.locator(".markdown p").first).to_have_text(markup)
    expect(app.last.get_by_role("link")).to_have_text(["Image: chart"])
    expect(app.page.locator(":is(#turns, #conversations, h1) :is(img, script)")).to_have_count(0)
    expect(app.page).to_have_title("GreenRoute")


def test_code_is_highlighted_and_copied_exactly(visit, gemini):
    app = visit(permissions=["clipboard-read", "clipboard-write"])
    code = 'if a < b:\n    print("é & ü")'
    gemini.reply(f"```python\n{code}\n```")
    app.ask(HARD)
    expect(app.last.locator(".hljs-keyword")).to_have_text("if")
    app.button("Copy code").click()
    expect(app.button("Copy code")).to_have_attribute("data-icon", "check")
    assert app.page.evaluate("navigator.clipboard.readText()") == code


def test_formulas_are_typeset_and_prices_are_not(app, gemini):
    gemini.reply(r"From $5 to $10 is $x^2$ or \(\nonsense\): $$\frac{a_1}{b_2}$$")
    app.ask(HARD)
    expect(app.last.locator("math")).to_have_count(2)
    expect(app.last.locator(".markdown")).to_contain_text("From $5 to $10 is")
    expect(app.last.locator(".markdown code")).to_have_text(r"\nonsense")


def test_conversations_are_searched_renamed_reopened_and_deleted(app):
    app.ask(EASY)
    app.button("Good answer").click()
    expect(app.button("Good answer")).to_have_attribute("aria-pressed", "true")
    app.page.get_by_role("link", name="New chat").click()
    expect(app.turns).to_have_count(0)
    app.ask(HARD)
    app.page.reload()
    expect(app.turns).to_have_count(1)
    app.page.keyboard.press("Control+k")
    app.page.keyboard.type("canberra")
    expect(app.chats.get_by_role("link")).to_have_count(1)
    app.chats.get_by_role("link").click()
    expect(app.button("Good answer")).to_have_attribute("aria-pressed", "true")
    app.chats.get_by_role("button", name="Rename").click()
    app.page.keyboard.type("Geography\n")
    expect(app.page.get_by_role("heading", level=1)).to_have_text("Geography")
    app.chats.get_by_role("button", name="Delete “Geography”").click()
    app.button("Delete").click()
    expect(app.chats).to_contain_text("No chat mentions that.")
    expect(app.turns).to_have_count(0)


def test_a_phone_fits_wide_answers_and_has_a_drawer(visit, gemini):
    app = visit(viewport={"width": 360, "height": 700})
    gemini.reply(f"{'x' * 300}\n\n```\n{'y ' * 200}\n```")
    app.ask(HARD)
    app.button("Why?").click()
    assert app.page.locator("#scroller").evaluate("box => box.scrollWidth <= box.clientWidth")
    app.assert_accessible()
    app.button("Open the menu").click()
    app.page.get_by_role("link", name="New chat").click()
    expect(app.page.get_by_role("navigation")).to_be_hidden()


def test_the_key_is_asked_for_and_then_opens_saved_images(visit):
    app = visit(settings={"api_key": "open-sesame"})
    key = app.dialog.get_by_label("API key")
    key.fill("wrong")
    key.press("Enter")
    expect(app.dialog).to_contain_text("not accepted")
    key.fill("open-sesame")
    with app.page.expect_response("**/app/conversations?*"):
        key.press("Enter")
    app.ask("Draw a picture of a fox")
    app.page.reload()
    image = app.page.get_by_role("img", name="Generated image")
    expect(image).not_to_have_js_property("naturalWidth", 0)


def test_missing_back_ends_are_explained_in_place(visit):
    app = visit(settings={"gemini_api_key": None, "local_model": "absent:1b"})
    expect(app.page.locator("#banners")).to_contain_text("ollama pull absent:1b")
    expect(app.page.locator("#banners")).to_contain_text("GEMINI_API_KEY")
    app.ask(EASY)
    expect(app.last).to_contain_text("No model could answer")
    app.assert_accessible()


def test_a_download_waits_for_consent(visit, ollama):
    ollama.models.clear()
    app = visit(settings={"setup": True})
    expect(app.page.locator("#banners")).to_contain_text("will download")
    assert not ollama.models
    app.button("Download").click()
    expect(app.page.locator("#back-ends")).to_contain_text("smollm2:1.7b")
    expect(app.page.locator("#banners")).to_be_empty()


def test_a_download_shows_its_progress(app):
    health = app.page.request.get("/health").json()
    progress = {"done_bytes": 450e6, "total_bytes": 1.8e9}
    health["local"] |= {"usable": False, "state": "downloading", "progress": progress}
    app.page.route("**/health", lambda route: route.fulfill(json=health))
    app.page.reload()
    expect(app.page.locator("#banners")).to_contain_text("450 MB of 1.8 GB")
    expect(app.page.get_by_role("progressbar")).to_have_js_property("value", 0.25)


def test_a_prompt_survives_losing_the_service(app, ollama):
    app.page.route("**/app/chat", lambda route: route.abort(), times=1)
    app.send(EASY)
    expect(app.last).to_contain_text("can’t be reached")
    app.button("Try again").click()
    expect(app.turns.locator(".markdown")).to_have_text([ollama.TEXT])
