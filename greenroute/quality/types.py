"""What the answer check says."""

from msgspec import Struct

from greenroute.routing.types import Part


class AnswerCheck(Struct, frozen=True):
    passed: bool
    # One sentence each, and never empty: a pass says why too.
    reasons: tuple[str, ...]
    # The ids of the hard rules that fired.
    rules: tuple[str, ...] = ()
    # The estimated chance that the answer is weak, against `threshold`; 1 when a hard rule fired.
    # None when there were no log-probabilities to weigh.
    doubt: float | None = None
    threshold: float | None = None
    # In log-odds; they add up to the doubt's.
    parts: tuple[Part, ...] = ()
    # False under other sampling or constrained JSON: no threshold may be fitted to such a doubt.
    greedy: bool = True
