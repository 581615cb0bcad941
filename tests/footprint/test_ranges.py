import math

import pytest
from ecologits.tracers.utils import llm_impacts
from pytest import approx

from greenroute.footprint.ranges import cloud_range, scaled_by_length
from greenroute.settings import Settings
from greenroute.store import Store
from tests.fakes.outcomes import CLOUD_MODEL, log


@pytest.fixture
def store(tmp_path):
    with Store(Settings(home=tmp_path)) as opened:
        yield opened


def test_a_total_equals_ecologits_answer_by_answer():
    lengths = (3, 50, 4000)
    impacts = [llm_impacts("google_genai", CLOUD_MODEL, tokens, math.inf) for tokens in lengths]
    total = cloud_range(CLOUD_MODEL, len(lengths), sum(lengths))
    assert total.low.energy_wh == approx(sum(i.energy.value.min for i in impacts) * 1000)
    # About a litre of cooling water for each kWh, and none of the power plants'.
    assert total.high.water_ml == approx(total.high.energy_wh, rel=0.2)
    assert total.high.co2_g == approx(sum(i.gwp.value.max for i in impacts) * 1000)


def test_only_local_answers_save_and_every_local_attempt_costs(store):
    spent = (
        log(store, tokens=50).spent.energy_wh + log(store, "retried", tokens=900).spent.energy_wh
    )
    ranges = scaled_by_length(store.stats(), CLOUD_MODEL)
    assert ranges.baseline == cloud_range(CLOUD_MODEL, 2, 950)
    avoided = cloud_range(CLOUD_MODEL, 1, 50)
    assert ranges.saved.low.energy_wh == approx(avoided.low.energy_wh - (spent - 0.24))
    assert ranges.saved.low.energy_wh < ranges.saved.high.energy_wh


def test_an_unlisted_model_is_replaced_by_one_that_is_named(store):
    log(store)
    ranges = scaled_by_length(store.stats(), "gemini-of-the-future")
    assert ranges.model == "gemini-flash-latest"
    assert 0 < ranges.baseline.low.energy_wh < ranges.baseline.high.energy_wh
