"""The numbers behind the weighted doubt, and the thresholds of one local model."""

import math
from functools import cache
from importlib.resources import files

import msgspec
from msgspec import Struct

from greenroute.routing.types import LocalModel, Task

# The threshold wherever nothing was measured: another model, other sampling or constrained JSON.
CLEAR_DOUBT = 0.95

SHIPPED_FILE = files("greenroute.quality") / "data" / "profile.json"


class CheckProfile(Struct, frozen=True):
    # An answer fails when its doubt is above its task's threshold.
    thresholds: dict[Task, float]
    # Whether the thresholds rest on verdicts about this very model.
    calibrated: bool
    # Doubt is the logistic of the task's base plus each signal times its weight for that task.
    bases: dict[Task, float]
    weights: dict[Task, dict[str, float]]
    # Each signal's mean where it counts. A failure is put down to the one furthest above it.
    usual: dict[str, float]


def shipped_profile(model: LocalModel) -> CheckProfile:
    """Fitted thresholds for the model that was measured; only clear doubt for any other."""
    # The size tells the family's members apart, whatever the tag or quantisation.
    measured = "smollm2" in model.name.lower() and 1.5 <= model.params_b <= 2.0
    return _measured() if measured else _unmeasured()


def logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


@cache
def _measured() -> CheckProfile:
    return msgspec.json.decode(SHIPPED_FILE.read_bytes(), type=CheckProfile)


@cache
def _unmeasured() -> CheckProfile:
    thresholds = dict.fromkeys(Task, CLEAR_DOUBT)
    return msgspec.structs.replace(_measured(), thresholds=thresholds, calibrated=False)
