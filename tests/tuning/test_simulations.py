from statistics import mean

import pytest

from tests.tuning.simulation import (
    SCENARIOS,
    SHIPPED,
    STRONG,
    TARGET,
    VOTERS,
    WEAK,
    settled,
    simulate,
)


@pytest.mark.parametrize("voters", VOTERS)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_limit_settles_near_the_best_one(scenario, voters):
    models = SCENARIOS[scenario]
    limit = mean(settled(models, **VOTERS[voters]))
    assert limit == pytest.approx(models[-1].best_limit(), abs=0.12)
    # Thumbs that are always right get the allowance for unfair ones without needing it.
    slack = 0.12 if voters == "Right votes" else 0.08
    assert models[-1].quality(limit) == pytest.approx(TARGET, abs=slack)


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_improves_wins_its_traffic_back_despite_wrong_votes(seed):
    limits = simulate([WEAK] * 40 + [STRONG] * 60, seed, wrong=0.2)
    assert mean(limits[20:40]) < SHIPPED - 0.08
    assert mean(limits[-20:]) > SHIPPED
