"""What is stored about a local model besides its verdicts: pins, resets and fitted thresholds."""

from datetime import datetime

from msgspec import Struct, structs

from greenroute.quality.profile import CheckProfile, shipped_profile
from greenroute.routing.types import LocalModel, Task

STATE_KEY = "tuning"
_UNDO_STEPS = 10


class Fit(Struct, frozen=True):
    """The answer check's thresholds as one retrain left them."""

    thresholds: dict[Task, float]
    calibrated: bool
    evidence: int


class Choices(Struct, frozen=True):
    pins: dict[Task, float] = {}
    # Verdicts from before a task's reset no longer count.
    resets: dict[Task, datetime] = {}
    # The last is in force, and those before it are what undo goes back to. None is the shipped one.
    fits: tuple[Fit | None, ...] = (None,)

    def pinned(self, task: Task, limit: float | None) -> "Choices":
        pins = {other: pin for other, pin in self.pins.items() if other != task}
        return structs.replace(self, pins=pins if limit is None else pins | {task: limit})

    def reset(self, task: Task, now: datetime) -> "Choices":
        return structs.replace(self.pinned(task, None), resets=self.resets | {task: now})

    def refitted(self, fit: Fit | None) -> "Choices":
        """Retraining twice on the same log leaves one step to undo, not two."""
        if fit == self.fits[-1]:
            return self
        return structs.replace(self, fits=(*self.fits[-_UNDO_STEPS:], fit))

    def undone(self) -> "Choices":
        return structs.replace(self, fits=self.fits[:-1] or self.fits)


def fitted_profile(model: LocalModel, fit: Fit | None) -> CheckProfile:
    profile = shipped_profile(model)
    if fit is None:
        return profile
    thresholds = profile.thresholds | fit.thresholds
    return structs.replace(profile, thresholds=thresholds, calibrated=fit.calibrated)
