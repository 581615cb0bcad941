"""How verdicts move one task's limit: a pure function of the verdicts, in order, and the date.

The limit predicts how likely a local answer is to be acceptable: very likely well under it, and
unlikely well over it. A verdict moves it by how much it surprises that prediction, in steps that
shrink as the count of verdicts grows. docs/tuning.md has the reasoning and the simulations.
"""

import math
from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from greenroute.routing.limits import LOG_ODDS_PER_UNIT

# Only this many of the newest verdicts are replayed. Older ones have no weight left to speak of.
WINDOW = 400
HALF_LIFE_DAYS = 30
# This many thumbs-down in a row close a task, whatever came before.
CLOSING_RUN = 8

# The target is for the typical local prompt. It lies about this far under the limit at first, and
# then as far as the last twenty or so did. The cap stops easy prompts vouching for hard ones.
_FIRST_MARGIN, _WIDEST_MARGIN, _MARGIN_MEMORY = 0.1, 0.16, 20
# The shipped limit counts as this many verdicts.
_SHIPPED_WEIGHT = 8
# Steps stop shrinking at this count, so learning never freezes.
_SETTLED_COUNT = 40
# The share of acceptable answers that get a thumbs-down anyway. It is generous, because people
# also vote down more readily than up.
_UNFAIR_DOWNS = 0.15
# The weight of a thumb on a prompt that was too hard to be kept local in the first place.
_HARD_THUMB = 1 / 3
# A full run takes the limit this far under its easiest prompt.
_RUN_REACH = 0.25
# A shorter run can't go on once it has sent its own prompts to the cloud. From this length, it
# then takes the limit this far under them, so that other easy prompts follow.
_CUT_SHORT_RUN, _CUT_SHORT_REACH = 3, 0.1
# A longer silence ends a run, or one vote would close again a task that time had reopened.
_RUN_GAP_DAYS = 7
# Trying locally is worth it while the answer check throws away up to this many drafts per keeper.
_DISCARDS_ALLOWED = 2


class Evidence(Struct, frozen=True):
    """One verdict on one local answer, as a limit needs it."""

    day: date
    complexity: float
    acceptable: bool
    # A person's thumb, rather than a score.
    thumb: bool = True
    # The answer check threw this answer away, so nobody received it.
    discarded: bool = False


class Standing(Struct, frozen=True):
    """Where the verdicts leave a limit."""

    limit: float
    # Thumbs-down in a row, up to now, on prompts that were within the limit.
    run: int
    # The limit at the end of each day that had verdicts, and today.
    history: dict[date, float]


def tune_limit(
    shipped: float, evidence: Sequence[Evidence], today: date, target: float
) -> Standing:
    """Replay one task's verdicts, oldest first, from its shipped limit."""
    tally = _Tally(shipped, target)
    history: dict[date, float] = {}
    for verdict in evidence[-WINDOW:]:
        tally.fade_until(verdict.day)
        tally.add(verdict)
        history[verdict.day] = tally.rounded_limit()
    tally.fade_until(today)
    history[today] = tally.rounded_limit()
    return Standing(history[today], tally.run, history)


class _Tally:
    def __init__(self, shipped: float, target: float) -> None:
        self._shipped = self._limit = shipped
        self._target_log_odds = math.log(target / (1 - target))
        self._typical_margin = _FIRST_MARGIN
        self._day = date.min
        self._good = self._bad = self._delivered = self._discarded = 0.0
        self.run = 0
        self._limit_before_run = shipped
        self._easiest_in_run = 1.0

    def rounded_limit(self) -> float:
        return round(self._limit, 3)

    def fade_until(self, day: date) -> None:
        """A closed task earns no verdicts, so time alone has to bring it back."""
        if day <= self._day:
            return
        days = (day - self._day).days
        if days > _RUN_GAP_DAYS:
            self.run = 0
        kept = 0.5 ** (days / HALF_LIFE_DAYS)
        self._day = day
        self._limit = self._shipped + (self._limit - self._shipped) * kept
        self._good *= kept
        self._bad *= kept
        self._delivered *= kept
        self._discarded *= kept

    def add(self, verdict: Evidence) -> None:
        if verdict.discarded:
            self._discarded += 1
            # The target is about answers that people receive. Catching a weak draft is the check
            # doing its job, until so many are caught that trying at all is a waste.
            if self._discarded <= _DISCARDS_ALLOWED * (self._delivered + 1):
                return
        else:
            self._delivered += 1

        margin = self._limit - verdict.complexity
        easier = margin - min(self._typical_margin, _WIDEST_MARGIN)
        expected = 1 / (1 + math.exp(-self._target_log_odds - LOG_ODDS_PER_UNIT * easier))
        if margin >= 0:
            self._typical_margin += (margin - self._typical_margin) / _MARGIN_MEMORY
        count = min(self._good + self._bad, _SETTLED_COUNT)
        # Newton's step for a logistic curve, whose variance is about 0.2 near the target.
        step = 1 / (LOG_ODDS_PER_UNIT * 0.2 * (_SHIPPED_WEIGHT + count))
        if verdict.thumb and verdict.complexity > max(self._limit, self._shipped):
            step *= _HARD_THUMB
        if verdict.acceptable:
            self._limit = min(self._limit + step * (1 - expected), 1.0)
            self._good += 1
            self.run = 0
        elif verdict.thumb:
            self._thumbs_down(verdict.complexity, expected, step)
            self._bad += 1
        else:
            self._limit = max(self._limit - step * expected, 0.0)
            self._bad += 1

    def _thumbs_down(self, complexity: float, expected: float, step: float) -> None:
        deserved = (1 - expected) / (1 - expected + expected * _UNFAIR_DOWNS)
        drop = step * expected * deserved
        lone = self._bad < 0.5
        if self.run == 0:
            self._limit_before_run, self._easiest_in_run = self._limit, 1.0
        if complexity <= self._limit_before_run:
            self.run += 1
            self._easiest_in_run = min(self._easiest_in_run, complexity)
            # Short runs happen by chance, so this is negligible until the run is nearly full.
            certainty = min(self.run / CLOSING_RUN, 1) ** 8
            room = self._limit - self._easiest_in_run
            drop = max(drop, certainty * (room + _RUN_REACH))
            if self.run >= _CUT_SHORT_RUN and drop > room:
                drop = max(drop, room + _CUT_SHORT_REACH)
            # Something has changed, so what comes next should count as it would on a fresh task.
            self._good *= 1 - certainty
            self._bad *= 1 - certainty
        if lone and complexity <= self._limit:
            # A lone complaint never sends even its own prompt away.
            drop = min(drop, (self._limit - complexity) / 2)
        self._limit = max(self._limit - drop, 0.0)
