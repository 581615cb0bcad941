"""Fits the learned scorer and the per-task limits to verdicts on local answers.

Both start from the hand-picked rules and move only as far as the evidence takes them. So a task or
a feature that has no verdicts, because such prompts were never kept local, keeps the rules' view.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import log

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from greenroute.errors import BadInput
from greenroute.routing.limits import (
    LOG_ODDS_PER_UNIT,
    MEASURED_PARAMS_B,
    WEAK_AT_LIMIT,
    baseline_limit,
    shipped_limits,
)
from greenroute.routing.scorers import FORMAT_VERSION, RULES, Scorer
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Signals, Task
from greenroute.routing.weights import BASES, WEIGHTS
from greenroute.store.records import Source, Verdict
from greenroute.training.datasets import Row

Array = NDArray[np.float64]

_ODDS_AT_LIMIT = log(WEAK_AT_LIMIT / (1 - WEAK_AT_LIMIT))
_MIN_OF_EACH_KIND = 3

# The columns of the regression: the tasks, the features, the level, and the thumbs' own level.
_TASKS = list(Task)
_FEATURES = list(WEIGHTS)
_COLUMN = {name: column for column, name in enumerate([*_TASKS, *_FEATURES])}
_LEVEL, _THUMBS = len(_COLUMN), len(_COLUMN) + 1
# How far a weight is expected to be from the rules' value, in log-odds.
_TASK_SPREAD = 0.45
_FEATURE_SPREAD = 0.2
_LEVEL_SPREAD = 1.0
_THUMBS_SPREAD = 5.0


class Example(Struct, frozen=True):
    """A verdict on a local answer, with the signals of its prompt."""

    signals: Signals
    weak: bool
    # Examples of one prompt share a key, and so a fold.
    key: str
    # People vote down more than up, so thumbs say which prompts are worse but not how bad.
    thumb: bool = False


def examples_of(rows: Iterable[Row]) -> list[Example]:
    """The scored rows, leaving out apps' background calls."""
    examples = (
        Example(read_signals(row.request), not row.acceptable, row.key)
        for row in rows
        if row.score is not None
    )
    return [example for example in examples if not example.signals.background]


def examples_of_verdicts(verdicts: Iterable[Verdict]) -> list[Example]:
    """The log's verdicts, which must have been read with their signals."""
    return [
        Example(
            verdict.signals, not verdict.acceptable, verdict.key, verdict.source is Source.THUMB
        )
        for verdict in verdicts
        if verdict.signals is not None
    ]


def fit_examples(examples: Sequence[Example], params_b: float = MEASURED_PARAMS_B) -> Scorer:
    """A scorer to be used with `shipped_limits(params_b)`."""
    _require_both_kinds(examples)
    return scorer_from(regress(*design(examples), params_b), shipped_limits(params_b))


def fit_example_limits(
    examples: Sequence[Example], params_b: float = MEASURED_PARAMS_B
) -> dict[Task, float]:
    """For each task, the rules' complexity at which `WEAK_AT_LIMIT` of answers are weak."""
    _require_both_kinds(examples)
    shifts = shift_tasks(*design(examples), params_b) - prior_weights(params_b)
    limits = np.clip(baseline_limit(params_b) - shifts / LOG_ODDS_PER_UNIT, 0.01, 0.99)
    return {task: round(float(limits[_COLUMN[task]]), 3) for task in Task}


def chance(log_odds: Array) -> Array:
    return np.array((1 + np.tanh(log_odds / 2)) / 2)


def design(examples: Sequence[Example]) -> tuple[Array, Array]:
    """One row of the regression for each example, and whether its answer was weak."""
    matrix = np.zeros((len(examples), _THUMBS + 1))
    for row, example in zip(matrix, examples, strict=True):
        row[_COLUMN[example.signals.task]] = row[_LEVEL] = 1
        row[_THUMBS] = example.thumb
        for name, value in example.signals.features.items():
            if name in WEIGHTS:
                row[_COLUMN[name]] = value
    return matrix, np.array([example.weak for example in examples], dtype=float)


def prior_weights(params_b: float) -> Array:
    """The rules against the flat baseline limit, as weights of the regression."""
    baseline = baseline_limit(params_b)
    bases = [BASES[task] - baseline for task in _TASKS]
    return np.array(
        [*(LOG_ODDS_PER_UNIT * np.array([*bases, *WEIGHTS.values()])), _ODDS_AT_LIMIT, 0]
    )


def shift_tasks(matrix: Array, weak: Array, params_b: float) -> Array:
    """The regression with the rules' feature weights held fixed: all that limits can change."""
    weights = regress(matrix, weak, params_b, feature_spread=0.01)
    weights[: len(_TASKS)] += weights[_LEVEL] - _ODDS_AT_LIMIT
    weights[_LEVEL] = _ODDS_AT_LIMIT
    return weights


def regress(
    matrix: Array, weak: Array, params_b: float, feature_spread: float = _FEATURE_SPREAD
) -> Array:
    """Logistic regression, penalised toward the rules' weights rather than toward zero.

    scikit-learn has no such penalty, so it's given as data: for each weight, a pair of made-up
    rows that touch only that column and whose outcomes are split just as the rules predict.
    """
    spreads = np.array(
        [_TASK_SPREAD] * len(_TASKS)
        + [feature_spread] * len(_FEATURES)
        + [_LEVEL_SPREAD, _THUMBS_SPREAD]
    )
    touch = 0.1  # small enough that the pair pulls like a normal prior
    made_up = touch * np.eye(len(spreads))
    predicted = chance(touch * prior_weights(params_b))
    pull = 4 / (touch * spreads) ** 2
    model = LogisticRegression(C=1e6, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    model.fit(
        np.vstack([matrix, made_up, made_up]),
        np.concatenate([weak, np.ones_like(pull), np.zeros_like(pull)]),
        np.concatenate([np.ones_like(weak), pull * predicted, pull * (1 - predicted)]),
    )
    return np.array(model.coef_[0])


def scorer_from(weights: Array, limits: Mapping[Task, float]) -> Scorer:
    """The regression on the scale of the limits: `complexity - limit` is its scaled log-odds."""
    scaled = weights / LOG_ODDS_PER_UNIT
    level = scaled[_LEVEL] - _ODDS_AT_LIMIT / LOG_ODDS_PER_UNIT
    bases = {task: round(float(limits[task] + level + scaled[_COLUMN[task]]), 3) for task in Task}
    bases[Task.IMAGE] = RULES.bases[Task.IMAGE]
    features = {name: round(float(scaled[_COLUMN[name]]), 4) for name in _FEATURES}
    return Scorer("learned", bases, features, FORMAT_VERSION)


def _require_both_kinds(examples: Sequence[Example]) -> None:
    weak = sum(example.weak for example in examples)
    if min(weak, len(examples) - weak) < _MIN_OF_EACH_KIND:
        raise BadInput(
            f"Fitting needs at least {_MIN_OF_EACH_KIND} weak and {_MIN_OF_EACH_KIND} acceptable "
            f"answers, and there are {weak} and {len(examples) - weak}."
        )
