"""Fit the answer check's weights to scored answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from greenroute.errors import BadInput
from greenroute.quality.check import apply_rules
from greenroute.quality.draft import Draft
from greenroute.quality.evidence import read_evidence
from greenroute.quality.profile import CheckProfile
from greenroute.quality.rules import RULES
from greenroute.quality.thresholds import riskiest_passed
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Task
from greenroute.training.datasets import Row

_ALL = frozenset(Task)
_RECALL = frozenset({Task.QA, Task.UNKNOWN})
_FROM_SOURCE = frozenset({Task.EXTRACTION, Task.SUMMARY})
_FACTUAL = _RECALL | _FROM_SOURCE | {Task.BRAINSTORM, Task.ANALYSIS, Task.CLASSIFICATION}
_ONE_ANSWER = _FROM_SOURCE | {Task.MATH, Task.CLASSIFICATION, Task.CODE, Task.SHORT_CODE}
# Tasks with a right answer. In the others, hesitation is only a free choice of words.
_CLOSED = _RECALL | _ONE_ANSWER
_MATH = frozenset({Task.MATH})


class Term(NamedTuple):
    """A signal, and the tasks that share one weight for it."""

    signal: str
    tasks: frozenset[Task]
    # A typical spread of the signal, so that one penalty suits them all.
    scale: float


TERMS = (
    Term("unsure_facts", _FACTUAL, 1.0),
    Term("guessed_facts", _RECALL | _FROM_SOURCE, 0.3),
    Term("unsure_digit", _MATH, 0.35),
    Term("shaky_passage", _CLOSED, 0.35),
    Term("shaky_passage", _MATH, 0.2),
    Term("shaky_start", _ONE_ANSWER, 0.45),
    Term("repetition", _ALL, 0.1),
    Term("thin", _CLOSED, 0.1),
    Term("restating", _CLOSED, 0.2),
    Term("runs_on", _FROM_SOURCE, 0.8),
    Term("disclaimer", _ALL - {Task.CHAT}, 0.35),
    Term("snap_verdict", _FROM_SOURCE, 0.35),
    Term("no_working", _MATH, 0.5),
    Term("rare_subject", _ALL, 0.8),
    Term("long_request", _ALL - _CLOSED, 0.7),
    Term("long_request", frozenset({Task.TRANSLATION}), 0.4),
)
# Set, not fitted. Recorded answers hardly reach either extreme: whatever the task, one that is all
# guesses fails, and one without a moment's hesitation passes. And all of them are finished: their
# first 64 to 128 tokens show about this much less doubt than the whole.
FIXED_WEIGHTS = {"guessing": 10.0, "never_hesitated": -6.0, "unfinished": 0.6}

_PENALTY = 5.0
_TASK_SCALE = 2.0
_FEWEST_OF_EACH = 5


class Example(NamedTuple):
    task: Task
    evidence: dict[str, float]
    weak: bool


def fit_check(rows: Sequence[Row], target: float = 0.75) -> CheckProfile:
    """Weights and thresholds from these rows alone, so that it can be cross-validated."""
    return fit_examples([example for row in rows if (example := example_of(row))], target)


def example_of(row: Row) -> Example | None:
    """None for a row that the weights would never be asked about, or can't learn from."""
    if row.score is None or not row.logprobs:
        return None
    request = row.request
    draft = Draft(request, read_signals(request), row.local_answer)
    if apply_rules(draft, RULES):
        return None
    return Example(draft.task, read_evidence(draft), not row.acceptable)


def fit_examples(examples: Sequence[Example], target: float) -> CheckProfile:
    weak = [example.weak for example in examples]
    if min(sum(weak), len(weak) - sum(weak)) < _FEWEST_OF_EACH:
        raise BadInput(
            f"Fitting the answer check needs at least {_FEWEST_OF_EACH} acceptable and "
            f"{_FEWEST_OF_EACH} weak answers that have log-probabilities and pass the hard rules; "
            f"there are {len(weak) - sum(weak)} and {sum(weak)}."
        )
    applies = np.array([[e.task in term.tasks for term in TERMS] for e in examples])
    values = np.array([[e.evidence[term.signal] / term.scale for term in TERMS] for e in examples])
    # Centred where it applies, a signal does not stand in for the task.
    centres = (values * applies).sum(axis=0) / np.maximum(applies.sum(axis=0), 1)
    tasks = np.array([[_TASK_SCALE * (e.task is task) for task in Task] for e in examples])
    intercept, fitted, offsets = _regress((values - centres) * applies, tasks, weak)

    bases, weights = {}, {}
    for task, offset in zip(Task, offsets, strict=True):
        base = intercept + _TASK_SCALE * offset
        own: dict[str, float] = {}
        for term, weight, centre in zip(TERMS, fitted, centres, strict=True):
            if weight and task in term.tasks:
                base -= weight * centre
                own[term.signal] = round(own.get(term.signal, 0) + weight / term.scale, 3)
        bases[task], weights[task] = round(float(base), 3), own | FIXED_WEIGHTS
    thresholds = {task: round(riskiest_passed(task, target), 3) for task in Task}
    usual: dict[str, float] = {}
    for term, centre in zip(TERMS, centres, strict=True):
        usual.setdefault(term.signal, round(float(centre) * term.scale, 3))
    return CheckProfile(thresholds, True, bases, weights, usual)


def _regress(
    signals: np.ndarray, tasks: np.ndarray, weak: list[bool]
) -> tuple[float, list[float], list[float]]:
    """The intercept, the signals' weights and the tasks'. No sign of trouble may lower doubt."""
    count = signals.shape[1]
    while True:
        model = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky")
        weights = model.fit(np.hstack([signals, tasks]), weak).coef_[0].round(9)
        if (weights[:count] >= 0).all():
            return float(model.intercept_[0]), weights[:count].tolist(), weights[count:].tolist()
        signals = signals * (weights[:count] > 0)
