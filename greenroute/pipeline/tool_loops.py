"""Keeping a tool loop whole: on the side where it began, with its thought signatures."""

from collections.abc import Iterator

import msgspec
from msgspec import structs

from greenroute.chat import ChatRequest, Message, Side, ToolCall

# Each call has two entries: its id and its content.
_REMEMBERED = 2000


class ToolLoops:
    """Many clients drop a call's id or signature, so recent calls are also known by content."""

    def __init__(self) -> None:
        self._recent: dict[str | int, tuple[Side, bytes | None]] = {}

    def remember(self, prompt: str, calls: tuple[ToolCall, ...], side: Side) -> None:
        for call in calls:
            self._recent[call.id] = self._recent[_content(prompt, call)] = (side, call.signature)
        while len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]

    def side_of(self, request: ChatRequest) -> Side | None:
        for message in reversed(request.messages):
            if message.role == "user":
                return None
            for call in message.tool_calls:
                named = (side for side in Side if call.id.startswith(f"call_{side}_"))
                return next(named, None) or self._recall(request.prompt, call)[0]
        return None

    def with_signatures(self, request: ChatRequest) -> ChatRequest:
        if not any(message.tool_calls for message in request.messages):
            return request
        return structs.replace(request, messages=tuple(self._signed(request.messages)))

    def _signed(self, messages: tuple[Message, ...]) -> Iterator[Message]:
        prompt = ""
        for message in messages:
            if message.role == "user":
                prompt = message.text
            calls = tuple(
                structs.replace(call, signature=call.signature or self._recall(prompt, call)[1])
                for call in message.tool_calls
            )
            yield structs.replace(message, tool_calls=calls)

    def _recall(self, prompt: str, call: ToolCall) -> tuple[Side | None, bytes | None]:
        return self._recent.get(call.id) or self._recent.get(_content(prompt, call), (None, None))


def _content(prompt: str, call: ToolCall) -> int:
    # The prompt keeps one conversation from being given the signature of another.
    return hash((prompt, call.name, msgspec.json.encode(call.arguments, order="sorted")))
