"""Ollama's chat and generate: an app built for Ollama gains the cloud by choosing `auto`."""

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
    messages = [_message(message) for message in body.messages or ()]
    return await _answer(request, body, messages, tools, OllamaChatView)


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
        refuse({"unloading a model: ask Ollama itself": body.keep_alive in (0, "0", "0s")})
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
        max_tokens=max(int(options.num_predict or 0), 0) or None,  # below 1 means no limit
        stop=stop_sequences(options.stop),
        temperature=options.temperature,
        top_p=options.top_p,
        top_k=None if options.top_k is None else int(options.top_k),
        seed=None if options.seed is None or options.seed == -1 else int(options.seed),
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


def _message(wire: OllamaMessage) -> Message:
    calls = tuple(map(_call, wire.tool_calls or ()))
    images = _images(wire.images)
    return turn(wire.role, wire.content or "", images, calls, wire.tool_call_id, wire.tool_name)


def _call(wire: OllamaToolCall) -> ToolCall:
    name = wire.function.name
    return ToolCall(wire.id or "", name, call_arguments(name, wire.function.arguments))
