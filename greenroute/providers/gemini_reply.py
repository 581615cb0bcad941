"""Gemini's streamed responses as chunks."""

import secrets
from collections.abc import Iterable

from google.genai import types

from greenroute.chat import Finish, Image, Sampling, ToolCall
from greenroute.errors import BackendError, Fault
from greenroute.providers.cutoff import Cutoff
from greenroute.providers.gemini_request import MAX_STOP_SEQUENCES
from greenroute.providers.protocol import Chunk, End, Text

# Any other reason is a failure.
_FINISHES: dict[str, Finish] = {
    "STOP": "stop",
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
    "SAFETY": "content_filter",
    "RECITATION": "content_filter",
    "BLOCKLIST": "content_filter",
    "PROHIBITED_CONTENT": "content_filter",
    "SPII": "content_filter",
    "IMAGE_SAFETY": "content_filter",
    "IMAGE_PROHIBITED_CONTENT": "content_filter",
    "IMAGE_RECITATION": "content_filter",
}


class Reply:
    def __init__(self, sampling: Sampling, model: str) -> None:
        self._cutoff = Cutoff(sampling.stop[MAX_STOP_SEQUENCES:], sampling.max_tokens)
        self._model = model
        self._reason: str | None = None
        self._usage = types.GenerateContentResponseUsageMetadata()
        self._called = False

    @property
    def is_cut(self) -> bool:
        return self._cutoff.finish is not None

    def feed(self, responses: Iterable[types.GenerateContentResponse]) -> list[Chunk]:
        text = ""
        others: list[Chunk] = []
        for response in responses:
            parts = self._parts(response)
            if piece := "".join(part.text or "" for part in parts):
                usage = response.usage_metadata
                text += self._cutoff.feed(piece, usage.candidates_token_count if usage else None)
            if self.is_cut:
                break
            for part in parts:
                if call := part.function_call:
                    id = f"call_cloud_{secrets.token_hex(8)}"
                    others += [
                        ToolCall(id, call.name or "", call.args or {}, part.thought_signature)
                    ]
                    self._called = True
                elif (blob := part.inline_data) and blob.data:
                    others += [Image(blob.mime_type or "image/png", blob.data)]
        return [Text(text), *others] if text else others

    def close(self) -> list[Chunk]:
        finish = self._cutoff.finish or _FINISHES.get(self._reason or "")
        if finish is None:
            # A stream that ends early but cleanly raises nothing in the SDK.
            why = f" ({self._reason})" if self._reason else ""
            raise BackendError(Fault.BROKEN, f"Gemini stopped in mid-answer{why}.")
        usage = self._usage
        written = round(self._cutoff.tokens) if self.is_cut else usage.candidates_token_count or 0
        end = End(
            "tool_calls" if self._called else finish,
            self._model,
            usage.prompt_token_count or 0,
            written + (usage.thoughts_token_count or 0),
        )
        return [Text(self._cutoff.held), end] if self._cutoff.held else [end]

    def _parts(self, response: types.GenerateContentResponse) -> list[types.Part]:
        """Note what the response says about the whole answer, and give its parts but thoughts."""
        # Counts are cumulative, and even the prompt's can change on the way.
        self._usage = response.usage_metadata or self._usage
        self._model = response.model_version or self._model
        if response.prompt_feedback and response.prompt_feedback.block_reason:
            self._reason = "SAFETY"
        if not response.candidates:
            return []
        candidate = response.candidates[0]
        if candidate.finish_reason:
            self._reason = candidate.finish_reason.value
        parts = candidate.content.parts if candidate.content else None
        return [part for part in parts or () if not part.thought]
