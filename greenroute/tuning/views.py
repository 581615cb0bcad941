"""What tuning reports to the API, the page and the command line."""

from datetime import date

from msgspec import Struct

from greenroute.routing.types import Task


class Moved(Struct, frozen=True):
    task: Task
    before: float
    after: float


class Point(Struct, frozen=True):
    day: date
    limit: float


class LimitView(Struct, frozen=True):
    limit: float
    shipped: float
    # Thumbs, and scores from the judge, an import or calibration, since the last reset.
    up: int
    down: int
    judged: int
    pinned: bool
    why: str
    # Where the verdicts put the limit, day by day, whatever the pin.
    history: tuple[Point, ...]


class Change(Struct, frozen=True):
    before: float
    after: float


class TaskChange(Struct, frozen=True):
    limit: Change
    threshold: Change


class Retrained(Struct, frozen=True):
    model: str
    applied: bool
    # The number of verdicts behind the thresholds.
    evidence: int
    tasks: dict[Task, TaskChange]
