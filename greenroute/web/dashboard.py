"""What the dashboard shows beyond /v1/limits. It all comes from daily sums, never from the log."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from greenroute.api.deps import service_of
from greenroute.api.wire import json_response
from greenroute.footprint.accounting import CLOUD_CALL
from greenroute.service import Service

router = APIRouter()

# None is all time.
_Days = Annotated[int | None, Query(ge=1, le=3660)]


@router.get("/dashboard")
async def dashboard(request: Request, days: _Days = None) -> Response:
    return json_response(await asyncio.to_thread(_figures, service_of(request), days))


@router.get("/ranges")
async def ranges(request: Request, days: _Days = None) -> Response:
    """Apart from the rest, because the first call waits for EcoLogits to be imported."""
    return json_response(await asyncio.to_thread(_ranges, service_of(request), days))


@router.post("/retrain/undo")
async def undo_retrain(request: Request) -> Response:
    service = service_of(request)
    return json_response(await service.tuner.undo(service.model))


def _figures(service: Service, days: int | None) -> dict[str, Any]:
    store, settings = service.store, service.settings
    return {
        "stats": store.stats(days),
        "daily": store.ledger.daily(days),
        "tasks": store.ledger.by_task(days),
        "agreement": store.ledger.agreement(days),
        "scorer": service.tuner.scorer,
        "scorer_problem": service.scorer_problem,
        "cloud_call": CLOUD_CALL,
        "grid_intensity": settings.grid_intensity,
        "power": service.meter.describe(),
    }


def _ranges(service: Service, days: int | None) -> object:
    from greenroute.footprint.ranges import scaled_by_length

    return scaled_by_length(service.store.stats(days), service.settings.cloud_model)
