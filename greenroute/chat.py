"""A chat request as every layer sees it, whichever protocol it arrived in."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, structs

Role = Literal["system", "user", "assistant", "tool"]


class Side(StrEnum):
    LOCAL = "local"
    CLOUD = "cloud"


class Image(Struct, frozen=True):
    mime_type: str
    data: bytes


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: dict[str, Any]
    # Gemini refuses a replayed call that has lost its thought signature.
    signature: bytes | None = None


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class Message(Struct, frozen=True):
    role: Role
    text: str = ""
    images: tuple[Image, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    # On a tool result: the call that it answers.
    tool_call_id: str | None = None
    tool_name: str | None = None


class Sampling(Struct, frozen=True):
    """What the caller asked for. None leaves the choice to GreenRoute: greedy, locally."""

    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    repeat_penalty: float | None = None

    def token_choice(self) -> dict[str, float]:
        """Those given that steer the choice of each token, by their names in Ollama."""
        values = structs.asdict(self)
        del values["max_tokens"], values["stop"]
        return {name: value for name, value in values.items() if value is not None}


class ChatRequest(Struct, frozen=True):
    messages: tuple[Message, ...]
    # "auto", "local", "cloud", or the name of an installed Ollama model.
    model: str = "auto"
    sampling: Sampling = Sampling()
    tools: tuple[Tool, ...] = ()
    # A call must be made. A caller that names one tool sends only that tool, with this set.
    tool_required: bool = False
    # None is free text; {} is any JSON; anything else is a JSON Schema.
    json_schema: dict[str, Any] | None = None

    @classmethod
    def of(cls, prompt: str, model: str = "auto") -> "ChatRequest":
        return cls((Message("user", prompt),), model)

    @property
    def prompt(self) -> str:
        """The newest user turn."""
        return next((m.text for m in reversed(self.messages) if m.role == "user"), "")


Finish = Literal["stop", "length", "tool_calls", "content_filter"]


class Answer(Struct, frozen=True):
    """What a model has produced so far. `finish` is None until it has ended properly."""

    text: str = ""
    finish: Finish | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    images: tuple[Image, ...] = ()
    # Parallel to each other; both empty when the back end gives no log-probabilities.
    tokens: tuple[str, ...] = ()
    logprobs: tuple[float, ...] = ()
