"""An answer as a chat completion, or as a legacy text completion."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from msgspec import UNSET

from greenroute.api.errors import openai_error
from greenroute.api.openai_types import (
    AssistantMessage,
    Choice,
    ChunkChoice,
    Completion,
    Delta,
    Logprobs,
    TextChoice,
    Usage,
)
from greenroute.api.reply import View, delivered, pictures, token_logprobs
from greenroute.api.wire import encode
from greenroute.chat import Answer
from greenroute.errors import GreenRouteError
from greenroute.messages import to_openai_call
from greenroute.pipeline.events import Outcome
from greenroute.providers.protocol import Text


class CompletionView(View):
    """What the two kinds share: everything around the choice."""

    interface = "openai"
    whole_object: str
    chunk_object: str
    include_usage = False

    @abstractmethod
    def choice(self, answer: Answer) -> object: ...

    @abstractmethod
    def last_choices(self, answer: Answer) -> Sequence[object]:
        """One for each chunk that follows the text, the last with the finish reason."""

    def whole(self, outcome: Outcome) -> Completion:
        return Completion(
            self.id,
            self.whole_object,
            self.created,
            self.model,
            [self.choice(outcome.answer)],
            _usage(outcome),
            outcome.report(),
        )

    def ending(self, outcome: Outcome) -> bytes:
        *before, last = self.last_choices(outcome.answer)
        frames = [self.chunk([choice]) for choice in before]
        frames.append(self.chunk([last], greenroute=outcome.report()))
        if self.include_usage:  # unasked, a chunk with no choices crashes some clients
            frames.append(self.chunk([], usage=_usage(outcome)))
        return b"".join(frames) + b"data: [DONE]\n\n"

    def failure(self, error: GreenRouteError) -> bytes:
        return b"data: %b\n\n" % encode(openai_error(error.status, error.code, str(error)))

    def chunk(self, choices: list[object], **extra: Any) -> bytes:
        chunk = Completion(self.id, self.chunk_object, self.created, self.model, choices, **extra)
        return b"data: %b\n\n" % encode(chunk)


class ChatView(CompletionView):
    whole_object = "chat.completion"
    chunk_object = "chat.completion.chunk"
    # Sent once: clients add up every string field of the deltas.
    _role: str | None = "assistant"

    def choice(self, answer: Answer) -> Choice:
        calls = [to_openai_call(call) for call in answer.tool_calls]
        text = answer.text + pictures(answer)
        message = AssistantMessage(None if calls and not text else text, tool_calls=calls or UNSET)
        return Choice(message, answer.finish or "stop", self._logprobs(answer))

    def piece(self, text: Text) -> bytes:
        return self.chunk([ChunkChoice(self._delta(text.text), None, self._logprobs(text))])

    def last_choices(self, answer: Answer) -> list[ChunkChoice]:
        choices = []
        if answer.images or answer.tool_calls or self._role:
            delta = self._delta(pictures(answer) or None)
            delta.tool_calls = [
                to_openai_call(c, i) for i, c in enumerate(answer.tool_calls)
            ] or None
            choices.append(ChunkChoice(delta))
        return [*choices, ChunkChoice(Delta(), answer.finish or "stop")]

    def _delta(self, content: str | None) -> Delta:
        role, self._role = self._role, None
        return Delta(role, content)

    def _logprobs(self, source: Text | Answer) -> Logprobs | None:
        return Logprobs(token_logprobs(source)) if self.logprobs and source.logprobs else None


class TextView(CompletionView):
    whole_object = chunk_object = "text_completion"

    def choice(self, answer: Answer) -> TextChoice:
        return TextChoice(answer.text + pictures(answer), answer.finish or "stop")

    def piece(self, text: Text) -> bytes:
        return self.chunk([TextChoice(text.text)])

    def last_choices(self, answer: Answer) -> list[TextChoice]:
        return [TextChoice(pictures(answer), answer.finish or "stop")]


def _usage(outcome: Outcome) -> Usage:
    attempt = delivered(outcome)
    total = attempt.input_tokens + attempt.output_tokens
    return Usage(attempt.input_tokens, attempt.output_tokens, total)
