"""Which side a tool loop began on, so that it can stay there."""

import msgspec

from greenroute.chat import ChatRequest, Side, ToolCall

_REMEMBERED = 1000


class ToolLoops:
    """A call's id names its side. Where a client drops ids, recent calls are known by content."""

    def __init__(self) -> None:
        self._recent: dict[int, Side] = {}

    def remember(self, calls: tuple[ToolCall, ...], side: Side) -> None:
        for call in calls:
            self._recent[_content(call)] = side
        while len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]

    def side_of(self, request: ChatRequest) -> Side | None:
        for message in reversed(request.messages):
            if message.role == "user":
                return None
            for call in message.tool_calls:
                named = (side for side in Side if call.id.startswith(f"call_{side}_"))
                return next(named, None) or self._recent.get(_content(call))
        return None


def _content(call: ToolCall) -> int:
    return hash((call.name, msgspec.json.encode(call.arguments, order="sorted")))
