"""What the store takes and gives back."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from greenroute.chat import ChatRequest, Message, Side
from greenroute.footprint.accounting import Footprint
from greenroute.pipeline.events import Outcome
from greenroute.routing.types import Signals, Task

Rating = Literal["up", "down"]


class Logged(Struct, frozen=True):
    """A request read back from the log, which keeps no images, tokens or log-probabilities."""

    outcome: Outcome
    # None when the text was never stored or has been deleted. The outcome then has none either.
    messages: tuple[Message, ...] | None

    @property
    def request(self) -> ChatRequest | None:
        return None if self.messages is None else ChatRequest(self.messages)

    @property
    def local_text(self) -> str | None:
        """What the local model wrote, whether it was delivered or replaced."""
        if self.messages is not None and self.outcome.served_by is Side.LOCAL:
            return self.outcome.answer.text
        return self.outcome.draft


class Source(StrEnum):
    THUMB = "thumb"
    JUDGE = "judge"
    IMPORT = "import"
    CALIBRATION = "calibration"


class Verdict(Struct, frozen=True, kw_only=True):
    """One opinion of one answer. It holds no text and outlives the request that it is about."""

    # The request's id. Calibration has no request and makes up a key for each model and prompt.
    key: str
    source: Source
    created_at: datetime
    model: str
    task: Task
    # None: withdrawn.
    acceptable: bool | None
    # 1 to 5, where the source gives one.
    score: int | None = None
    # Whose answer was rated.
    side: Side = Side.LOCAL
    background: bool = False
    # It is about a local draft that was replaced.
    discarded: bool = False
    # Each scorer's complexity and route, by the scorer's name.
    scorers: dict[str, tuple[float, Side]] = {}
    # What the answer check made of the local answer. Only a greedy one's doubt is kept.
    doubt: float | None = None
    broke_rule: bool = False
    # Read back only on request.
    signals: Signals | None = None

    @property
    def teaches(self) -> bool:
        """It is about a local answer to a request that a person made."""
        return self.side is Side.LOCAL and not self.background

    @classmethod
    def on(
        cls,
        outcome: Outcome,
        source: Source,
        acceptable: bool | None,
        created_at: datetime,
        score: int | None = None,
        side: Side = Side.LOCAL,
    ) -> "Verdict":
        """A verdict on what one side wrote for a logged request, delivered or not."""
        check = outcome.answer_check if side is Side.LOCAL else None
        models = (attempt.model for attempt in outcome.attempts if attempt.side is side)
        return cls(
            key=outcome.id,
            source=source,
            created_at=created_at,
            model=next(models, outcome.local_model),
            task=outcome.decision.task,
            acceptable=acceptable,
            score=score,
            side=side,
            background=outcome.signals.background,
            discarded=side is not outcome.served_by,
            scorers=outcome.scorers,
            doubt=check.doubt if check and check.greedy else None,
            broke_rule=bool(check and check.rules),
            signals=outcome.signals,
        )


class VerdictCounts(Struct, frozen=True):
    up: int
    down: int
    # From every source but thumbs.
    judged: int


def rating_of(acceptable: bool | None) -> Rating | None:
    return None if acceptable is None else "up" if acceptable else "down"


class Totals(Struct, frozen=True):
    """Sums over some requests. `requests` is `local` + `cloud` + `unanswered`."""

    requests: int
    local: int
    cloud: int
    # Of the cloud's answers, those that followed a local attempt.
    retried: int
    unanswered: int
    spent: Footprint
    baseline: Footprint
    saved: Footprint
    # The part of `spent` that local attempts cost, discarded ones included.
    local_spent: Footprint
    local_seconds: float
    # The part of `local_seconds` whose watts were measured and not estimated.
    measured_seconds: float
    break_even_watts: float | None
    # The length of the answers that each side delivered.
    local_tokens: int
    cloud_tokens: int


class Thumbs(Struct, frozen=True):
    up: int = 0
    down: int = 0


class Stats(Totals, frozen=True):
    """The ledger. Apps' own housekeeping calls are counted in `background` and nowhere else."""

    background: Totals
    thumbs: Thumbs


class Day(Totals, frozen=True):
    day: date
    thumbs: Thumbs


class Agreement(Struct, frozen=True):
    """The requests for which the two scorers chose this pair of routes."""

    rules: Side
    learned: Side
    requests: int
    # Verdicts on the local answers among them.
    acceptable: int
    weak: int


class Conversation(Struct, frozen=True):
    id: str
    title: str
    created_at: datetime
    updated_at: datetime
    # From a search: the text around the match.
    snippet: str | None = None


class Turn(Struct, frozen=True, kw_only=True):
    """One prompt of the web chat with its answer."""

    id: str
    prompt: str
    answer: str = ""
    # The local answer that was replaced, if one was.
    draft: str | None = None
    request_id: str | None = None
    # It may not leave the device as history without the user's consent.
    local_only: bool = False
    # Whatever else the page shows with the answer.
    details: Any = None
    # These two are set by the store.
    image_ids: tuple[str, ...] = ()
    rating: Rating | None = None
