"""A chat request in Gemini's terms."""

from collections.abc import Mapping
from typing import Any

from google.genai import types

from greenroute.chat import ChatRequest, Image, Message, ToolCall

MAX_STOP_SEQUENCES = 5
# Thinking is paid out of max_output_tokens, so a small limit alone would leave no answer.
_THINKING_ROOM = 4096
_MAX_OUTPUT_TOKENS = 32768
# Google's stand-in for a call that another model made, or whose signature a client dropped.
_NO_SIGNATURE = b"skip_thought_signature_validator"
_CONTINUE = "Continue your last message from exactly where it stops, without repeating any of it."


def _is_gemma(model: str) -> bool:
    return model.removeprefix("models/").startswith("gemma")


def translate(
    request: ChatRequest, model: str, draws: bool, signatures: Mapping[str, bytes]
) -> tuple[list[types.Content], types.GenerateContentConfig]:
    """Sampling parameters are left out: current models ignore or refuse them."""
    config: dict[str, Any] = {
        "automatic_function_calling": {"disable": True},
        # Each continuation would be one more billed call, outside the budget.
        "automatic_continuation": False,
        "store": False,
    }
    config |= {"response_modalities": ["TEXT", "IMAGE"]} if draws else _text_options(request)

    history = _History(None if _is_gemma(model) else signatures)
    turns = [m for m in request.messages if m.role != "system"]
    system = "\n\n".join(m.text for m in request.messages if m.role == "system" and m.text)
    if system and turns and not draws and not _is_gemma(model):
        config["system_instruction"] = system
    elif system:
        history.add(Message("user", system))
    for message in turns:
        history.add(message)
    return history.finish(), types.GenerateContentConfig(**config)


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


def _picture(image: Image) -> types.Part:
    return types.Part.from_bytes(data=image.data, mime_type=image.mime_type)


class _History:
    """Gemini takes only user and model turns, none empty and the last the user's. A turn with
    calls must be followed by one with a result for each."""

    def __init__(self, signatures: Mapping[str, bytes] | None) -> None:
        # None for a model that refuses signatures.
        self._signatures = signatures
        self._turns: list[tuple[str, list[types.Part]]] = []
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
            parts.append(types.Part(text=message.text))
        parts += [self._call(call, first=n == 0) for n, call in enumerate(message.tool_calls)]
        self._calls = message.tool_calls
        self._append(role, parts)

    def finish(self) -> list[types.Content]:
        self._answer_calls()
        if self._turns and self._turns[-1][0] == "model":
            self._append("user", [types.Part(text=_CONTINUE)])
        return [types.Content(role=role, parts=parts) for role, parts in self._turns]

    def _append(self, role: str, parts: list[types.Part]) -> None:
        last = self._turns[-1] if self._turns else None
        if last and last[0] == role and not last[1][0].function_response:
            last[1].extend(parts)
        elif parts:
            self._turns.append((role, parts))

    def _call(self, call: ToolCall, first: bool) -> types.Part:
        signature = None
        if self._signatures is not None:
            signature = call.signature or self._signatures.get(call.id)
            if first and not signature:
                signature = _NO_SIGNATURE
        function = types.FunctionCall(id=call.id, name=call.name, args=call.arguments)
        return types.Part(function_call=function, thought_signature=signature)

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
            response = types.FunctionResponse(id=call.id, name=call.name, response=result)
            parts.append(types.Part(function_response=response))
        self._append("user", parts)
        self._append("user", [*map(_picture, self._result_images)])
        self._calls, self._results, self._result_images = (), {}, []
