"""What of a conversation goes to a model, and which of it may leave the device.

The page sends the history with each prompt. That way a chat works with nothing stored, and the
model reads the user's own words while the stored copy has its secrets masked.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from greenroute.chat import ChatRequest, Message, Sampling
from greenroute.errors import KeptPrivate

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
Mode = Literal["auto", "local", "cloud"]

# Local sampling is greedy, so a regenerated answer would otherwise be the same one.
_REGENERATE = Sampling(temperature=0.7)


class NeedsConsent(KeptPrivate):
    code = "needs_consent"


class PastTurn(Struct, frozen=True):
    prompt: str
    answer: str = ""
    local_only: bool = False
    # The user let the local-only turns before this one go to the cloud, and they went.
    shared: bool = False


class Question(Struct, frozen=True, kw_only=True):
    """A prompt in its conversation."""

    prompt: Annotated[str, Meta(min_length=1)]
    history: Annotated[tuple[PastTurn, ...], Meta(max_length=5000)] = ()
    mode: Mode = "auto"
    # The user's word on the local-only turns in the history.
    private_turns: Literal["keep", "omit", "send"] = "keep"
    regenerate: bool = False

    def _held_back(self) -> set[int]:
        """The positions of local-only turns that may not leave."""
        if self.private_turns == "send":
            return set()
        shared = max((i for i, turn in enumerate(self.history) if turn.shared), default=0)
        since = enumerate(self.history[shared:], shared)
        return {i for i, turn in since if turn.local_only and turn.answer}

    @property
    def private_history(self) -> bool:
        return self.private_turns == "keep" and bool(self._held_back())

    def request(self) -> ChatRequest:
        # Choosing the cloud overrides the privacy gate, but says nothing about earlier turns.
        if self.mode == "cloud" and self.private_history:
            raise NeedsConsent(
                "This conversation has turns that were kept on this device. "
                "Agree to send them, or leave them out."
            )
        omitted = self._held_back() if self.private_turns == "omit" else set()
        messages: list[Message] = []
        for position, turn in enumerate(self.history):
            if turn.answer and position not in omitted:
                messages += Message("user", turn.prompt), Message("assistant", turn.answer)
        messages.append(Message("user", self.prompt))
        sampling = _REGENERATE if self.regenerate else Sampling()
        return ChatRequest(tuple(messages), self.mode, sampling)
