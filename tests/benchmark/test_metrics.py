import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.training.datasets import Row
from greenroute.training.metrics import auroc, auroc_margin, out_of_fold, wilson


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_auroc_is_the_share_of_pairs_in_the_right_order(rows):
    pairs = [
        (high > low) + (high == low) / 2
        for high, weak in rows
        for low, also_weak in rows
        if weak and not also_weak
    ]
    expected = pytest.approx(sum(pairs) / len(pairs)) if pairs else None
    assert auroc([risk for risk, _ in rows], [weak for _, weak in rows]) == expected


def test_intervals_match_worked_values():
    assert wilson(10, 100) == pytest.approx((0.0552, 0.1744), abs=1e-4)
    assert wilson(0, 0) == (0, 1)
    # With no skill, the variance is the Mann-Whitney statistic's: (m + n + 1) / 12mn.
    assert auroc_margin(0.5, 50, 50) == pytest.approx(1.96 * (101 / 30_000) ** 0.5)


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=30))
def test_no_row_meets_a_model_fitted_to_its_prompt(prompts):
    rows = [Row(id=str(n), prompt=prompt) for n, prompt in enumerate(prompts)]
    results = out_of_fold(
        rows,
        fit=lambda training: {row.prompt for row in training},
        apply=lambda seen, row: (row.id, row.prompt in seen),
    )
    assert results == [(row.id, False) for row in rows]
