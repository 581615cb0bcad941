"""The stream of events that one request yields. Every interface is a view of it.

    Decided, then for each attempt: Started, any Text, and Discarded unless it stands; then Done.

`Waiting` may come anywhere. A request that nothing can answer raises `NoAnswer` instead of
reaching `Done`, after it has been logged.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from greenroute.chat import Answer, Side
from greenroute.footprint.accounting import Footprint
from greenroute.providers.protocol import Text
from greenroute.quality.types import AnswerCheck
from greenroute.routing.types import Decision, Signals


class Caller(Struct, frozen=True):
    """Who is asking, and what they can do with the stream."""

    # "openai", "responses", "ollama", "web", "cli" or "bench".
    interface: str
    # True where shown text can be taken back, or only `Done` is read. Otherwise a local draft is
    # held until it has been checked.
    can_retract: bool = True
    conversation_id: str | None = None
    # The history holds local-only turns that the user has not agreed to send out.
    private_history: bool = False
    # False for trial runs, which are not the user's traffic and stay out of the ledger.
    logged: bool = True


class Ending(StrEnum):
    DELIVERED = "delivered"
    DOUBTED = "doubted"  # failed the answer check and was replaced
    FAILED = "failed"
    CANCELLED = "cancelled"


class Attempt(Struct, frozen=True):
    side: Side
    model: str
    ending: Ending
    seconds: float
    spent: Footprint
    # Whether the watts behind `spent` were measured or estimated.
    measured: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    error: str | None = None


class Outcome(Struct, frozen=True):
    """All that happened to one request: what the last event carries and what the log keeps."""

    id: str
    created_at: datetime
    caller: Caller
    signals: Signals
    decision: Decision
    # Each scorer's complexity and its route before any override, by the scorer's name.
    scorers: dict[str, tuple[float, Side]]
    # The model that the decision was made for.
    local_model: str
    # None, with an empty answer, when the request failed or its client left before any text.
    served_by: Side | None
    model: str
    answer: Answer
    # The local answer that was replaced, if one was.
    draft: str | None
    answer_check: AnswerCheck | None
    attempts: tuple[Attempt, ...]
    notice: str | None
    error: str | None
    seconds: float
    spent: Footprint
    baseline: Footprint

    @property
    def saved(self) -> Footprint:
        return self.baseline - self.spent

    @property
    def retried(self) -> bool:
        """A local attempt was thrown away and the cloud answered."""
        return self.served_by is Side.CLOUD and self.attempts[0].side is Side.LOCAL

    def report(self) -> dict[str, Any]:
        """The `greenroute` field of a completion, ready for `msgspec.json.encode`."""
        return structs.asdict(self.decision) | {
            "id": self.id,
            "served_by": self.served_by,
            "model": self.model,
            "notice": self.notice,
            "answer_check": self.answer_check,
            "attempts": self.attempts,
            "seconds": self.seconds,
            "spent": self.spent,
            "baseline": self.baseline,
            "saved": self.saved,
        }


class Decided(Struct, frozen=True):
    id: str
    decision: Decision


class Started(Struct, frozen=True):
    """The text that follows comes from this model."""

    side: Side
    model: str


class Discarded(Struct, frozen=True):
    """The text since the last `Started` is void.

    A caller that can't retract sees this only if a back end broke after its text had been sent,
    and should mark the break.
    """

    reason: str


class Waiting(Struct, frozen=True):
    """Nothing to show for a while: a chance to keep the connection alive."""


class Done(Struct, frozen=True):
    """Tool calls and images arrive only here, in `outcome.answer`."""

    outcome: Outcome


Event = Decided | Started | Text | Discarded | Waiting | Done
