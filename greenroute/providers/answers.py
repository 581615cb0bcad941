"""Putting a provider's chunks back together."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from greenroute.chat import Answer, Image, ToolCall
from greenroute.providers.protocol import Chunk, End, Text


class AnswerBuilder:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.tokens: list[str] = []
        self.logprobs: list[float] = []
        self.tool_calls: list[ToolCall] = []
        self.images: list[Image] = []
        self.end: End | None = None

    def add(self, chunk: Chunk) -> None:
        if isinstance(chunk, Text):
            self.pieces.append(chunk.text)
            self.tokens += chunk.tokens
            self.logprobs += chunk.logprobs
        elif isinstance(chunk, End):
            self.end = chunk
        elif isinstance(chunk, ToolCall):
            self.tool_calls.append(chunk)
        else:
            self.images.append(chunk)

    def answer(self) -> Answer:
        return Answer(
            "".join(self.pieces),
            self.end.finish if self.end else None,
            tuple(self.tool_calls),
            tuple(self.images),
            tuple(self.tokens),
            tuple(self.logprobs),
        )


async def collect(stream: AsyncGenerator[Chunk, None]) -> tuple[Answer, End]:
    builder = AnswerBuilder()
    async with aclosing(stream):
        async for chunk in stream:
            builder.add(chunk)
    assert builder.end is not None, "a provider ends its stream with End or raises"
    return builder.answer(), builder.end
