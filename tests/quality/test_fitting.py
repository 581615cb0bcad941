import random

import pytest
from click.testing import CliRunner

from greenroute.errors import BadInput
from greenroute.quality.check import check_answer
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Task
from greenroute.training import check_shipped
from greenroute.training.check_fit import fit_check
from greenroute.training.datasets import Row, builtin_results
from tests.quality.helpers import MEASURED, answer_of


def recorded(count, weak_when_unsure=True):
    rng = random.Random(count)
    for number in range(count):
        surprise = rng.uniform(0.5, 3)
        answer = answer_of("It was built by Holm.", unsure={"Holm": -surprise})
        weak = (surprise + rng.gauss(0, 0.3) > 1.7) == weak_when_unsure
        yield Row(
            prompt=f"Who built the bridge number {number}?",
            answer=answer.text,
            tokens=answer.tokens,
            logprobs=answer.logprobs,
            score=2 if weak else 5,
        )


def verdict_on(row, profile):
    return check_answer(row.request, read_signals(row.request), row.local_answer, profile)


def test_a_fitted_profile_tells_fresh_weak_answers_from_acceptable_ones():
    profile = fit_check(list(recorded(200)))
    agreed = [verdict_on(row, profile).passed == row.acceptable for row in recorded(100)]
    assert sum(agreed) >= 80


def test_a_sign_of_trouble_never_gets_a_negative_weight():
    weights = fit_check(list(recorded(200, weak_when_unsure=False))).weights[Task.QA]
    assert "unsure_facts" not in weights


def test_one_sided_data_is_refused_with_the_counts():
    with pytest.raises(BadInput, match=r"there are \d+ and 0"):
        fit_check([row for row in recorded(50) if row.acceptable])


def test_the_hard_rules_flag_under_three_percent_of_acceptable_recorded_answers():
    flagged = [bool(verdict_on(row, MEASURED).rules) for row in builtin_results() if row.acceptable]
    assert sum(flagged) / len(flagged) < 0.03


def test_the_refit_command_reports_and_writes_a_profile(tmp_path, monkeypatch):
    monkeypatch.setattr(check_shipped, "SHIPPED_FILE", tmp_path / "profile.json")
    result = CliRunner().invoke(check_shipped.main, ["--write"])
    assert "AUROC 0." in result.output
    assert '"thresholds"' in (tmp_path / "profile.json").read_text()
