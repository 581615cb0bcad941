"""How long the page takes to open a long conversation, and the dashboard over a large log."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from msgspec.structs import replace

from greenroute.benchmark.speed import Figure, servers
from greenroute.benchmark.speed.chromium import chromium
from greenroute.benchmark.speed.fill import fill_log, sample_traffic
from greenroute.pipeline.events import Done, Started
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.web.turns import Ask, TurnRecorder

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_REQUESTS = 1_000_000
_TURNS = 100
_CONVERSATION = "0" * 32
_LIST_AND_CODE = """

- **One** point, with `code` in it
- Another, with a [link](https://example.com)

```python
def longest(words: list[str]) -> str:
    # Ties go to the first.
    return max(words, key=len, default="")
```"""

# Runs before the page's own scripts. A timer set inside a frame fires once that frame is painted.
_STOPWATCH = """
window.opened = new Promise(function wait(resolve) {
  requestAnimationFrame(() => {
    if (!document.querySelector(%r)) return wait(resolve);
    setTimeout(() => resolve(performance.now()));
  });
});
"""


def measure(folder: Path) -> Iterator[Figure]:
    with chromium() as browser, servers.instant_backend() as backend:
        # Filling takes minutes, so the log is shared with the part that times large logs.
        settings = Settings(home=folder / f"log-{_REQUESTS}")
        if not settings.home.exists():
            fill_log(settings, _REQUESTS)
        _save_conversation(settings)
        with servers.greenroute(servers.environment(settings.home, backend.url)) as server:
            views = {
                f"open a conversation of {2 * _TURNS} messages": (
                    f"chat/{_CONVERSATION}",
                    f".turn:nth-child({_TURNS})",
                ),
                # Chart.js sizes a canvas as it draws on it.
                f"open the dashboard on {_REQUESTS:,} requests": ("dashboard", "canvas[width]"),
            }
            for name, (view, shown) in views.items():
                url = f"{server.url}/#/{view}"
                yield Figure(name, median(_open(browser, url, shown) for _ in range(5)), "ms")


def _open(browser: "Browser", url: str, shown: str) -> float:
    """Milliseconds from navigation, with an empty cache, until `shown` has been painted."""
    with browser.new_context() as context:
        context.add_init_script(_STOPWATCH % shown)
        page = context.new_page()
        page.wait_for_timeout(1000)  # a new profile starts processes, which isn't the page's time
        page.goto(url)
        page.wait_for_selector(shown, state="attached")
        return float(page.evaluate("window.opened"))


def _save_conversation(settings: Settings) -> None:
    with Store(settings) as store:
        for n, (outcome, request) in enumerate(islice(cycle(sample_traffic(settings)), _TURNS)):
            ask = Ask(prompt=request.prompt, conversation_id=_CONVERSATION, turn_id=f"{n:032x}")
            answer = replace(outcome.answer, text=outcome.answer.text + _LIST_AND_CODE)
            recorder = TurnRecorder(ask, holds_secret=False, forgotten=0)
            recorder.add(Started(outcome.attempts[-1].side, outcome.model))
            recorder.add(Done(replace(outcome, answer=answer)))
            store.conversations.save(_CONVERSATION, "A long conversation", recorder.turn())
