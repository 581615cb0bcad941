from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.routing.feedback import CLOSING_RUN, HALF_LIFE_DAYS, WINDOW, Evidence, tune_limit

TODAY = date(2030, 1, 1)
SHIPPED, EASY, EASIEST, HARD = 0.42, 0.3, 0.2, 0.5

complexities = st.floats(0.02, 1)
verdicts = st.builds(Evidence, st.just(TODAY), complexities, st.booleans(), st.booleans())
histories = st.lists(verdicts, max_size=60)


def limit(evidence, days_later=0, target=0.75):
    return tune_limit(SHIPPED, evidence, TODAY + timedelta(days_later), target).limit


def ups(count, complexity=EASY):
    return [Evidence(TODAY, complexity, True)] * count


def downs(count, complexity=EASY):
    return [Evidence(TODAY, complexity, False)] * count


def scores(good, bad, discarded=0):
    """Ten rounds of so many acceptable, weak, and weak but discarded answers."""
    kinds = [(True, False)] * good + [(False, False)] * bad + [(False, True)] * discarded
    return [Evidence(TODAY, EASY, ok, thumb=False, discarded=out) for ok, out in kinds] * 10


def test_without_verdicts_the_limit_is_the_shipped_one():
    assert limit([]) == SHIPPED


@given(complexity=st.floats(0.02, SHIPPED - 0.01), praise=st.integers(0, 30))
def test_one_thumbs_down_lowers_the_limit_but_keeps_its_own_prompt_local(complexity, praise):
    history = ups(praise, complexity)
    assert complexity < limit(history + downs(1, complexity)) <= limit(history)
    assert limit(downs(1)) < SHIPPED


@pytest.mark.parametrize("good_history", [0, 5, 50, 5000])
@pytest.mark.parametrize("complexity", [EASIEST, EASY, SHIPPED])
def test_a_run_closes_the_task_even_for_easier_prompts(good_history, complexity):
    assert limit(ups(good_history) + downs(CLOSING_RUN, complexity)) < EASIEST


@pytest.mark.parametrize("complexity", [0.25, EASY, 0.34])
def test_a_run_that_sends_its_own_prompts_away_takes_easier_ones_with_them(complexity):
    run = []
    while complexity <= limit(run):
        run += downs(1, complexity)
    assert 2 <= len(run) <= CLOSING_RUN
    assert limit(run) < complexity - 0.09


def test_a_short_run_does_not_undo_a_long_good_history():
    assert limit(ups(100) + downs(4)) > SHIPPED


def test_a_thumbs_up_ends_a_run():
    assert limit(ups(100) + downs(4) + ups(1) + downs(4)) > SHIPPED


@pytest.mark.parametrize("complexity", [SHIPPED + 0.01, HARD, 0.9])
def test_a_run_on_hard_prompts_leaves_easy_ones_local(complexity):
    assert EASY < limit(downs(CLOSING_RUN, complexity)) <= SHIPPED


@pytest.mark.parametrize("good_history", [0, 300])
@pytest.mark.parametrize("bad_history", [CLOSING_RUN, 300])
def test_good_verdicts_reopen_a_closed_task(good_history, bad_history):
    closed = ups(good_history) + downs(bad_history)
    assert limit(closed) < limit(closed + ups(1)) < EASY <= limit(closed + ups(12))


def test_scores_reopen_a_closed_task_too():
    assert limit(downs(CLOSING_RUN) + scores(good=2, bad=0)) > EASY


def test_evidence_fades_by_the_day_toward_the_shipped_limit():
    closed = downs(CLOSING_RUN)
    by_day = [limit(closed, days) for days in range(60)]
    assert by_day == sorted(set(by_day))
    assert by_day[HALF_LIFE_DAYS] == pytest.approx((by_day[0] + SHIPPED) / 2, abs=0.001)
    assert by_day[-1] > EASY
    assert limit(closed, 365) == limit(ups(50), 365) == SHIPPED


def test_one_thumbs_down_does_not_close_a_task_that_time_has_reopened():
    complaint = Evidence(TODAY + timedelta(90), EASY, False)
    assert limit([*downs(CLOSING_RUN), complaint], 90) > EASY


def test_a_higher_target_gives_a_lower_limit():
    mixed = scores(good=3, bad=1)
    assert limit(mixed, target=0.9) < EASY < limit(mixed, target=0.75) < limit(mixed, target=0.6)


def test_weak_drafts_that_the_check_caught_do_not_count_against_the_task():
    assert limit(scores(good=3, bad=1, discarded=4)) == limit(scores(good=3, bad=1))
    assert limit(scores(good=3, bad=5)) < EASY


def test_a_task_closes_when_nearly_every_draft_is_thrown_away():
    assert limit(scores(good=1, bad=0, discarded=9)) < EASY


@given(history=histories, verdict=verdicts)
def test_a_verdict_never_moves_the_limit_the_wrong_way(history, verdict):
    before, after = limit(history), limit([*history, verdict])
    assert 0 <= after <= 1
    assert after >= before if verdict.acceptable else after <= before


@given(history=histories)
def test_only_the_newest_verdicts_are_needed(history):
    newest = scores(good=3, bad=1) * (WINDOW // 40)
    assert limit(history + newest) == limit(newest)


def test_a_verdict_dated_ahead_by_another_clock_counts_in_full():
    assert limit(downs(1), days_later=-1) == limit(downs(1))


def test_history_has_the_limit_at_the_end_of_each_day():
    later, end = TODAY + timedelta(3), TODAY + timedelta(9)
    evidence = [*downs(2), Evidence(later, EASY, True)]
    assert tune_limit(SHIPPED, evidence, end, 0.75).history == {
        TODAY: limit(downs(2)),
        later: limit(evidence, 3),
        end: limit(evidence, 9),
    }
