"""The bodies of OpenAI's chat completions, legacy completions and model list."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from greenroute.api.parameters import (
    Factor,
    Integer,
    ModelName,
    OutputFormat,
    Penalty,
    Probability,
    Stop,
    Temperature,
    TokenCount,
    ToolChoice,
    ToolMode,
    Tools,
)
from greenroute.api.reply import TokenLogprob
from greenroute.chat import Finish
from greenroute.messages import MAX_MESSAGES, OpenAIMessage, OpenAIToolCall


class StreamOptions(Struct):
    include_usage: bool | None = None


class CommonBody(Struct, kw_only=True):
    model: ModelName = "auto"
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_tokens: TokenCount | None = None
    stop: Stop | None = None
    temperature: Temperature | None = None
    top_p: Probability | None = None
    seed: Integer | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    n: TokenCount | None = None
    logit_bias: dict[str, float] | None = None
    # Not OpenAI's, but apps send them to local servers.
    top_k: Integer | None = None
    repeat_penalty: Factor | None = None
    repetition_penalty: Factor | None = None
    min_p: float | None = None


class ChatCompletionBody(CommonBody):
    messages: Annotated[list[OpenAIMessage], Meta(min_length=1, max_length=MAX_MESSAGES)]
    max_completion_tokens: TokenCount | None = None
    tools: Tools | None = None
    tool_choice: ToolMode | ToolChoice | None = None
    parallel_tool_calls: bool | None = None
    response_format: OutputFormat | None = None
    logprobs: bool | None = None
    top_logprobs: Integer | None = None
    reasoning_effort: str | None = None
    verbosity: str | None = None
    modalities: list[str] | None = None
    functions: list[Any] | None = None
    web_search_options: dict[str, Any] | None = None


class TextCompletionBody(CommonBody):
    prompt: str | Annotated[list[str], Meta(min_length=1, max_length=1)]
    suffix: str | None = None
    echo: bool | None = None
    best_of: TokenCount | None = None
    logprobs: Integer | None = None


class Usage(Struct):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Logprobs(Struct):
    content: list[TokenLogprob]


class AssistantMessage(Struct):
    content: str | None
    role: str = "assistant"
    refusal: None = None
    tool_calls: list[OpenAIToolCall] | UnsetType = UNSET


class Choice(Struct):
    message: AssistantMessage
    finish_reason: Finish
    logprobs: Logprobs | None
    index: int = 0


class Delta(Struct, omit_defaults=True):
    role: str | None = None
    content: str | None = None
    tool_calls: list[OpenAIToolCall] | None = None


class ChunkChoice(Struct):
    delta: Delta
    finish_reason: Finish | None = None
    logprobs: Logprobs | None = None
    index: int = 0


class TextChoice(Struct):
    text: str
    finish_reason: Finish | None = None
    logprobs: None = None
    index: int = 0


class Completion(Struct):
    """A whole answer or a chunk of one. `greenroute` says where it ran, why, and at what cost."""

    id: str
    object: str
    created: int
    model: str
    choices: list[Any]
    usage: Usage | UnsetType = UNSET
    greenroute: dict[str, Any] | UnsetType = UNSET


class ChatCompletion(Completion):
    choices: list[Choice]


class TextCompletion(Completion):
    choices: list[TextChoice]


class ModelCard(Struct):
    id: str
    owned_by: str
    object: str = "model"
    created: int = 0


class ModelList(Struct):
    data: list[ModelCard]
    object: str = "list"
