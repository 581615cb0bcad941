"""The figures of one benchmark run."""

import math
import statistics
from collections.abc import Iterable, Sequence

from msgspec import Struct

from greenroute.benchmark.trials import Trial
from greenroute.chat import Side
from greenroute.footprint.accounting import CLOUD_CALL, NOTHING, Footprint, break_even_watts
from greenroute.routing.types import Task


class Quality(Struct, frozen=True):
    """Of the local model's answers to some prompts, whether or not they were delivered."""

    prompts: int
    scored: int
    acceptable_share: float | None
    mean_score: float | None


class Miss(Struct, frozen=True):
    id: str
    prompt: str
    label: Side
    reason: str
    score: int | None


class Labels(Struct, frozen=True):
    labelled: int
    agreement: float | None
    local_labels_kept: float | None
    # The two directions of a miss: a weak answer risked, and a saving passed up.
    kept_but_labelled_cloud: int
    sent_but_labelled_local: int
    # How often the task type read from the prompt is the labelled one.
    task_agreement: float | None
    misses: list[Miss]


class TaskResult(Struct, frozen=True):
    prompts: int
    retried: int
    kept: Quality
    sent_away: Quality


class Saving(Struct, frozen=True):
    saved: Footprint
    # Each part of `saved`, as a share of sending everything to the cloud.
    share: Footprint
    break_even_watts: float | None


class Spread(Struct, frozen=True):
    count: int
    median: float
    p90: float


class Summary(Struct, frozen=True):
    model: str
    prompts: int
    local_share: float
    retried_share: float
    kept: Quality
    sent_away: Quality
    labels: Labels
    tasks: dict[Task, TaskResult]
    # None when some local attempt has no recorded time.
    with_retries: Saving | None
    without_retries: Saving | None
    latency: dict[str, Spread]
    # Over the whole of the model's work, reading the prompt included.
    tokens_per_second: float | None
    notes: list[str]


def summarise(trials: Sequence[Trial], model: str, notes: Iterable[str] = ()) -> Summary:
    whole = _task_result(trials)
    tried = [trial for trial in trials if trial.handling.tried]
    timed = all(trial.seconds is not None for trial in tried)
    seconds = sum(trial.handling.local_seconds for trial in tried)
    spent = sum((trial.handling.local_spent for trial in tried), NOTHING)
    by_task: dict[Task, list[Trial]] = {task: [] for task in Task}
    for trial in trials:
        by_task[trial.task or trial.handling.task].append(trial)
    counted = [(len(t.tokens), t.seconds) for t in trials if t.tokens and t.seconds]
    return Summary(
        model=model,
        prompts=len(trials),
        local_share=whole.kept.prompts / len(trials),
        retried_share=whole.retried / len(trials),
        kept=whole.kept,
        sent_away=whole.sent_away,
        labels=_labels(trials),
        tasks={task: _task_result(some) for task, some in by_task.items() if some},
        with_retries=saving(len(trials), whole.kept.prompts, seconds, spent) if timed else None,
        without_retries=saving(len(trials), len(tried), seconds, spent) if timed else None,
        latency=_latencies(trials),
        tokens_per_second=sum(n for n, _ in counted) / sum(s for _, s in counted)
        if counted
        else None,
        notes=list(notes),
    )


def saving(prompts: int, kept: int, local_seconds: float, local_spent: Footprint) -> Saving:
    saved, baseline = CLOUD_CALL * kept - local_spent, CLOUD_CALL * prompts
    share = Footprint(
        saved.energy_wh / baseline.energy_wh,
        saved.water_ml / baseline.water_ml,
        saved.co2_g / baseline.co2_g,
    )
    return Saving(saved, share, break_even_watts(kept, local_seconds))


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return statistics.fmean(listed) if listed else None


def _quality(trials: Sequence[Trial]) -> Quality:
    scores = [trial.score for trial in trials if trial.score]
    acceptable = _mean(trial.acceptable for trial in trials if trial.score)
    return Quality(len(trials), len(scores), acceptable, _mean(scores))


def _task_result(trials: Sequence[Trial]) -> TaskResult:
    away = [trial for trial in trials if not trial.handling.kept]
    return TaskResult(
        prompts=len(trials),
        retried=sum(trial.handling.tried for trial in away),
        kept=_quality([trial for trial in trials if trial.handling.kept]),
        sent_away=_quality(away),
    )


def _labels(trials: Sequence[Trial]) -> Labels:
    labelled = sum(trial.label is not None for trial in trials)
    misses = [
        Miss(trial.id, trial.prompt, trial.label, trial.handling.reason, trial.score)
        for trial in trials
        if trial.label and trial.handling.kept != (trial.label is Side.LOCAL)
    ]
    return Labels(
        labelled=labelled,
        agreement=1 - len(misses) / labelled if labelled else None,
        local_labels_kept=_mean(t.handling.kept for t in trials if t.label is Side.LOCAL),
        kept_but_labelled_cloud=sum(miss.label is Side.CLOUD for miss in misses),
        sent_but_labelled_local=sum(miss.label is Side.LOCAL for miss in misses),
        task_agreement=_mean(t.task is t.handling.task for t in trials if t.task),
        misses=misses,
    )


def _latencies(trials: Sequence[Trial]) -> dict[str, Spread]:
    groups: dict[str, list[float]] = {"kept": [], "retried": [], "cloud": []}
    for handling in (trial.handling for trial in trials):
        if handling.latency is not None:
            name = "kept" if handling.kept else "retried" if handling.tried else "cloud"
            groups[name].append(handling.latency)
    groups["local_model_alone"] = [trial.seconds for trial in trials if trial.seconds is not None]
    return {
        name: Spread(len(times), statistics.median(times), _ninetieth(times))
        for name, times in groups.items()
        if times
    }


def _ninetieth(values: list[float]) -> float:
    return sorted(values)[math.ceil(0.9 * len(values)) - 1]
