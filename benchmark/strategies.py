"""GreenRoute's own ways of routing, fitted on some cases and applied to others.

Deciding and checking are done by the functions that serve requests, and fitting by those that make
the shipped numbers. No shipped fit is used, since it may have seen the cases.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct, structs

from greenroute.benchmark.cases import Case
from greenroute.chat import Side
from greenroute.errors import BadInput
from greenroute.quality.check import check_answer
from greenroute.quality.profile import CheckProfile, shipped_profile
from greenroute.quality.thresholds import fit_thresholds
from greenroute.routing.decide import decide
from greenroute.routing.limits import baseline_limit, shipped_limits
from greenroute.routing.scorers import RULES, Scorer
from greenroute.routing.types import Device, LocalModel, Task
from greenroute.settings import Settings
from greenroute.training import check_fit
from greenroute.training.scorer_fit import fit_example_limits, fit_examples

FLAT, TUNED, LEARNED = "One flat limit", "Tuned limits", "Learned scorer"
WITH_CHECK = " + answer check"

_JUST_OVER = 1e-6
# Margins lie within -1..1, so adding this ranks a prompt after every one that was tried.
_NOT_TRIED = 3.0


class Pick(Struct, frozen=True):
    """What a strategy does with one case."""

    # Orders the cases from the first that it would keep local to the last.
    risk: float
    tried: bool = False
    kept: bool = False


class Routers:
    """Where the cases are too few to fit something, it stays as it is before any fitting."""

    def __init__(self, cases: Sequence[Case], model: LocalModel, settings: Settings) -> None:
        self._model = model
        self._settings = settings
        size = model.params_b
        flat = RULES, dict.fromkeys(Task, baseline_limit(size))
        self._routers: dict[str, tuple[Scorer, Mapping[Task, float]]] = dict.fromkeys(
            (FLAT, TUNED, LEARNED), flat
        )
        examples = [case.example for case in cases]
        with suppress(BadInput):
            self._routers[TUNED] = RULES, fit_example_limits(examples, size)
            # The fitted scorer cancels these limits out, so they only set its scale.
            self._routers[LEARNED] = fit_examples(examples, size), shipped_limits(size)
        self._profile = self._fit_profile(cases)

    def picks(self, case: Case) -> dict[str, Pick]:
        picks = {name: self._decide(case, *router) for name, router in self._routers.items()}
        if case.checkable:
            excess = self._excess_doubt(case)
            picks |= {name + WITH_CHECK: _checked(pick, excess) for name, pick in picks.items()}
        return picks

    def _decide(self, case: Case, scorer: Scorer, limits: Mapping[Task, float]) -> Pick:
        signals, most_tokens = case.example.signals, self._settings.max_input_tokens
        decision = decide(signals, self._model, Device(), limits, scorer, most_tokens)
        margin = round(decision.complexity - decision.limit, 6)
        if decision.route is Side.LOCAL:
            return Pick(margin, tried=True, kept=True)
        # Another check may have sent away a prompt that is under its limit.
        return Pick(max(margin, _JUST_OVER))

    def _fit_profile(self, cases: Sequence[Case]) -> CheckProfile | None:
        target = self._settings.quality_target
        if any(case.row for case in cases):
            examples = [case.check_example for case in cases if case.check_example]
            try:
                return check_fit.fit_examples(examples, target)
            except BadInput:
                return None
        evidence = [
            (case.logged.task, case.logged.doubt, not case.weak)
            for case in cases
            if case.logged and case.logged.doubt is not None
        ]
        return fit_thresholds(evidence, shipped_profile(self._model), target)

    def _excess_doubt(self, case: Case) -> float | None:
        """Above 0 where the answer fails. None where it passes with no doubt to rank it by."""
        signals = case.example.signals
        profile = self._profile or shipped_profile(self._model)
        if case.row:
            answer = case.row.local_answer
            if self._profile is None:  # which leaves the hard rules alone to judge
                answer = structs.replace(answer, logprobs=())
            check = check_answer(case.row.request, signals, answer, profile)
            broke_rule, doubt = bool(check.rules), check.doubt
        else:
            assert case.logged, "a case comes from a row or from the log"
            broke_rule, doubt = case.logged.broke_rule, case.logged.doubt
        if broke_rule:
            return 1.0
        return None if doubt is None else doubt - profile.thresholds[signals.task]


def _checked(pick: Pick, excess: float | None) -> Pick:
    if not pick.tried:
        return Pick(_NOT_TRIED + pick.risk)
    return pick if excess is None else Pick(excess, tried=True, kept=excess <= 0)
