"""GreenRoute's own endpoints: health, the ledger, feedback and limits."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from greenroute.api.deps import service_of
from greenroute.api.openapi import documented
from greenroute.api.wire import json_response, read_body
from greenroute.routing.types import Task

router = APIRouter()


class Feedback(Struct):
    id: Annotated[str, Meta(max_length=200)]
    rating: Literal["up", "down"] | None


class Pin(Struct):
    limit: Annotated[float, Meta(ge=0, le=1)] | None


class Retrain(Struct):
    dry_run: bool = False


@router.get("/health")
async def health(request: Request) -> Response:
    """Which back ends are usable. Needs no key."""
    return json_response(service_of(request).health())


@router.post("/v1/setup")
async def setup(request: Request) -> Response:
    """Agree to download the local model, or try a failed set-up again."""
    service = service_of(request)
    service.local.consent()
    return json_response(service.health())


@router.get("/v1/stats")
async def stats(request: Request) -> Response:
    """Requests by side, and the footprint against an all-cloud baseline."""
    return json_response(await asyncio.to_thread(service_of(request).store.stats))


@router.post("/v1/feedback", openapi_extra=documented(Feedback))
async def feedback(request: Request) -> Response:
    """Give, change or withdraw the one vote on an answer. It is on disk before the reply."""
    vote = await read_body(request, Feedback)
    moved = await service_of(request).tuner.vote(vote.id, vote.rating)
    return json_response({"id": vote.id, "rating": vote.rating, "moved": moved})


@router.get("/v1/limits")
async def limits(request: Request) -> Response:
    """Each task's limit for the local model, with its evidence."""
    service = service_of(request)
    model = service.model
    return json_response({"model": model.name, "limits": await service.tuner.describe(model)})


@router.put("/v1/limits/{task}", openapi_extra=documented(Pin))
async def pin_limit(request: Request, task: Task) -> Response:
    """Pin a task's limit, or unpin it with null."""
    service = service_of(request)
    await service.tuner.pin(service.model, task, (await read_body(request, Pin)).limit)
    return await limits(request)


@router.delete("/v1/limits/{task}")
async def reset_limit(request: Request, task: Task) -> Response:
    """Return a task to its shipped limit."""
    service = service_of(request)
    await service.tuner.reset(service.model, task)
    return await limits(request)


@router.post("/v1/retrain", openapi_extra=documented(Retrain))
async def retrain(request: Request) -> Response:
    """Rebuild the limits and the check's thresholds from the log."""
    service = service_of(request)
    body = await read_body(request, Retrain)
    return json_response(await service.tuner.retrain(service.model, body.dry_run))
