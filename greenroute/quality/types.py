"""What the answer check says."""

from msgspec import Struct

from greenroute.routing.types import Part


class AnswerCheck(Struct, frozen=True):
    passed: bool
    # One sentence each, and never empty: a pass says why too.
    reasons: tuple[str, ...]
    # The ids of the hard rules that fired.
    rules: tuple[str, ...] = ()
    # 0 to 1, against `threshold`. None when there were no log-probabilities to weigh.
    doubt: float | None = None
    threshold: float | None = None
    parts: tuple[Part, ...] = ()
