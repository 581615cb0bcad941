"""OpenAI's chat completions, legacy completions and model list, and `/v1/route` beside them."""

from fastapi import APIRouter, Request, Response

from greenroute.api.catalogue import find_model, list_models
from greenroute.api.deps import service_of
from greenroute.api.openai_types import (
    ChatCompletion,
    ChatCompletionBody,
    CommonBody,
    ModelCard,
    ModelList,
    TextCompletion,
    TextCompletionBody,
)
from greenroute.api.openai_views import ChatView, TextView
from greenroute.api.openapi import documented
from greenroute.api.parameters import (
    NO_INFILL,
    chosen_tools,
    in_use,
    is_infill,
    output_schema,
    refuse,
    stop_sequences,
)
from greenroute.api.reply import respond
from greenroute.api.streaming import SSE
from greenroute.api.wire import json_response, read_body
from greenroute.chat import ChatRequest, Message, Sampling
from greenroute.messages import from_openai
from greenroute.pipeline.events import Caller
from greenroute.routing.types import Decision

router = APIRouter(tags=["OpenAI"])


@router.post(
    "/v1/chat/completions", openapi_extra=documented(ChatCompletionBody, ChatCompletion, SSE)
)
async def chat_completion(request: Request) -> Response:
    """Answer a conversation, locally or in the cloud."""
    body = await read_body(request, ChatCompletionBody)
    ignored = in_use(
        top_logprobs=body.top_logprobs,
        min_p=body.min_p,
        reasoning_effort=body.reasoning_effort not in (None, "none", "minimal"),
        verbosity=body.verbosity not in (None, "medium"),
    )
    view = ChatView(ignored, bool(body.logprobs), one_call=body.parallel_tool_calls is False)
    view.include_usage = _wants_usage(body)
    return await respond(request, _chat_request(body), view, body.stream)


@router.post("/v1/route", openapi_extra=documented(ChatCompletionBody, Decision))
async def route(request: Request) -> Response:
    """Say where a chat completion would go, and why. Calls no model and logs nothing."""
    chat = _chat_request(await read_body(request, ChatCompletionBody))
    plan = await service_of(request).plan(chat, Caller(ChatView.interface))
    return json_response(plan.decision)


@router.post("/v1/completions", openapi_extra=documented(TextCompletionBody, TextCompletion, SSE))
async def text_completion(request: Request) -> Response:
    """Answer `prompt` as one chat turn. It is not continued as raw text."""
    body = await read_body(request, TextCompletionBody)
    prompt = body.prompt if isinstance(body.prompt, str) else body.prompt[0]
    refuse(
        {
            NO_INFILL: body.suffix or is_infill(prompt),
            "`echo`": body.echo,
            "`best_of` above 1": (body.best_of or 1) > 1,
        }
    )
    chat = ChatRequest((Message("user", prompt),), body.model, _sampling(body, body.max_tokens))
    view = TextView(in_use(logprobs=body.logprobs is not None, min_p=body.min_p))
    view.include_usage = _wants_usage(body)
    return await respond(request, chat, view, body.stream)


@router.get("/v1/models", openapi_extra=documented(reply=ModelList))
async def models(request: Request) -> Response:
    """List `auto`, `local`, `cloud` and the installed Ollama models."""
    entries = await list_models(service_of(request))
    return json_response(ModelList([ModelCard(entry.name, entry.owner) for entry in entries]))


@router.get("/v1/models/{name:path}", openapi_extra=documented(reply=ModelCard))
async def model(request: Request, name: str) -> Response:
    entry = await find_model(service_of(request), name)
    return json_response(ModelCard(entry.name, entry.owner))


def _chat_request(body: ChatCompletionBody) -> ChatRequest:
    refuse(
        {
            "audio output": body.modalities and "audio" in body.modalities,
            "the older `functions` parameter: send `tools`": body.functions,
            "web search": body.web_search_options is not None,
        }
    )
    tools, required = chosen_tools(body.tools, body.tool_choice)
    return ChatRequest(
        from_openai(body.messages),
        body.model,
        _sampling(body, body.max_completion_tokens or body.max_tokens),
        tools,
        required,
        output_schema(body.response_format),
    )


def _sampling(body: CommonBody, max_tokens: int | None) -> Sampling:
    refuse(
        {
            "`n` above 1: send one request for each answer": (body.n or 1) > 1,
            "`logit_bias`, because token ids differ between its models": body.logit_bias,
        }
    )
    return Sampling(
        max_tokens=max_tokens,
        stop=stop_sequences(body.stop),
        temperature=body.temperature,
        top_p=body.top_p,
        top_k=body.top_k,
        seed=body.seed,
        presence_penalty=body.presence_penalty,
        frequency_penalty=body.frequency_penalty,
        repeat_penalty=body.repeat_penalty or body.repetition_penalty,
    )


def _wants_usage(body: CommonBody) -> bool:
    return bool(body.stream_options and body.stream_options.include_usage)
