"""The bytes of Ollama's /api/chat, in both directions.

The `ollama` package can't send `truncate` or `shift`, and validates every token with pydantic.
"""

import secrets
from typing import Any

import msgspec
from msgspec import Struct

from greenroute.chat import ChatRequest, Message, ToolCall
from greenroute.errors import BackendError, Fault
from greenroute.providers.protocol import Chunk, End, Text
from greenroute.settings import Settings

_THINK, _END_THINK = "<think>", "</think>"


def chat_body(request: ChatRequest, model: str, settings: Settings) -> bytes:
    sampling = request.sampling
    options: dict[str, Any] = {
        # Never sized to the prompt: a change reloads the model.
        "num_ctx": settings.context_tokens,
        "num_predict": sampling.max_tokens or settings.local_max_tokens,
        # The answer check's thresholds were fitted at these two values.
        "temperature": 0,
        "repeat_penalty": 1.0,
        **sampling.token_choice(),
    }
    if sampling.stop:
        options["stop"] = sampling.stop
    body: dict[str, Any] = {
        "model": model,
        "messages": [_message(message) for message in request.messages],
        "stream": True,
        "options": options,
        "keep_alive": settings.keep_warm_seconds,
        "logprobs": True,
        "think": False,
        # Without these, what doesn't fit the window is dropped and nothing says so.
        "truncate": False,
        "shift": False,
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
    if request.json_schema is not None:
        body["format"] = request.json_schema or "json"
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:
        raise BackendError(Fault.REJECTED, "The request's text is not valid Unicode.") from None


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.images:
        sent["images"] = [image.data for image in message.images]
    if message.tool_calls:
        sent["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.role == "tool":
        sent |= {"tool_name": message.tool_name, "tool_call_id": message.tool_call_id}
    return sent


class _Function(Struct):
    name: str
    arguments: dict[str, Any] | None = None


class _Call(Struct):
    function: _Function


class _Delta(Struct, frozen=True, gc=False):
    content: str | None = None
    tool_calls: list[_Call] | None = None


class _Logprob(Struct, gc=False):
    logprob: float
    token: str = ""


class _Line(Struct, gc=False):
    message: _Delta = _Delta()
    logprobs: list[_Logprob] | None = None
    error: str | None = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None
    load_duration: float | None = None
    prompt_eval_duration: float | None = None
    eval_duration: float | None = None


_decode_lines = msgspec.json.Decoder(_Line).decode_lines


class ReplyReader:
    """Turns the reply's bytes, cut anywhere, into chunks. Thinking is left out."""

    def __init__(self, model: str) -> None:
        self.end: End | None = None
        self._model = model
        self._unfinished = bytearray()
        self._called = False
        # The opening text, kept back for as long as it may be a <think> block. Then None.
        self._opening: str | None = ""
        self._thought = False

    def feed(self, data: bytes) -> list[Chunk]:
        """The chunks that `data` completes, but for `.end`. No data means that no more follows."""
        pieces: list[str] = []
        scores: list[_Logprob] = []
        calls: list[Chunk] = []
        for line in self._lines(data):
            if line.error:
                raise BackendError(Fault.BROKEN, f"Ollama failed in mid-answer: {line.error}")
            text = line.message.content
            if text and self._opening is not None:
                text = self._after_thinking(self._opening + text)
            if text:
                pieces.append(text)
                if line.logprobs:
                    scores += line.logprobs
            if line.message.tool_calls:
                calls += map(_tool_call, line.message.tool_calls)
                self._called = True
            if line.done:
                if self._opening and not self._opening.startswith(_THINK):
                    pieces.append(self._opening)
                self.end = self._end(line)
                break
        if not pieces:
            return calls
        tokens, logprobs = [s.token for s in scores], [s.logprob for s in scores]
        return [Text("".join(pieces), tuple(tokens), tuple(logprobs)), *calls]

    def _lines(self, data: bytes) -> list[_Line]:
        whole, newline, rest = data.rpartition(b"\n")
        if data and not newline:
            self._unfinished += rest
            return []
        lines, self._unfinished = self._unfinished + whole, bytearray(rest)
        try:
            return _decode_lines(lines)
        except (ValueError, RecursionError, msgspec.DecodeError):
            raise BackendError(Fault.BROKEN, "Ollama sent a reply that can't be read.") from None

    def _after_thinking(self, text: str) -> str:
        """Some models ignore `think: false` and write their reasoning into the answer."""
        start = text.lstrip()
        if start.startswith(_THINK):
            _, closed, rest = start.partition(_END_THINK)
            if closed:
                self._thought = True
                return self._after_thinking(rest)
            self._opening = _THINK + start[len(_THINK) :][-len(_END_THINK) :]
            return ""
        if self._thought:
            text = start
        if _THINK.startswith(start):
            self._opening = text
            return ""
        self._opening = None
        return text

    def _end(self, line: _Line) -> End:
        # Not total_duration, which includes the wait in Ollama's queue. A zero is left out.
        durations = (line.load_duration, line.prompt_eval_duration, line.eval_duration)
        busy = sum(filter(None, durations)) / 1e9 or None
        generation = line.eval_duration / 1e9 if line.eval_duration else None
        return End(
            "tool_calls" if self._called else "length" if line.done_reason == "length" else "stop",
            self._model,
            line.prompt_eval_count or 0,
            line.eval_count or 0,
            busy,
            generation,
        )


def _tool_call(call: _Call) -> ToolCall:
    function = call.function
    return ToolCall(f"call_local_{secrets.token_hex(8)}", function.name, function.arguments or {})


def refusal(status: int, body: bytes, model: str) -> BackendError:
    try:
        reason = msgspec.json.decode(body, type=_Line).error or f"HTTP {status}"
    except (ValueError, msgspec.DecodeError):
        reason = f"HTTP {status}"
    if status == 404:
        return BackendError(Fault.SETUP, f"Ollama doesn't have {model}. Run `ollama pull {model}`.")
    if "context length" in reason:
        return BackendError(
            Fault.REJECTED,
            f"The request is too long for {model}. Shorten it, or raise GREENROUTE_CONTEXT_TOKENS.",
        )
    # A schema that Ollama can't compile gets a 500, though the server is well.
    if status == 400 or "schema" in reason:
        return BackendError(Fault.REJECTED, f"Ollama refused the request: {reason}.")
    return BackendError(Fault.BROKEN, f"Ollama failed: {reason}.")
