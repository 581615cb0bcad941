"""An answer as a Response object, or as the typed events that build one."""

import base64
from collections.abc import Sequence
from itertools import count
from typing import Any

from msgspec import UNSET, structs

from greenroute.api.reply import View, delivered
from greenroute.api.responses_types import (
    CallItem,
    ImageItem,
    MessageItem,
    OutputItem,
    OutputText,
    ResponseBody,
    ResponseObject,
    ResponseUsage,
)
from greenroute.api.wire import encode
from greenroute.chat import Answer, ChatRequest
from greenroute.errors import GreenRouteError
from greenroute.messages import to_openai_call
from greenroute.pipeline.events import Outcome
from greenroute.providers.protocol import Text

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


class ResponsesView(View):
    interface = "responses"

    def __init__(self, body: ResponseBody, chat: ChatRequest, ignored: Sequence[str]) -> None:
        super().__init__(ignored, one_call=body.parallel_tool_calls is False)
        self._body = body
        self._chat = chat
        self._sequence = count()
        self._opened = False
        # The final message must equal its deltas, the mark of a break included.
        self._sent: list[str] = []

    def whole(self, outcome: Outcome) -> ResponseObject:
        answer, attempt = outcome.answer, delivered(outcome)
        cut_short = _INCOMPLETE.get(answer.finish or "")
        response = self._response()
        response.status = "incomplete" if cut_short else "completed"
        response.incomplete_details = {"reason": cut_short} if cut_short else None
        if text := "".join(self._sent) or answer.text:
            response.output.append(MessageItem(self._text_id, response.status, [OutputText(text)]))
        response.output += self._other_items(answer)
        response.usage = ResponseUsage(
            attempt.input_tokens,
            attempt.output_tokens,
            attempt.input_tokens + attempt.output_tokens,
            {"cached_tokens": 0, "cache_write_tokens": 0},
            {"reasoning_tokens": 0},
        )
        response.greenroute = outcome.report()
        return response

    def piece(self, text: Text) -> bytes:
        frames = self._opening()
        if not self._sent:
            item = MessageItem(self._text_id, "in_progress", [])
            frames += self._event("output_item.added", output_index=0, item=item)
            frames += self._text_event("content_part.added", part=OutputText(""))
        self._sent.append(text.text)
        return frames + self._text_event("output_text.delta", delta=text.text, logprobs=[])

    def ending(self, outcome: Outcome) -> bytes:
        response = self.whole(outcome)
        frames = [self._opening()]
        for index, item in enumerate(response.output):
            frames += self._item_events(index, item)
            frames.append(self._event("output_item.done", output_index=index, item=item))
        frames.append(self._event(response.status, response=response))
        return b"".join(frames)

    def failure(self, error: GreenRouteError) -> bytes:
        response = self._response()
        response.status, response.error = "failed", {"code": "server_error", "message": str(error)}
        # OpenAI's SDKs raise only on an `error` field; without it, a failure passes for an end.
        detail = {"code": error.code, "message": str(error)}
        return self._opening() + self._event("failed", response=response, error=detail)

    @property
    def _text_id(self) -> str:
        return f"msg_{self.id}"

    def _response(self) -> ResponseObject:
        body, chat = self._body, self._chat
        wanted: dict[str, Any] = {"type": "text" if chat.json_schema is None else "json_object"}
        if chat.json_schema:
            wanted = {"type": "json_schema", "name": "answer", "schema": chat.json_schema}
        return ResponseObject(
            id=self.id,
            created_at=self.created,
            model=self.model,
            status="in_progress",
            output=[],
            instructions=body.instructions,
            max_output_tokens=body.max_output_tokens,
            temperature=body.temperature,
            top_p=body.top_p,
            tools=[{"type": "function", "strict": False} | structs.asdict(t) for t in chat.tools],
            tool_choice="required" if chat.tool_required else "auto",
            parallel_tool_calls=not self.one_call,
            text={"format": wanted},
            metadata=body.metadata or {},
        )

    def _other_items(self, answer: Answer) -> list[OutputItem]:
        items: list[OutputItem] = []
        for index, image in enumerate(answer.images):
            data = base64.b64encode(image.data).decode()
            kind = image.mime_type.removeprefix("image/")
            items.append(ImageItem(f"ig_{self.id}_{index}", "completed", data, kind))
        for call in answer.tool_calls:
            arguments = encode(call.arguments).decode()
            extra = to_openai_call(call).extra_content or UNSET
            items.append(
                CallItem(f"fc_{call.id}", "completed", call.id, call.name, arguments, extra)
            )
        return items

    def _opening(self) -> bytes:
        if self._opened:
            return b""
        self._opened = True
        response = self._response()
        created = self._event("created", response=response)
        return created + self._event("in_progress", response=response)

    def _item_events(self, index: int, item: OutputItem) -> list[bytes]:
        """What comes before an item's `done`. A message was added when its text began."""
        if isinstance(item, MessageItem):
            return [
                self._text_event("output_text.done", text=item.content[0].text, logprobs=[]),
                self._text_event("content_part.done", part=item.content[0]),
            ]
        place = {"item_id": item.id, "output_index": index}
        if isinstance(item, ImageItem):
            blank = structs.replace(item, status="in_progress", result=None)
            return [
                self._event("output_item.added", output_index=index, item=blank),
                self._event("image_generation_call.completed", **place),
            ]
        empty = structs.replace(item, status="in_progress", arguments="")
        return [
            self._event("output_item.added", output_index=index, item=empty),
            self._event("function_call_arguments.delta", delta=item.arguments, **place),
            self._event("function_call_arguments.done", arguments=item.arguments, **place),
        ]

    def _text_event(self, name: str, **fields: object) -> bytes:
        return self._event(name, item_id=self._text_id, output_index=0, content_index=0, **fields)

    def _event(self, name: str, **fields: object) -> bytes:
        kind = f"response.{name}"
        data = encode({"type": kind, "sequence_number": next(self._sequence), **fields})
        return b"event: %b\ndata: %b\n\n" % (kind.encode(), data)
