"""The limits that a model starts from, before any feedback."""

from itertools import pairwise
from math import log

import msgspec

from greenroute.routing.shipped import DATA
from greenroute.routing.types import Task

# Billions of parameters and their limit, joined by straight lines on a logarithmic axis.
_ANCHORS = ((0.1, 0.22), (1.0, 0.35), (3.0, 0.5), (7.0, 0.6), (70.0, 0.8), (1000.0, 0.9))

# The size of the model that the shipped numbers were measured on.
MEASURED_PARAMS_B = 1.7
# The scale of complexity: the log-odds of a weak answer rise by this much from 0 to 1...
LOG_ODDS_PER_UNIT = 8.0
# ...and a prompt exactly at a shipped limit has this chance of one, before the answer check.
WEAK_AT_LIMIT = 0.46

OFFSETS_FILE = DATA / "limits.json"
_OFFSETS = msgspec.json.decode(OFFSETS_FILE.read_bytes(), type=dict[Task, float])


def baseline_limit(params_b: float) -> float:
    """One limit for every task, from the model's size alone."""
    size = min(max(params_b, _ANCHORS[0][0]), _ANCHORS[-1][0])
    (small, low), (large, high) = next(pair for pair in pairwise(_ANCHORS) if size <= pair[1][0])
    return round(low + (high - low) * log(size / small) / log(large / small), 3)


def shipped_limits(params_b: float) -> dict[Task, float]:
    """The baseline, moved for each task by how the measured model fared at it."""
    baseline = baseline_limit(params_b)
    return {task: round(min(max(baseline + _OFFSETS[task], 0.01), 0.99), 3) for task in Task}
