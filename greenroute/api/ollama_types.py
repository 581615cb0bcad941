"""The bodies of Ollama's protocol."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from greenroute.api.parameters import Factor, Integer, ModelName, Penalty, Probability, Stop, Tools
from greenroute.api.reply import TokenLogprob
from greenroute.messages import MAX_MESSAGES, WireRole

# Ollama takes 40.0 for 40, and apps with sliders send it.
Whole = Integer | Annotated[float, Meta(ge=-(2**53), le=2**53)]


class OllamaFunction(Struct):
    name: str
    arguments: dict[str, Any] | str | None = None
    index: int | None = None


class OllamaToolCall(Struct):
    function: OllamaFunction
    id: str | None = None


class OllamaMessage(Struct, omit_defaults=True):
    role: WireRole
    content: str | None = None
    images: list[str] | None = None
    tool_calls: list[OllamaToolCall] | None = None
    tool_name: str | None = None
    tool_call_id: str | None = None


class OllamaOptions(Struct):
    """Runner options, such as `num_ctx` and `num_gpu`, are GreenRoute's to choose."""

    num_predict: Annotated[float, Meta(le=2**31 - 1)] | None = None
    stop: Stop | None = None
    temperature: Factor | None = None
    top_p: Probability | None = None
    top_k: Whole | None = None
    seed: Whole | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    repeat_penalty: Factor | None = None
    repeat_last_n: float | None = None
    min_p: float | None = None
    typical_p: float | None = None
    mirostat: float | None = None


class OllamaBody(Struct, kw_only=True):
    model: ModelName = "auto"
    stream: bool | None = None
    format: Literal["", "json"] | dict[str, Any] | None = None
    options: OllamaOptions | None = None
    keep_alive: float | str | None = None
    think: bool | str | None = None
    logprobs: bool | None = None
    top_logprobs: Integer | None = None


class OllamaChatBody(OllamaBody):
    messages: Annotated[list[OllamaMessage], Meta(max_length=MAX_MESSAGES)] | None = None
    tools: Tools | None = None


class OllamaGenerateBody(OllamaBody):
    prompt: str | None = None
    system: str | None = None
    images: list[str] | None = None
    suffix: str | None = None
    template: str | None = None
    raw: bool | None = None
    context: list[int] | None = None


class OllamaModelBody(Struct):
    model: ModelName = ""
    name: ModelName = ""  # what older clients call it


class OllamaReply(Struct):
    """A line of a stream, or a whole answer. Chat has `message`; generate has `response`."""

    model: str
    created_at: str
    message: OllamaMessage | UnsetType = UNSET
    response: str | UnsetType = UNSET
    done: bool = False
    done_reason: str | UnsetType = UNSET
    logprobs: list[TokenLogprob] | UnsetType = UNSET
    total_duration: int | UnsetType = UNSET
    load_duration: int | UnsetType = UNSET
    prompt_eval_count: int | UnsetType = UNSET
    prompt_eval_duration: int | UnsetType = UNSET
    eval_count: int | UnsetType = UNSET
    eval_duration: int | UnsetType = UNSET
    greenroute: dict[str, Any] | UnsetType = UNSET


class OllamaDetails(Struct):
    parameter_size: str
    format: str = "gguf"
    family: str = "greenroute"
    families: tuple[str, ...] = ("greenroute",)
    parent_model: str = ""
    quantization_level: str = ""


class OllamaTag(Struct):
    name: str
    model: str
    modified_at: str
    size: int
    digest: str
    details: OllamaDetails


class OllamaTags(Struct):
    models: list[OllamaTag]


class OllamaShow(Struct):
    details: OllamaDetails
    model_info: dict[str, Any]
    capabilities: list[str]
    modified_at: str
    parameters: str
    modelfile: str = ""
    template: str = ""


class OllamaStatus(Struct):
    status: str


class OllamaVersion(Struct):
    version: str
    greenroute: str
