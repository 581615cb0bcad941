"""What the cloud costs when long answers count for more than short ones, by EcoLogits' method."""

import logging
import math
from functools import cache
from typing import Any

from msgspec import Struct

from greenroute.footprint.accounting import Footprint
from greenroute.store.records import Totals

_PROVIDER = "google_genai"
# Stands in for a cloud model that EcoLogits doesn't list.
_USUAL_MODEL = "gemini-flash-latest"
_TOKENS = 1000


class Range(Struct, frozen=True):
    low: Footprint
    high: Footprint


class Ranges(Struct, frozen=True):
    # The model that the figures are for.
    model: str
    # Had the cloud written every answer, at the length that it had.
    baseline: Range
    # The same for the local answers alone, less all that local attempts spent.
    saved: Range


def scaled_by_length(totals: Totals, cloud_model: str) -> Ranges:
    model = _listed(cloud_model)
    avoided = cloud_range(model, totals.local, totals.local_tokens)
    return Ranges(
        model,
        cloud_range(model, totals.local + totals.cloud, totals.local_tokens + totals.cloud_tokens),
        Range(avoided.low - totals.local_spent, avoided.high - totals.local_spent),
    )


def cloud_range(model: str, answers: int, tokens: int) -> Range:
    """The method is linear in the answer's length, so two points price any number of answers."""
    empty, long = _one_answer(model, 0), _one_answer(model, _TOKENS)
    low, high = (
        start * answers + (end - start) * (tokens / _TOKENS)
        for start, end in ((empty.low, long.low), (empty.high, long.high))
    )
    return Range(low, high)


def _listed(model: str) -> str:
    from ecologits.model_repository import models

    name = model.removeprefix("models/")
    return name if models.find_model(_PROVIDER, name) else _USUAL_MODEL


@cache
def _one_answer(model: str, tokens: int) -> Range:
    from ecologits.tracers.utils import PROVIDER_CONFIG_MAP, llm_impacts

    # It warns that Gemini's size is unpublished, which is why this is a range.
    logging.getLogger("ecologits").setLevel(logging.ERROR)
    # With no latency to go by, it uses the model's known speed.
    impacts: Any = llm_impacts(_PROVIDER, model, tokens, request_latency=math.inf)
    centre = PROVIDER_CONFIG_MAP[_PROVIDER]
    kwh = impacts.energy.value
    # Cooling water only. Its own figure adds power plants', which the local side leaves out.
    litres = kwh * (centre.datacenter_wue / centre.datacenter_pue)
    values = (kwh, litres, impacts.gwp.value)
    low, high = (Footprint(*(getattr(v, end, v) for v in values)) * 1000 for end in ("min", "max"))
    return Range(low, high)
