"""Whose answers a file holds: picking one model's rows, and reading its size from its name."""

import re
from collections.abc import Sequence

from msgspec import structs

from greenroute.errors import BadInput
from greenroute.training.datasets import Row
from greenroute.training.known import score_known

_SIZE = re.compile(r"(?<![\d.])(\d{1,4}(?:\.\d{1,2})?)([bm])\b", re.IGNORECASE)


def answered_by(rows: Sequence[Row], model_name: str | None) -> list[Row]:
    """The rows of one model, or all. Known answers score those that have no score."""
    if model_name and all(row.model != model_name for row in rows):
        raise BadInput(f"No row has an answer from {model_name}.")
    return [
        row
        if row.score or row.answer is None
        else structs.replace(row, score=score_known(row, row.answer))
        for row in rows
        if model_name in (None, row.model)
    ]


def size_named_by(rows: Sequence[Row]) -> float | None:
    """The size of the model that answered the rows, where its name says: "smollm2:1.7b"."""
    models = sorted({row.model for row in rows if row.model})
    if len(models) > 1:
        raise BadInput(f"These answers are from {', '.join(models)}. Pick one with --model.")
    size = _SIZE.search(models[0]) if models else None
    return float(size[1]) / (1000 if size[2] in "mM" else 1) if size else None
