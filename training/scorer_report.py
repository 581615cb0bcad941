"""How well the rules and the learned scorer predict weak answers that they weren't fitted to."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from greenroute.training.metrics import auroc, auroc_margin, folds
from greenroute.training.scorer_fit import Array, Example, chance, design, regress, shift_tasks

_BANDS = 5


class Band(Struct, frozen=True):
    """A fifth of the examples, by predicted risk."""

    examples: int
    predicted_weak: float
    observed_weak: float


class Quality(Struct, frozen=True):
    auroc: float
    # Half the width of a 95% interval.
    auroc_margin: float
    brier: float
    # The mean gap between the predicted and the observed share of weak answers in a band.
    calibration_error: float
    calibration: list[Band]


def cross_validate(
    examples: Sequence[Example], params_b: float, seed: int = 0
) -> dict[str, Quality]:
    """Five folds. The rules' per-task limits are refitted in each, so the two meet as equals."""
    matrix, weak = design(examples)
    splits = folds(examples, seed=seed)
    report = {}
    for name, fit in (("rules", shift_tasks), ("learned", regress)):
        log_odds = np.zeros(len(weak))
        for training, test in splits:
            log_odds[test] = matrix[test] @ fit(matrix[training], weak[training], params_b)
        report[name] = _quality(chance(log_odds), weak)
    return report


def _quality(predicted: Array, weak: Array) -> Quality:
    area = auroc(predicted.tolist(), (weak > 0).tolist())
    assert area is not None, "the examples are of both kinds"
    bands = [
        Band(len(band), _rounded(predicted[band].mean()), _rounded(weak[band].mean()))
        for band in np.array_split(np.argsort(predicted, kind="stable"), _BANDS)
    ]
    gaps = sum(band.examples * abs(band.predicted_weak - band.observed_weak) for band in bands)
    weak_count = int(weak.sum())
    return Quality(
        auroc=_rounded(area),
        auroc_margin=_rounded(auroc_margin(area, weak_count, len(weak) - weak_count)),
        brier=_rounded(((predicted - weak) ** 2).mean()),
        calibration_error=_rounded(gaps / len(weak)),
        calibration=bands,
    )


def _rounded(value: float) -> float:
    return round(float(value), 3)
