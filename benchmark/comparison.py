"""Routing strategies side by side on the same verdicts, each scored on cases it never saw."""

import itertools
import random
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct, structs

from greenroute.benchmark.cases import Case
from greenroute.benchmark.peers import Peer
from greenroute.benchmark.replay import estimate
from greenroute.benchmark.strategies import FLAT, LEARNED, TUNED, WITH_CHECK, Pick, Routers
from greenroute.benchmark.summary import saving
from greenroute.chat import Side
from greenroute.errors import BadInput
from greenroute.routing.types import LocalModel, Task
from greenroute.settings import Settings
from greenroute.training.metrics import auroc, auroc_margin, out_of_fold, wilson

RANDOM, LENGTH, ORACLE = "Random", "Prompt length", "Oracle"
MIN_PROMPTS = 20
MIN_OF_EACH_KIND = 5
FOLDS = 5

# Below this share, a curve rests on too few answers to read.
_CURVE_SHARES = [percent / 100 for percent in range(5, 101)]
_FIRST_LESSON = 25
# Where the strategies are compared if the default one keeps nothing, or everything, local.
_FALLBACK_SHARE = 0.3

Scored = list[tuple[Case, Pick]]


class Estimate(Struct, frozen=True):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Line(Struct, frozen=True, kw_only=True):
    name: str
    # These four are at the strategy's own cut-off, and None for one that only ranks.
    local_share: float | None = None
    weak: Estimate | None = None
    discarded_share: float | None = None
    energy_saved: float | None = None
    # With its ranking cut at the comparison's common share.
    weak_at_share: Estimate
    auroc: Estimate | None
    # (local share, weak share)
    curve: list[tuple[float, float]]


class Disagreement(Struct, frozen=True):
    prompt: str | None
    task: Task
    rules: Side
    learned: Side
    weak: bool


class Lesson(Struct, frozen=True):
    """A point of the learning curve: each strategy's AUROC after this many verdicts."""

    verdicts: int
    auroc: dict[str, float]


class Comparison(Struct, frozen=True):
    model: str
    verdicts: int
    weak_share: float
    # The strategy that serves by default, and the share that all are compared at: its own.
    default: str
    share: float
    lines: list[Line]
    disagreements: list[Disagreement]
    learning: list[Lesson]
    notes: list[str]


def compare_strategies(
    cases: Sequence[Case],
    model: LocalModel,
    settings: Settings,
    *,
    peers: Sequence[Peer] = (),
    extra: Sequence[Case] = (),
    seed: int = 0,
) -> Comparison:
    """`extra` cases are only ever fitted to."""
    _require_enough(cases)
    keys = {case.key for case in cases}
    extra = [case for case in extra if case.key not in keys]

    def cross_validated(most: int | None) -> dict[str, Scored]:
        def fit(training: list[Case]) -> Routers:
            training += extra
            random.Random(seed).shuffle(training)
            return Routers(training[:most], model, settings)

        picks = out_of_fold(cases, fit, Routers.picks, FOLDS, seed)
        names = [name for name in picks[0] if all(name in each for each in picks)]
        return {name: [(c, p[name]) for c, p in zip(cases, picks, strict=True)] for name in names}

    own = cross_validated(None)
    default = TUNED + WITH_CHECK if TUNED + WITH_CHECK in own else TUNED
    kept = sum(pick.kept for _, pick in own[default])
    share = kept / len(cases) if 0 < kept < len(cases) else _FALLBACK_SHARE
    routers = own | {peer.name: s for peer in peers if (s := _peer_picks(peer, cases))}
    available = len(cases) * (FOLDS - 1) // FOLDS + len(extra)
    return Comparison(
        model=model.name,
        verdicts=len(cases),
        weak_share=sum(case.weak for case in cases) / len(cases),
        default=default,
        share=share,
        lines=[_line(name, scored, share, settings) for name, scored in routers.items()]
        + [_line(name, scored, share) for name, scored in _yardsticks(cases).items()],
        disagreements=_disagreements(own[TUNED], own[LEARNED]),
        learning=[_lesson(size, cross_validated(size)) for size in _sizes(available)]
        + [_lesson(available, own)],
        notes=list(_notes(cases, extra, peers)),
    )


def weak_among_safest(ranked: Iterable[tuple[float, bool]]) -> Callable[[float], float]:
    """From (risk, weak) pairs: the weak share among any safest share of them.

    A cut through tied risks takes them in proportion, as a random order does on average.
    """
    counts, weak = [0], [0]
    for _, group in itertools.groupby(sorted(ranked), lambda pair: pair[0]):
        flags = [flag for _, flag in group]
        counts.append(counts[-1] + len(flags))
        weak.append(weak[-1] + sum(flags))

    def at(share: float) -> float:
        taken = share * counts[-1]
        end = bisect_left(counts, taken)
        rate = (weak[end] - weak[end - 1]) / (counts[end] - counts[end - 1])
        return (weak[end - 1] + rate * (taken - counts[end - 1])) / taken

    return at


def _require_enough(cases: Sequence[Case]) -> None:
    prompts, weak = len({case.key for case in cases}), sum(case.weak for case in cases)
    if prompts < MIN_PROMPTS or min(weak, len(cases) - weak) < MIN_OF_EACH_KIND:
        raise BadInput(
            f"Comparing needs scored answers to {MIN_PROMPTS} prompts, with {MIN_OF_EACH_KIND} "
            f"weak and {MIN_OF_EACH_KIND} acceptable; there are {prompts}, with {weak} and "
            f"{len(cases) - weak}. `greenroute bench` scores a file's prompts, and thumbs or "
            "`greenroute judge` score the log."
        )


def _peer_picks(peer: Peer, cases: Sequence[Case]) -> Scored:
    judged = [(case, *peer.judge(case.prompt)) for case in cases if case.prompt is not None]
    return [(case, Pick(risk, local, local)) for case, risk, local in judged]


def _yardsticks(cases: Sequence[Case]) -> dict[str, Scored]:
    return {
        RANDOM: [(case, Pick(0)) for case in cases],
        LENGTH: [(case, Pick(case.example.signals.input_tokens)) for case in cases],
        ORACLE: [(case, Pick(case.weak)) for case in cases],
    }


def _share(hits: float, total: float) -> Estimate:
    return Estimate(hits / total, *wilson(hits, total))


def _auroc(scored: Scored) -> Estimate | None:
    weak = [case.weak for case, _ in scored]
    area = auroc([pick.risk for _, pick in scored], weak)
    if area is None:
        return None
    margin = auroc_margin(area, sum(weak), len(weak) - sum(weak))
    return Estimate(area, max(area - margin, 0.0), min(area + margin, 1.0))


def _line(name: str, scored: Scored, share: float, settings: Settings | None = None) -> Line:
    """Without settings, the line of a strategy that has no cut-off of its own."""
    count = len(scored)
    weak_at = weak_among_safest((pick.risk, case.weak) for case, pick in scored)
    line = Line(
        name=name,
        weak_at_share=_share(weak_at(share) * share * count, share * count),
        auroc=_auroc(scored),
        curve=[(point, round(weak_at(point), 4)) for point in _CURVE_SHARES],
    )
    if settings is None:
        return line
    kept = [case.weak for case, pick in scored if pick.kept]
    times = [case.seconds for case, pick in scored if pick.tried]
    seconds = sum(filter(None, times))
    saved = saving(count, len(kept), seconds, estimate(seconds, settings))
    return structs.replace(
        line,
        local_share=len(kept) / count,
        weak=_share(sum(kept), len(kept)) if kept else None,
        discarded_share=(len(times) - len(kept)) / count,
        energy_saved=None if None in times else saved.share.energy_wh,
    )


def _disagreements(rules: Scored, learned: Scored) -> list[Disagreement]:
    """The widest gaps first."""
    pairs = [
        (case, one, other)
        for (case, one), (_, other) in zip(rules, learned, strict=True)
        if one.kept != other.kept
    ]
    pairs.sort(key=lambda pair: -abs(pair[1].risk - pair[2].risk))
    side = {True: Side.LOCAL, False: Side.CLOUD}
    return [
        Disagreement(
            case.prompt, case.example.signals.task, side[one.kept], side[other.kept], case.weak
        )
        for case, one, other in pairs
    ]


def _sizes(available: int) -> Iterator[int]:
    doublings = (_FIRST_LESSON * 2**power for power in itertools.count())
    return itertools.takewhile(lambda size: size < 0.8 * available, doublings)


def _lesson(verdicts: int, strategies: dict[str, Scored]) -> Lesson:
    areas = {name: _auroc(s) for name, s in strategies.items() if name != FLAT + WITH_CHECK}
    return Lesson(verdicts, {name: area.value for name, area in areas.items() if area})


def _notes(cases: Sequence[Case], extra: Sequence[Case], peers: Sequence[Peer]) -> Iterator[str]:
    also = f", each fit also taking {len(extra):,} other answers" if extra else ""
    yield f"Limits, scorer and answer check are cross-validated in {FOLDS} folds{also}."
    if cases[0].logged:
        yield (
            "The log has verdicts only on prompts that were tried locally, and people vote down "
            "more than up, so read the order of the strategies and not their level."
        )
    elif not all(case.checkable for case in cases):
        yield "Some rows have no `answer`, so the answer check is left out."
    elif not any(case.row and case.row.logprobs for case in cases):
        yield "The answers have no log-probabilities, so the check uses its hard rules alone."
    if not peers:
        yield "LiteLLM and Wayfinder are compared too once the `peers` extra is installed."
        return
    yield f"Peers, at their defaults: {', '.join(f'{p.name} {p.release}' for p in peers)}."
    if textless := sum(case.prompt is None for case in cases):
        yield f"The peers are not scored on the {textless:,} prompts whose text is not stored."
