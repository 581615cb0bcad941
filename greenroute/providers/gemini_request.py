"""A chat request in Gemini's terms.

The history is written as the API's own JSON and handed to the SDK as `extra_body`. Converting
the SDK's typed turns costs a quarter of a millisecond each, for which the event loop would stop.
"""

from base64 import b64encode
from typing import Any

from google.genai import types

from greenroute.chat import ChatRequest, Image, Message, ToolCall
from greenroute.errors import BackendError, Fault

_Part = dict[str, Any]

MAX_STOP_SEQUENCES = 5
# Thinking is paid out of max_output_tokens, so a small limit alone would leave no answer.
_THINKING_ROOM = 4096
_MAX_OUTPUT_TOKENS = 32768
# Google's stand-in for a call that another model made, or whose signature a client dropped.
_NO_SIGNATURE = b"skip_thought_signature_validator"
_CONTINUE = "Continue your last message from exactly where it stops, without repeating any of it."


def _is_gemma(model: str) -> bool:
    return model.removeprefix("models/").startswith("gemma")


def translate(request: ChatRequest, model: str, draws: bool) -> types.GenerateContentConfig:
    """Sampling parameters are left out: current models ignore or refuse them."""
    config: dict[str, Any] = {
        "automatic_function_calling": {"disable": True},
        # Each continuation would be one more billed call, outside the budget.
        "automatic_continuation": False,
        "store": False,
    }
    config |= {"response_modalities": ["TEXT", "IMAGE"]} if draws else _text_options(request)

    history = _History(signed=not _is_gemma(model))
    turns = [m for m in request.messages if m.role != "system"]
    system = "\n\n".join(m.text for m in request.messages if m.role == "system" and m.text)
    if system and turns and not draws and not _is_gemma(model):
        config["system_instruction"] = system
    elif system:
        history.add(Message("user", system))
    for message in turns:
        history.add(message)
    if not (contents := history.finish()):
        raise BackendError(Fault.REJECTED, "The request holds nothing to send to Gemini.")
    config["http_options"] = {"extra_body": {"contents": contents}}
    return types.GenerateContentConfig(**config)


def _text_options(request: ChatRequest) -> dict[str, Any]:
    options: dict[str, Any] = {}
    sampling = request.sampling
    if sampling.max_tokens and sampling.max_tokens + _THINKING_ROOM <= _MAX_OUTPUT_TOKENS:
        options["max_output_tokens"] = sampling.max_tokens + _THINKING_ROOM
    if stops := [stop for stop in sampling.stop[:MAX_STOP_SEQUENCES] if stop]:
        options["stop_sequences"] = stops
    if request.json_schema is not None:
        options["response_mime_type"] = "application/json"
        options["response_json_schema"] = _schema(request.json_schema)
    if request.tools:
        functions = [
            {
                "name": tool.name,
                "description": tool.description or None,
                "parameters_json_schema": _schema(tool.parameters),
            }
            for tool in request.tools
        ]
        options["tools"] = [{"function_declarations": functions}]
        if request.tool_required:
            options["tool_config"] = {"function_calling_config": {"mode": "ANY"}}
    return options


def _schema(schema: dict[str, Any]) -> dict[str, Any] | None:
    return {key: value for key, value in schema.items() if key != "$schema"} or None


def _picture(image: Image) -> _Part:
    return {"inlineData": {"mimeType": image.mime_type, "data": b64encode(image.data).decode()}}


class _History:
    """Gemini takes only user and model turns, none empty and the last the user's. A turn with
    calls must be followed by one with a result for each."""

    def __init__(self, signed: bool) -> None:
        # False for a model that refuses signatures.
        self._signed = signed
        self._turns: list[tuple[str, list[_Part]]] = []
        self._calls: tuple[ToolCall, ...] = ()
        self._results: dict[int, str] = {}
        self._result_images: list[Image] = []

    def add(self, message: Message) -> None:
        role = "model" if message.role == "assistant" else "user"
        if message.role == "tool" and self._take_result(message):
            self._result_images += message.images
            return
        self._answer_calls()
        parts = [*map(_picture, message.images)]
        if message.text.strip():
            parts.append({"text": message.text})
        parts += [self._call(call, first=n == 0) for n, call in enumerate(message.tool_calls)]
        self._calls = message.tool_calls
        self._append(role, parts)

    def finish(self) -> list[dict[str, Any]]:
        self._answer_calls()
        if self._turns and self._turns[-1][0] == "model":
            self._append("user", [{"text": _CONTINUE}])
        return [{"role": role, "parts": parts} for role, parts in self._turns]

    def _append(self, role: str, parts: list[_Part]) -> None:
        last = self._turns[-1] if self._turns else None
        if last and last[0] == role and "functionResponse" not in last[1][0]:
            last[1].extend(parts)
        elif parts:
            self._turns.append((role, parts))

    def _call(self, call: ToolCall, first: bool) -> _Part:
        part: _Part = {"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}
        if self._signed and (call.signature or first):
            part["thoughtSignature"] = b64encode(call.signature or _NO_SIGNATURE).decode()
        return part

    def _take_result(self, message: Message) -> bool:
        """Match by id, or else by name: Ollama's clients send no ids."""
        unanswered = [(n, call) for n, call in enumerate(self._calls) if n not in self._results]
        matches = [n for n, call in unanswered if call.id == message.tool_call_id] or [
            n for n, call in unanswered if message.tool_name in (None, call.name)
        ]
        if matches:
            self._results[matches[0]] = message.text
        return bool(matches)

    def _answer_calls(self) -> None:
        parts = []
        for n, call in enumerate(self._calls):
            result = {"output": self._results[n]} if n in self._results else {"error": "Not run."}
            parts += [{"functionResponse": {"id": call.id, "name": call.name, "response": result}}]
        self._append("user", parts)
        self._append("user", [*map(_picture, self._result_images)])
        self._calls, self._results, self._result_images = (), {}, []
