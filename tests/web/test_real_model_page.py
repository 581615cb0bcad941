"""A module of its own, so that Ollama is set up before Playwright takes the event loop."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.mark.ollama
def test_a_real_model_answers_in_the_page(visit, real_ollama):
    app = visit(settings={"ollama_url": real_ollama, "local_model": "smollm2:135m"})
    app.mode("Local only")
    app.send("What is the capital of France?")
    expect(app.last.locator(".facts")).to_contain_text("smollm2:135m", timeout=120_000)
    expect(app.last.locator(".markdown")).to_contain_text("Paris")
