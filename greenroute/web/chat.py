"""Asking from the page: the hint while typing, and the answer as a stream of JSON lines."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from math import ceil

from fastapi import APIRouter, Request, Response
from msgspec import structs

from greenroute.api.deps import service_of
from greenroute.api.streaming import NDJSON, Streamed
from greenroute.api.wire import encode, json_response, read_body
from greenroute.chat import ChatRequest
from greenroute.errors import GreenRouteError
from greenroute.pipeline.events import Caller, Decided, Discarded, Event, Started
from greenroute.pipeline.planning import Plan
from greenroute.privacy.gate import Secret
from greenroute.providers.protocol import Text
from greenroute.service import Service
from greenroute.web.history import Question
from greenroute.web.turns import Ask, TurnRecorder, masked, shown, title_for

router = APIRouter()

# The share of the local model's window that a conversation may fill; the rest is for the answer.
_WINDOW_SHARE = 0.75


@router.post("/hint")
async def hint(request: Request) -> Response:
    service = service_of(request)
    question = await read_body(request, Question)
    caller = Caller("web", private_history=question.private_history)
    _, plan = await _fitted(service, question.request(), caller)
    if question.mode != "cloud":
        service.local.touch()
    decision = plan.decision
    return json_response(
        {"route": decision.route, "reason": decision.reason, "secret": bool(plan.secrets)}
    )


@router.post("/chat")
async def chat(request: Request) -> Response:
    ask = await read_body(request, Ask)
    frames = _answer(service_of(request), ask)
    return Streamed(frames, NDJSON, lambda error: _frame("ended", turn={"error": str(error)}))


async def _fitted(
    service: Service, request: ChatRequest, caller: Caller
) -> tuple[ChatRequest, Plan]:
    """Where only the local model can answer, drop the oldest turns until the rest fit it.

    Otherwise a long conversation could never be continued.
    """
    while True:
        plan = await service.plan(request, caller)
        cloud_may_answer = request.model == "cloud" or not service.cloud.unavailable()
        excess = 1 - _WINDOW_SHARE * plan.model.context_tokens / max(plan.signals.input_tokens, 1)
        turns = len(request.messages) // 2
        if excess <= 0 or turns == 0 or (cloud_may_answer and not plan.cloud_barred):
            return request, plan
        request = structs.replace(request, messages=request.messages[2 * ceil(turns * excess) :])


async def _answer(service: Service, ask: Ask) -> AsyncGenerator[bytes, None]:
    caller = Caller("web", conversation_id=ask.conversation_id, private_history=ask.private_history)
    whole = ask.request()
    request, plan = await _fitted(service, whole, caller)
    secrets = plan.secrets if request is whole else service.gate.scan(whole)
    recorder = TurnRecorder(ask, bool(secrets), (len(whole.messages) - len(request.messages)) // 2)
    try:
        yield _frame("accepted", local_only=recorder.local_only)
        async with aclosing(service.run(request, caller)) as events:
            async for event in events:
                recorder.add(event)
                yield _frame_of(event)
    except GreenRouteError as error:
        recorder.fail(error)
    finally:
        # On a thread of its own, so that a turn is saved even when its reader has left.
        saving = asyncio.get_running_loop().run_in_executor(
            None, _save, service, ask, recorder, secrets
        )
    yield _frame("ended", turn=shown(recorder.turn(), recorder.images))
    yield await asyncio.shield(saving)


def _save(service: Service, ask: Ask, recorder: TurnRecorder, secrets: tuple[Secret, ...]) -> bytes:
    """Returns the frame that tells the page how it went."""
    if not service.settings.store_text or (ask.replaces and not recorder.outcome):
        return _frame("saved")
    mask = partial(service.gate.mask, echoes=secrets)
    title = title_for(mask(ask.history[0].prompt if ask.history else ask.prompt))
    try:
        turn = masked(recorder.turn(), mask)
        service.store.conversations.save(ask.conversation_id, title, turn, recorder.images)
    except GreenRouteError as error:
        return _frame("saved", problem=str(error))
    return _frame("saved", title=title)


def _frame_of(event: Event) -> bytes:
    match event:
        case Decided(_, decision):
            return _frame("decided", side=decision.route)
        case Started(side, model):
            return _frame("started", side=side, model=model)
        case Text(text):
            return _frame("text", text=text)
        case Discarded(reason):
            return _frame("discarded", reason=reason)
    return b"\n"  # nothing to show, but it keeps the connection alive


def _frame(type: str, **fields: object) -> bytes:
    return encode({"type": type, **fields}) + b"\n"
