"""Thresholds for one model, from verdicts on its answers."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from greenroute.quality.profile import CLEAR_DOUBT, CheckProfile, logistic, logit
from greenroute.routing.types import Task

# No run of bad verdicts makes the check fail an answer that shows no sign of trouble.
LOWEST_THRESHOLD = 0.15
CALIBRATED_AFTER = 30

# Passed answers spread from no risk up to the threshold, so they average about half of it. A
# little under 2 leaves room for traffic that is harder than what was measured.
_CEILING_OVER_MEAN = 1.6
# A wrong fact misleads unseen. A poor note or one-liner shows at once and costs its reader
# little, so these tasks are allowed this much more doubt, in log-odds.
_SEEN_AT_ONCE = (Task.SHORT_MESSAGE, Task.SHORT_CODE)
_LENIENCE = 0.9

# The prior threshold counts as this many verdicts, and another task's verdict as this share of one.
_PRIOR_VERDICTS = 12
_OTHER_TASK_SHARE = 0.25
# How firmly a shift is held near its starting point: the precision of a normal prior, in log-odds.
_MODEL_FIRMNESS = 0.5
_TASK_FIRMNESS = 3.0

# How many verdicts share each (log-odds of the doubt, acceptable).
_Tally = Counter[tuple[float, bool]]


def fit_thresholds(
    evidence: Iterable[tuple[Task, float, bool]], prior: CheckProfile, target: float
) -> CheckProfile:
    """Move `prior`'s thresholds so that at least `target` of the passed answers are acceptable.

    Evidence is (task, doubt, acceptable), in any order. Doubt estimates the chance of a weak
    answer; the verdicts say how far off that is for this model, and then for each task. That
    holds when only passed answers were ever judged, which a count of verdicts would not.
    """
    tallies: dict[Task, _Tally] = {task: Counter() for task in Task}
    rounded = Counter((task, round(doubt, 2), good) for task, doubt, good in evidence if doubt < 1)
    for (task, doubt, good), count in sorted(rounded.items()):
        tallies[task][logit(doubt), good] = count
    total = rounded.total()
    if not total:
        return prior

    model_shift = _shift(sum(tallies.values(), Counter()), 0.0, _MODEL_FIRMNESS)
    thresholds = {}
    for task, tally in tallies.items():
        fitted = logit(riskiest_passed(task, target)) - _shift(tally, model_shift, _TASK_FIRMNESS)
        verdicts = tally.total() + _OTHER_TASK_SHARE * (total - tally.total())
        trust = verdicts / (verdicts + _PRIOR_VERDICTS)
        blend = logistic(trust * fitted + (1 - trust) * logit(prior.thresholds[task]))
        thresholds[task] = round(min(max(blend, LOWEST_THRESHOLD), CLEAR_DOUBT), 3)
    calibrated = prior.calibrated or total >= CALIBRATED_AFTER
    return msgspec.structs.replace(prior, thresholds=thresholds, calibrated=calibrated)


def riskiest_passed(task: Task, target: float) -> float:
    """The chance of being weak at which an answer just passes."""
    log_odds = logit(_CEILING_OVER_MEAN * (1 - target)) + _LENIENCE * (task in _SEEN_AT_ONCE)
    return min(logistic(log_odds), CLEAR_DOUBT)


def _shift(tally: _Tally, start: float, firmness: float) -> float:
    """What must be added to the doubts' log-odds to explain the verdicts, found by bisection."""
    low, high = start - 8, start + 8
    for _ in range(20):
        shift = (low + high) / 2
        unexplained = sum(
            count * ((not good) - logistic(log_odds + shift))
            for (log_odds, good), count in tally.items()
        )
        low, high = (shift, high) if unexplained > firmness * (shift - start) else (low, shift)
    return shift
