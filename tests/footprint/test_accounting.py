"""The worked example of docs/footprint.md: 60 prompts, 35 of them tried locally in 222.4 s."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple
from pytest import approx

from greenroute.footprint.accounting import CLOUD_CALL, break_even_watts, local_footprint
from tests.fakes.outcomes import outcome

ALL_CLOUD = CLOUD_CALL * 60
SECONDS = 222.4


def percent_saved(spent):
    pairs = zip(astuple(ALL_CLOUD - spent), astuple(ALL_CLOUD), strict=True)
    return [round(100 * saved / baseline) for saved, baseline in pairs]


def test_the_worked_example():
    spent = local_footprint(SECONDS) + CLOUD_CALL * 25
    assert astuple(ALL_CLOUD) == approx((14.4, 15.6, 1.80))
    assert (round(spent.energy_wh, 1), spent.water_ml, round(spent.co2_g, 2)) == (7.5, 6.5, 1.46)
    assert percent_saved(spent) == [48, 58, 19]


def test_five_retries_are_charged_on_both_sides():
    assert percent_saved(local_footprint(SECONDS) + CLOUD_CALL * 30) == [39, 50, 11]


def test_a_hungry_device_costs_more_than_the_cloud():
    assert round(break_even_watts(35, SECONDS)) == 136
    assert percent_saved(local_footprint(SECONDS, watts=150) + CLOUD_CALL * 25)[0] == -6


def test_a_discarded_attempt_is_pure_loss():
    saved = outcome("retried", seconds=7.2).saved
    assert astuple(saved) == approx((-0.05, 0, -0.05 * 0.458))


@given(st.integers(1, 10**6), st.floats(0.01, 1e7))
def test_nothing_is_saved_at_the_break_even_watts(avoided, seconds):
    spent = local_footprint(seconds, break_even_watts(avoided, seconds))
    assert spent.energy_wh == approx((CLOUD_CALL * avoided).energy_wh)


def test_without_local_work_there_is_no_break_even():
    assert break_even_watts(0, 0) is None
