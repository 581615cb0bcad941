"""OpenAI-style messages, read into `Message`s. The other protocols share the pieces."""

import base64
import re
from collections import deque
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct, structs

from greenroute.chat import Image, Message, Role, ToolCall
from greenroute.errors import BadInput

MAX_MESSAGES = 10_000
MAX_NESTING = 100

WireRole = Literal["system", "developer", "user", "assistant", "tool"]

_INLINE_IMAGE = re.compile(r"!\[image\]\((data:image/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]++)\)")


class ImageUrl(Struct):
    url: str


class ContentPart(Struct):
    """A `text`, `image_url` or `refusal` part. An image is a `data:` URL."""

    type: str
    text: str | None = None
    image_url: ImageUrl | str | None = None
    refusal: str | None = None


class CalledFunction(Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class GoogleContent(Struct):
    thought_signature: str | None = None


class ExtraContent(Struct):
    google: GoogleContent | None = None


class OpenAIToolCall(Struct, omit_defaults=True):
    function: CalledFunction
    id: str = ""
    type: str | None = None
    index: int | None = None
    extra_content: ExtraContent | None = None


class OpenAIMessage(Struct):
    role: WireRole
    content: str | list[ContentPart] | None = None
    tool_calls: list[OpenAIToolCall] | None = None
    tool_call_id: str | None = None
    name: str | None = None


def parse_messages(messages: Sequence[Any]) -> tuple[Message, ...]:
    """Read OpenAI-style message dicts, or the SDK's message objects. Raises `BadInput`."""
    try:
        wire = msgspec.convert(messages, list[OpenAIMessage], from_attributes=True)
    except msgspec.ValidationError as error:
        raise BadInput(f"The messages can't be read: {error}.") from None
    return from_openai(wire)


def from_openai(messages: Sequence[OpenAIMessage]) -> tuple[Message, ...]:
    return conversation([_message(message) for message in messages])


def conversation(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Check the number of messages, and link each tool result to its call."""
    if not messages:
        raise BadInput("The request has no messages. Send at least one.")
    if len(messages) > MAX_MESSAGES:
        raise BadInput(f"The request has {len(messages)} messages; the limit is {MAX_MESSAGES}.")
    linked = list(messages)
    calls = _OpenCalls()
    for position, message in enumerate(messages):
        if message.tool_calls:
            linked[position] = calls.open(message, position)
        elif message.role == "tool":
            linked[position] = calls.close(message)
    return tuple(linked)


class _OpenCalls:
    """Calls that have no result yet. Ollama's clients send no ids, so name and order count too."""

    def __init__(self) -> None:
        self._names: dict[str | None, str] = {}
        # The ids of the newest turn's calls, under each tool's name and all together under None.
        self._queues: dict[str | None, deque[str]] = {}

    def open(self, message: Message, position: int) -> Message:
        self._queues = {}
        calls = []
        for index, call in enumerate(message.tool_calls):
            if not call.id or call.id in self._names:
                call = structs.replace(call, id=f"call_{position}_{index}")
            calls.append(call)
            self._names[call.id] = call.name
            for key in (call.name, None):
                self._queues.setdefault(key, deque()).append(call.id)
        return structs.replace(message, tool_calls=tuple(calls))

    def close(self, result: Message) -> Message:
        call_id = result.tool_call_id
        queue = self._queues.get(result.tool_name) or self._queues.get(None)
        while call_id not in self._names and queue:
            call_id = queue.popleft()
        if call_id in self._names:
            return structs.replace(result, tool_call_id=call_id, tool_name=self._names.pop(call_id))
        # Apps that trim history leave results without their call, which Gemini would refuse.
        label = f"Result of the tool {result.tool_name or ''}".strip()
        return Message("user", f"{label}:\n{result.text}", result.images)


def turn(
    role: WireRole,
    text: str,
    images: tuple[Image, ...] = (),
    tool_calls: tuple[ToolCall, ...] = (),
    tool_call_id: str | None = None,
    tool_name: str | None = None,
) -> Message:
    """One message. Pictures that `inline_image` wrote into an answer become pictures again."""
    if role == "assistant" and "](data:image/" in text:
        images += tuple(image_from_url(url) for url in _INLINE_IMAGE.findall(text))
        text = _INLINE_IMAGE.sub("", text).strip()
    own_role: Role = "system" if role == "developer" else role
    return Message(own_role, text, images, tool_calls, tool_call_id, tool_name)


def inline_image(image: Image) -> str:
    """Markdown, the one form in which every chat app shows a picture."""
    return f"![image](data:{image.mime_type};base64,{base64.b64encode(image.data).decode()})"


def image_from_url(url: str) -> Image:
    head, _, data = url.partition(",")
    if not (head.startswith("data:image/") and head.endswith(";base64")):
        raise BadInput(
            "An image must be sent inline, as data:image/png;base64,... or the like. "
            "GreenRoute never fetches an image from an address."
        )
    return Image(head.removeprefix("data:").partition(";")[0], image_bytes(data))


def image_bytes(encoded: str) -> bytes:
    try:
        data = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        data = b""
    if not data:
        raise BadInput("An image is empty or is not valid base64.")
    return data


def call_arguments(name: str, arguments: str | dict[str, Any] | None) -> dict[str, Any]:
    """The arguments of a replayed tool call, which arrive as JSON text or as an object."""
    if isinstance(arguments, str) and arguments:
        try:
            arguments = msgspec.json.decode(arguments, type=dict[str, Any] | None)
        except (ValueError, msgspec.DecodeError, RecursionError):
            raise BadInput(f"The arguments of the call to {name!r} aren't a JSON object.") from None
    return shallow(arguments, "A tool call's arguments") if isinstance(arguments, dict) else {}


def shallow(value: dict[str, Any], what: str) -> dict[str, Any]:
    """Refuse free-form JSON so deep that it would overflow the stack of whatever reads it next."""
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return value
    raise BadInput(f"{what} can be nested at most {MAX_NESTING} levels deep.")


def to_openai_call(call: ToolCall, index: int | None = None) -> OpenAIToolCall:
    extra = None
    if call.signature:
        extra = ExtraContent(GoogleContent(base64.b64encode(call.signature).decode()))
    function = CalledFunction(call.name, msgspec.json.encode(call.arguments).decode())
    return OpenAIToolCall(function, call.id, "function", index, extra)


def _message(message: OpenAIMessage) -> Message:
    content = message.content or ""
    text, images = (content, ()) if isinstance(content, str) else _parts(content)
    calls = tuple(map(_call, message.tool_calls)) if message.tool_calls else ()
    tool_name = message.name if message.role == "tool" else None
    return turn(message.role, text, images, calls, message.tool_call_id, tool_name)


def _parts(parts: list[ContentPart]) -> tuple[str, tuple[Image, ...]]:
    texts: list[str] = []
    images: list[Image] = []
    for part in parts:
        url = part.image_url.url if isinstance(part.image_url, ImageUrl) else part.image_url
        text = part.refusal if part.type == "refusal" else part.text
        if part.type in ("text", "input_text", "output_text", "refusal") and text is not None:
            texts.append(text)
        elif part.type in ("image_url", "input_image") and url is not None:
            images.append(image_from_url(url))
        else:
            raise BadInput(
                f"A content part of type {part.type[:40]!r} can't be used. "
                "Send text parts with their `text`, and image parts with their `image_url`."
            )
    return "\n".join(texts), tuple(images)


def _call(call: OpenAIToolCall) -> ToolCall:
    google = call.extra_content.google if call.extra_content else None
    signature = None
    if google and google.thought_signature:
        try:
            # This reads both base64 alphabets; Google's SDK writes the URL-safe one.
            signature = base64.urlsafe_b64decode(google.thought_signature + "==")
        except ValueError:
            raise BadInput("A tool call's thought_signature is not valid base64.") from None
    name = call.function.name
    return ToolCall(call.id, name, call_arguments(name, call.function.arguments), signature)
