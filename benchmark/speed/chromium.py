"""Headless Chromium through Playwright, for timing the page and for testing it."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from greenroute.errors import SetupError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")
# Otherwise the browser calls its maker's servers as it starts.
_OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


@contextmanager
def chromium() -> Iterator["Browser"]:
    program = find_chromium()
    if program is None:
        raise SetupError("Chromium is not on PATH: install it to time or test the page.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise SetupError("Playwright is missing: run `pip install playwright`.") from None
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=_OFFLINE)) as browser,
    ):
        yield browser
