import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.quality.profile import CLEAR_DOUBT, logistic, logit
from greenroute.quality.thresholds import LOWEST_THRESHOLD, fit_thresholds
from greenroute.routing.types import Task
from tests.quality.helpers import MEASURED, UNMEASURED

EVIDENCE = st.lists(
    st.tuples(st.sampled_from([Task.QA, Task.MATH]), st.floats(0, 1), st.booleans()), max_size=40
)


def verdicts(task, count, worse_by=0.0, seed=0):
    """From a model whose real log-odds of a weak answer are the doubt's plus `worse_by`."""
    rng = random.Random(seed)
    doubts = [rng.uniform(0.02, 0.95) for _ in range(count)]
    return [(task, doubt, rng.random() > logistic(logit(doubt) + worse_by)) for doubt in doubts]


def test_no_evidence_and_hard_rule_failures_leave_the_prior():
    assert fit_thresholds([], MEASURED, 0.75) == MEASURED
    assert fit_thresholds([(Task.QA, 1.0, False)] * 50, UNMEASURED, 0.75) == UNMEASURED


def test_one_verdict_moves_little():
    fitted = fit_thresholds([(Task.QA, 0.2, False)], MEASURED, 0.75)
    assert 0 < MEASURED.thresholds[Task.QA] - fitted.thresholds[Task.QA] < 0.05
    assert not fit_thresholds([(Task.QA, 0.2, False)], UNMEASURED, 0.75).calibrated


@pytest.mark.parametrize("target", [0.65, 0.75, 0.85])
@pytest.mark.parametrize("worse_by", [-0.7, 0, 0.7])
def test_passed_answers_reach_the_target_on_fresh_verdicts(target, worse_by):
    fitted = fit_thresholds(verdicts(Task.QA, 600, worse_by), UNMEASURED, target)
    fresh = verdicts(Task.QA, 4000, worse_by, seed=1)
    passed = [good for _, doubt, good in fresh if doubt <= fitted.thresholds[Task.QA]]
    assert fitted.calibrated
    assert sum(passed) / len(passed) == pytest.approx(target + 0.04, abs=0.07)


def test_each_task_gets_its_own_threshold_and_an_unseen_one_follows_the_model():
    evidence = verdicts(Task.QA, 200, -1) + verdicts(Task.MATH, 200, 1)
    fitted = fit_thresholds(evidence, UNMEASURED, 0.75).thresholds
    assert fitted[Task.MATH] < fitted[Task.SUMMARY] < fitted[Task.QA]


def test_judging_only_passed_answers_does_not_loosen_the_threshold():
    evidence = verdicts(Task.QA, 3000)
    passed = [verdict for verdict in evidence if verdict[1] < 0.5]
    whole, part = (fit_thresholds(e, MEASURED, 0.75).thresholds for e in (evidence, passed))
    assert part[Task.QA] == pytest.approx(whole[Task.QA], abs=0.04)


@given(EVIDENCE, st.floats(0.01, 0.99))
def test_thresholds_stay_in_range_and_ignore_order(evidence, target):
    fitted = fit_thresholds(evidence, MEASURED, target)
    assert fitted == fit_thresholds(reversed(evidence), MEASURED, target)
    assert all(LOWEST_THRESHOLD <= value <= CLEAR_DOUBT for value in fitted.thresholds.values())
