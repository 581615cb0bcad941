"""The one seam between the pipeline and a model."""

from collections.abc import AsyncGenerator
from typing import Protocol

from msgspec import Struct

from greenroute.chat import ChatRequest, Finish, Image, ToolCall


class Text(Struct, frozen=True):
    """A piece of the answer: everything that had arrived when it was read."""

    text: str
    tokens: tuple[str, ...] = ()
    logprobs: tuple[float, ...] = ()


class End(Struct, frozen=True):
    finish: Finish
    model: str
    input_tokens: int = 0
    output_tokens: int = 0
    # Ollama's own load, prompt and generation durations together, and the last of them alone.
    busy_seconds: float | None = None
    generation_seconds: float | None = None


Chunk = Text | ToolCall | Image | End


class Provider(Protocol):
    def stream(self, request: ChatRequest, model: str) -> AsyncGenerator[Chunk, None]:
        """Yield the answer, ending with one `End`, or raise `BackendError` and nothing else.

        The adapter keeps its own first-token and stall deadlines. Closing the generator or
        cancelling its reader stops the generation upstream.
        """
        ...

    async def close(self) -> None: ...
