"""Ollama's chat and generate: an app built for Ollama gains the cloud by choosing `auto`."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request, Response

from greenroute.api import ollama_models
from greenroute.api.catalogue import find_model, own_name
from greenroute.api.deps import service_of
from greenroute.api.ollama_types import (
    OllamaBody,
    OllamaChatBody,
    OllamaGenerateBody,
    OllamaMessage,
    OllamaOptions,
    OllamaReply,
    OllamaToolCall,
)
from greenroute.api.ollama_views import OllamaChatView, OllamaGenerateView, OllamaView
from greenroute.api.openapi import documented
from greenroute.api.parameters import (
    NO_INFILL,
    checked_schema,
    chosen_tools,
    in_use,
    is_infill,
    refuse,
    stop_sequences,
)
from greenroute.api.reply import respond
from greenroute.api.streaming import NDJSON
from greenroute.api.wire import json_response, read_body
from greenroute.chat import ChatRequest, Image, Message, Sampling, Tool, ToolCall
from greenroute.messages import call_arguments, conversation, image_bytes, turn

router = APIRouter(tags=["Ollama"])

# Ollama sends images bare, and Gemini wants their type.
_IMAGE_TYPES = {b"\xff\xd8\xff": "image/jpeg", b"RIF": "image/webp", b"GIF": "image/gif"}


@router.post("/api/chat", openapi_extra=documented(OllamaChatBody, OllamaReply, NDJSON))
async def chat(request: Request) -> Response:
    """Answer a conversation, locally or in the cloud. Streams unless `stream` is false."""
    body = await read_body(request, OllamaChatBody)
    tools, _ = chosen_tools(body.tools)
    return await _answer(request, body, _messages(body.messages or ()), tools, OllamaChatView)


@router.post("/api/generate", openapi_extra=documented(OllamaGenerateBody, OllamaReply, NDJSON))
async def generate(request: Request) -> Response:
    """Answer one prompt, locally or in the cloud. Streams unless `stream` is false."""
    body = await read_body(request, OllamaGenerateBody)
    refuse(
        {
            NO_INFILL: body.suffix or is_infill(body.prompt or ""),
            "`raw` or `template`, because each model has its own format": body.raw or body.template,
            "`context`: send the conversation to /api/chat": body.context,
        }
    )
    messages = []
    if body.prompt or body.images:
        messages = [Message("system", body.system)] if body.system else []
        messages.append(Message("user", body.prompt or "", _images(body.images)))
    return await _answer(request, body, messages, (), OllamaGenerateView)


router.include_router(ollama_models.router)


async def _answer(
    request: Request,
    body: OllamaBody,
    messages: list[Message],
    tools: tuple[Tool, ...],
    view: type[OllamaView],
) -> Response:
    if not messages:  # how Ollama's clients ask for a model to be loaded
        service = service_of(request)
        entry = await find_model(service, body.model)
        service.local.touch()
        return json_response(view().loaded(entry.name))
    options = body.options or OllamaOptions()
    ignored = in_use(
        think=body.think,
        top_logprobs=body.top_logprobs,
        min_p=options.min_p,
        mirostat=options.mirostat,
        typical_p=options.typical_p not in (None, 1),
        repeat_last_n=options.repeat_last_n not in (None, 64),
    )
    chat = ChatRequest(
        conversation(messages),
        own_name(body.model),
        _sampling(options),
        tools,
        json_schema=_schema(body.format),
    )
    return await respond(
        request, chat, view(ignored, bool(body.logprobs)), body.stream is not False
    )


def _sampling(options: OllamaOptions) -> Sampling:
    return Sampling(
        max_tokens=max(options.num_predict or 0, 0) or None,  # below 1 means no limit
        stop=stop_sequences(options.stop),
        temperature=options.temperature,
        top_p=options.top_p,
        top_k=options.top_k,
        seed=None if options.seed == -1 else options.seed,
        presence_penalty=options.presence_penalty,
        frequency_penalty=options.frequency_penalty,
        repeat_penalty=options.repeat_penalty,
    )


def _schema(wanted: str | dict[str, Any] | None) -> dict[str, Any] | None:
    if isinstance(wanted, dict):
        return checked_schema(wanted)
    return {} if wanted else None


def _images(encoded: list[str] | None) -> tuple[Image, ...]:
    decoded = map(image_bytes, encoded or ())
    return tuple(Image(_IMAGE_TYPES.get(data[:3], "image/png"), data) for data in decoded)


def _messages(wire: Sequence[OllamaMessage]) -> list[Message]:
    """Ollama's calls need no ids, so its tool results are matched to them by name and order."""
    messages = []
    # The ids of the calls that have no result yet, under their id, their name and None.
    waiting: dict[str | None, deque[str]] = {}
    answered: set[str] = set()
    for position, message in enumerate(wire):
        text = message.content or ""
        images = _images(message.images)
        if message.role == "tool":
            ids = waiting.get(message.tool_call_id or message.tool_name) or waiting.get(None)
            if call_id := _take(ids, answered):
                messages.append(turn("tool", text, images, tool_call_id=call_id))
            else:  # Ollama accepts a result without its call; Gemini would not
                label = f"Result of the tool {message.tool_name or ''}".strip()
                messages.append(turn("user", f"{label}:\n{text}", images))
            continue
        calls = tuple(
            _call(call, f"call_{position}_{index}")
            for index, call in enumerate(message.tool_calls or ())
        )
        if calls:
            waiting, answered = {}, set()
        for call in calls:
            for key in (call.id, call.name, None):
                waiting.setdefault(key, deque()).append(call.id)
        messages.append(turn(message.role, text, images, calls))
    return messages


def _take(ids: deque[str] | None, answered: set[str]) -> str | None:
    while ids:
        if (call_id := ids.popleft()) not in answered:
            answered.add(call_id)
            return call_id
    return None


def _call(wire: OllamaToolCall, spare_id: str) -> ToolCall:
    name = wire.function.name
    return ToolCall(wire.id or spare_id, name, call_arguments(name, wire.function.arguments))
