"""One task's limit, with its counts and the reason that it stands where it does."""

from greenroute.routing.feedback import HALF_LIFE_DAYS, Standing
from greenroute.routing.types import Task
from greenroute.store.records import VerdictCounts
from greenroute.tuning.choices import Choices
from greenroute.tuning.views import LimitView, Point

# A shorter run moves a limit no more than as many separate thumbs-down would.
_NOTABLE_RUN = 5


def limit_view(
    task: Task,
    shipped: float,
    standing: Standing,
    choices: Choices,
    counts: VerdictCounts,
) -> LimitView:
    up, down, judged = counts.up, counts.down, counts.judged
    kinds = ((up, "thumb{} up"), (down, "thumb{} down"), (judged, "scored answer{}"))
    tallies = [f"{count:,} {kind.format('s' * (count > 1))}" for count, kind in kinds if count]

    pin = choices.pins.get(task)
    if task in (Task.IMAGE, Task.UNKNOWN):
        why = "Not used: these requests fail an earlier check."
    elif pin is not None:
        why = f"Pinned; unpinned, it would be {standing.limit:.3f}."
    elif tallies:
        why = _why_moved(shipped, standing, " and ".join(tallies))
    elif reset := choices.resets.get(task):
        why = f"The shipped limit: no verdicts since it was reset on {reset:%Y-%m-%d}."
    else:
        why = "The shipped limit: no verdicts yet."
    return LimitView(
        limit=standing.limit if pin is None else pin,
        shipped=shipped,
        up=up,
        down=down,
        judged=judged,
        pinned=pin is not None,
        why=why,
        history=tuple(Point(day, limit) for day, limit in sorted(standing.history.items())),
    )


def _why_moved(shipped: float, standing: Standing, tallies: str) -> str:
    if standing.limit == shipped:
        return f"At the shipped limit after {tallies}."
    if standing.limit > shipped:
        return f"Raised after {tallies}."
    if standing.run < _NOTABLE_RUN:
        return f"Lowered after {tallies}."
    return (
        f"Lowered by {standing.run} thumbs-down in a row; "
        f"it comes half way back every {HALF_LIFE_DAYS} days."
    )
