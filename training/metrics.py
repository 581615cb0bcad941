"""Measures of a ranking, and the folds that keep fitting and scoring apart."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar


class Keyed(Protocol):
    @property
    def key(self) -> str:
        """The same for rows that must share a fold."""


Item = TypeVar("Item", bound=Keyed)
Model = TypeVar("Model")
Result = TypeVar("Result")

Z95 = 1.96


def auroc(risks: Iterable[float], weak: Iterable[bool]) -> float | None:
    """The chance that a weak row is ranked riskier than an acceptable one; ties count half.

    None when the rows are all of one kind.
    """
    wins = 0.0
    positives = negatives = 0
    for _, group in itertools.groupby(sorted(zip(risks, weak, strict=True)), lambda pair: pair[0]):
        tied = [bool(flag) for _, flag in group]
        tied_positives = sum(tied)
        tied_negatives = len(tied) - tied_positives
        wins += tied_positives * (negatives + tied_negatives / 2)
        positives += tied_positives
        negatives += tied_negatives
    return wins / (positives * negatives) if positives and negatives else None


def auroc_margin(area: float, positives: int, negatives: int) -> float:
    """Half the width of a 95% interval, by Hanley and McNeil's approximation."""
    variance = (
        area * (1 - area)
        + (positives - 1) * (area / (2 - area) - area**2)
        + (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    ) / (positives * negatives)
    return Z95 * math.sqrt(max(variance, 0.0))


def wilson(hits: float, total: float) -> tuple[float, float]:
    """A 95% interval for a share."""
    if total <= 0:
        return 0.0, 1.0
    centre = (hits + Z95**2 / 2) / (total + Z95**2)
    margin = Z95 * math.sqrt(max(hits * (total - hits), 0) / total + Z95**2 / 4) / (total + Z95**2)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def folds(
    rows: Sequence[Keyed], count: int = 5, seed: int = 0
) -> list[tuple[list[int], list[int]]]:
    """(training, test) indices. Rows with the same prompt are never on both sides."""
    keys = [row.key for row in rows]
    distinct = sorted(set(keys))
    random.Random(seed).shuffle(distinct)
    fold_of = {key: place % count for place, key in enumerate(distinct)}
    return [
        (
            [index for index, key in enumerate(keys) if fold_of[key] != fold],
            [index for index, key in enumerate(keys) if fold_of[key] == fold],
        )
        for fold in range(min(count, len(distinct)))
    ]


def out_of_fold(
    rows: Sequence[Item],
    fit: Callable[[list[Item]], Model],
    apply: Callable[[Model, Item], Result],
    count: int = 5,
    seed: int = 0,
) -> list[Result]:
    """Each row's result, in order, from a model that was fitted without it."""
    results: dict[int, Result] = {}
    for training, test in folds(rows, count, seed):
        model = fit([rows[index] for index in training])
        results |= {index: apply(model, rows[index]) for index in test}
    return [results[index] for index in range(len(rows))]
