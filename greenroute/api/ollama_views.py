"""An answer as Ollama's chat or generate would give it."""

from abc import abstractmethod
from datetime import UTC, datetime

from msgspec import UNSET, UnsetType

from greenroute.api.errors import OllamaError
from greenroute.api.ollama_types import OllamaFunction, OllamaMessage, OllamaReply, OllamaToolCall
from greenroute.api.reply import TokenLogprob, View, delivered, pictures, token_logprobs
from greenroute.api.streaming import NDJSON
from greenroute.api.wire import encode
from greenroute.chat import Answer, ToolCall
from greenroute.errors import GreenRouteError
from greenroute.pipeline.events import Outcome
from greenroute.providers.protocol import Text


def timestamp() -> str:
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


class OllamaView(View):
    interface = "ollama"
    media_type = NDJSON

    @abstractmethod
    def reply(self, text: str, calls: tuple[ToolCall, ...] = ()) -> OllamaReply: ...

    def whole(self, outcome: Outcome) -> OllamaReply:
        answer = outcome.answer
        reply = self.reply(answer.text + pictures(answer), answer.tool_calls)
        reply.logprobs = self._logprobs(answer)
        return _finished(reply, outcome)

    def piece(self, text: Text) -> bytes:
        reply = self.reply(text.text)
        reply.logprobs = self._logprobs(text)
        return _line(reply)

    def ending(self, outcome: Outcome) -> bytes:
        answer = outcome.answer
        # As in Ollama, the last line is empty: many apps read only its counts.
        last = _line(_finished(self.reply(""), outcome))
        if answer.images or answer.tool_calls:
            return _line(self.reply(pictures(answer), answer.tool_calls)) + last
        return last

    def failure(self, error: GreenRouteError) -> bytes:
        return _line(OllamaError(str(error)))

    def keep_alive(self) -> bytes:
        # The protocol has no comments, and its Python client fails on a blank line.
        return _line(self.reply(""))

    def loaded(self, model: str) -> OllamaReply:
        self.model = model
        reply = self.reply("")
        reply.done, reply.done_reason = True, "load"
        return reply

    def _logprobs(self, source: Text | Answer) -> list[TokenLogprob] | UnsetType:
        return token_logprobs(source) if self.logprobs and source.logprobs else UNSET


class OllamaChatView(OllamaView):
    def reply(self, text: str, calls: tuple[ToolCall, ...] = ()) -> OllamaReply:
        wire = [
            OllamaToolCall(OllamaFunction(call.name, call.arguments, index), call.id)
            for index, call in enumerate(calls)
        ]
        message = OllamaMessage("assistant", text, tool_calls=wire or None)
        return OllamaReply(self.model, timestamp(), message=message)


class OllamaGenerateView(OllamaView):
    def reply(self, text: str, calls: tuple[ToolCall, ...] = ()) -> OllamaReply:
        return OllamaReply(self.model, timestamp(), response=text)


def _finished(reply: OllamaReply, outcome: Outcome) -> OllamaReply:
    attempt = delivered(outcome)
    finish = outcome.answer.finish
    reply.done = True
    reply.done_reason = "stop" if finish in (None, "tool_calls") else str(finish)
    reply.total_duration = int(outcome.seconds * 1e9)
    reply.prompt_eval_count = attempt.input_tokens
    reply.eval_count = attempt.output_tokens
    # The cloud doesn't say how its time was split, so all of it counts as generation.
    reply.load_duration = reply.prompt_eval_duration = 0
    reply.eval_duration = max(int(attempt.seconds * 1e9), 1)
    reply.greenroute = outcome.report()
    return reply


def _line(content: object) -> bytes:
    return encode(content) + b"\n"
