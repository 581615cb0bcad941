"""From the pipeline's events to an HTTP response. Each protocol supplies only its `View`."""

import string
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

from msgspec import Struct, structs
from starlette.requests import Request
from starlette.responses import Response

from greenroute.api.deps import service_of
from greenroute.api.streaming import SSE, Last, StopOnDisconnect, Streamed
from greenroute.api.wire import json_response
from greenroute.chat import Answer, ChatRequest, Side
from greenroute.errors import BadInput, GreenRouteError
from greenroute.messages import inline_image
from greenroute.pipeline.events import (
    Attempt,
    Caller,
    Decided,
    Discarded,
    Done,
    Ending,
    Event,
    Outcome,
    Started,
)
from greenroute.providers.protocol import Text
from greenroute.routing.types import Decision

Headers = list[tuple[bytes, bytes]]

_HEADER_SAFE = string.punctuation + " "


class TokenLogprob(Struct):
    token: str
    logprob: float
    bytes: list[int]
    top_logprobs: list[Any] = []


class View(ABC):
    """How one protocol writes one answer: whole, or as the frames of a stream."""

    interface: str
    media_type = SSE

    def __init__(
        self, ignored: Sequence[str] = (), logprobs: bool = False, one_call: bool = False
    ) -> None:
        # Parameters that only shade an answer and were dropped; the notice names them.
        self.ignored = ignored
        self.logprobs = logprobs
        self.one_call = one_call
        self.created = int(time.time())
        self.id = ""
        self.model = "auto"

    @abstractmethod
    def whole(self, outcome: Outcome) -> object: ...

    @abstractmethod
    def piece(self, text: Text) -> bytes: ...

    @abstractmethod
    def ending(self, outcome: Outcome) -> bytes:
        """All that follows the text: pictures, tool calls, the finish reason and the report."""

    @abstractmethod
    def failure(self, error: GreenRouteError) -> bytes: ...

    def keep_alive(self) -> bytes:
        return b": keep-alive\n\n"


async def respond(request: Request, chat: ChatRequest, view: View, stream: bool | None) -> Response:
    if not any(m.text or m.images or m.role == "tool" for m in chat.messages):
        raise BadInput("Every message is empty, so there is nothing to answer.")
    service = service_of(request)
    caller = Caller(view.interface, can_retract=not stream)
    if stream:
        headers: Headers = []
        frames = _frames(service.run(chat, caller), view, headers)
        return Streamed(frames, view.media_type, view.failure, headers)
    with StopOnDisconnect(request.receive):
        outcome = _as_asked(await service.complete(chat, caller), view)
    view.id, view.model = outcome.id, outcome.model
    response = json_response(view.whole(outcome))
    response.raw_headers += _decision_headers(outcome.id, outcome.decision)
    response.raw_headers += _source_headers(outcome.served_by, outcome.model)
    return response


def pictures(answer: Answer) -> str:
    """What to add to the answer's text so that a chat app shows its images."""
    gap = "\n\n" if answer.text and answer.images else ""
    return gap + "\n\n".join(map(inline_image, answer.images))


def token_logprobs(source: Text | Answer) -> list[TokenLogprob]:
    pairs = zip(source.tokens, source.logprobs, strict=True)
    return [TokenLogprob(token, logprob, list(token.encode())) for token, logprob in pairs]


def delivered(outcome: Outcome) -> Attempt:
    """The attempt whose answer stood. A failed retry may have come after it."""
    attempts = outcome.attempts
    return next((a for a in attempts if a.ending is Ending.DELIVERED), attempts[-1])


async def _frames(
    events: AsyncGenerator[Event, None], view: View, headers: Headers
) -> AsyncGenerator[bytes, None]:
    side: Side | None = None
    shown = False
    async with aclosing(events):
        async for event in events:
            if isinstance(event, Text):
                if not shown:
                    headers += _source_headers(side, view.model)
                    shown = True
                yield view.piece(event)
            elif isinstance(event, Decided):
                view.id = event.id
                headers += _decision_headers(event.id, event.decision)
            elif isinstance(event, Started):
                side, view.model = event.side, event.model
            elif isinstance(event, Done):
                outcome = _as_asked(event.outcome, view)
                view.model = outcome.model
                if not shown:
                    headers += _source_headers(outcome.served_by, outcome.model)
                yield Last(view.ending(outcome))
            elif not isinstance(event, Discarded):
                yield view.keep_alive()
            elif shown:
                yield view.piece(
                    Text(f"\n\n[GreenRoute: the answer broke off. {event.reason}]\n\n")
                )


def _as_asked(outcome: Outcome, view: View) -> Outcome:
    """Apply the parameters that no back end takes, and say which had no effect."""
    answer = outcome.answer
    if view.one_call:
        answer = structs.replace(answer, tool_calls=answer.tool_calls[:1])
        outcome = structs.replace(outcome, answer=answer)
    ignored = [*view.ignored, "logprobs"] if view.logprobs and not answer.logprobs else view.ignored
    if ignored:
        notice = f"{outcome.notice or ''} These parameters had no effect: {', '.join(ignored)}."
        outcome = structs.replace(outcome, notice=notice.lstrip())
    return outcome


def _decision_headers(answer_id: str, decision: Decision) -> Headers:
    return [
        (b"x-greenroute-id", answer_id.encode()),
        (b"x-greenroute-route", decision.route.encode()),
        (b"x-greenroute-reason", _header_value(decision.reason)),
    ]


def _source_headers(side: Side | None, model: str) -> Headers:
    return [
        (b"x-greenroute-served-by", (side or "").encode()),
        (b"x-greenroute-model", _header_value(model)),
    ]


def _header_value(text: str) -> bytes:
    return quote(text.strip()[:1000], _HEADER_SAFE).rstrip().encode()
