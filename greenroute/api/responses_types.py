"""The bodies of OpenAI's Responses API, as far as a stateless server has them."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from greenroute.api.parameters import (
    Integer,
    ModelName,
    OutputFormat,
    Probability,
    Temperature,
    TokenCount,
    ToolChoice,
    ToolMode,
    Tools,
)
from greenroute.messages import MAX_MESSAGES, ContentPart, ExtraContent


class InputItem(Struct):
    """A message, a function call or its output, or an image that was drawn earlier."""

    type: str = "message"
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: str | list[ContentPart] | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None
    extra_content: ExtraContent | None = None
    output: str | list[ContentPart] | None = None
    result: str | None = None
    output_format: Literal["png", "jpeg", "webp"] | None = None


class TextSettings(Struct):
    format: OutputFormat | None = None
    verbosity: str | None = None


class Reasoning(Struct):
    effort: str | None = None


class ResponseBody(Struct):
    input: str | Annotated[list[InputItem], Meta(min_length=1, max_length=MAX_MESSAGES)]
    model: ModelName = "auto"
    instructions: str | None = None
    stream: bool | None = None
    max_output_tokens: TokenCount | None = None
    temperature: Temperature | None = None
    top_p: Probability | None = None
    tools: Tools | None = None
    tool_choice: ToolMode | ToolChoice | None = None
    parallel_tool_calls: bool | None = None
    text: TextSettings | None = None
    metadata: dict[str, str] | None = None
    reasoning: Reasoning | None = None
    top_logprobs: Integer | None = None
    include: list[str] | None = None
    store: bool | None = None
    previous_response_id: str | None = None
    conversation: str | dict[str, Any] | None = None
    prompt: dict[str, Any] | None = None
    background: bool | None = None


class OutputText(Struct, tag="output_text"):
    text: str
    annotations: list[Any] = []


class MessageItem(Struct, tag="message"):
    id: str
    status: str
    content: list[OutputText]
    role: str = "assistant"


class CallItem(Struct, tag="function_call"):
    id: str
    status: str
    call_id: str
    name: str
    arguments: str
    extra_content: ExtraContent | UnsetType = UNSET


class ImageItem(Struct, tag="image_generation_call"):
    id: str
    status: str
    result: str | None
    output_format: str


OutputItem = MessageItem | CallItem | ImageItem


class ResponseUsage(Struct):
    input_tokens: int
    output_tokens: int
    total_tokens: int
    input_tokens_details: dict[str, int]
    output_tokens_details: dict[str, int]


class ResponseObject(Struct):
    """`greenroute` says where the answer ran, why, and at what cost."""

    id: str
    created_at: int
    model: str
    status: Literal["in_progress", "completed", "incomplete", "failed"]
    output: list[OutputItem]
    instructions: str | None
    max_output_tokens: int | None
    temperature: float | None
    top_p: float | None
    tools: list[dict[str, Any]]
    tool_choice: str
    parallel_tool_calls: bool
    text: dict[str, Any]
    metadata: dict[str, str]
    object: str = "response"
    store: bool = False
    error: dict[str, str] | None = None
    incomplete_details: dict[str, str] | None = None
    usage: ResponseUsage | None = None
    greenroute: dict[str, Any] | UnsetType = UNSET
