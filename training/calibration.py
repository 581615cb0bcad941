"""Gather verdicts on the user's own model by running prompts through it."""

import asyncio
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import islice, zip_longest

from msgspec import Struct, structs

from greenroute.chat import ChatRequest, Side
from greenroute.errors import NoAnswer
from greenroute.pipeline.events import Caller
from greenroute.routing.signals import read_signals
from greenroute.routing.types import LocalModel, Task
from greenroute.service import Service
from greenroute.store import Store
from greenroute.store.records import Source
from greenroute.training.datasets import Row
from greenroute.training.judge import Judge, JudgeStopped, NotScored
from greenroute.training.judging import OnProgress, Scored, may_be_judged, scored_verdict
from greenroute.training.known import score_known

_FAILURES_IN_A_ROW = 3


class Trial(Struct, frozen=True):
    """One prompt to run, and what its answer is scored against."""

    key: str
    request: ChatRequest
    reference: str | None
    # Set where there is a known answer, which needs no judge.
    known: Row | None = None


def choose_trials(
    rows: Iterable[Row], tasks: Collection[Task], *, judged: bool, sample: int | None
) -> list[Trial]:
    """The rows that can be scored, taking the tasks in turn so that a sample covers them all."""
    by_task: dict[Task, list[Trial]] = {}
    # In the order of their hashes: the same every time, and unrelated to how hard they are.
    for key, row in sorted({row.key: row for row in rows}.items()):
        known = None if score_known(row, "") is None else row
        if (known or judged) and (task := read_signals(row.request).task) in tasks:
            by_task.setdefault(task, []).append(Trial(key, row.request, row.reference, known))
    rounds = zip_longest(*by_task.values())
    return [trial for trials in rounds for trial in trials if trial][:sample]


def logged_trials(store: Store, tasks: Collection[Task], most: int) -> list[Trial]:
    """The newest requests that went straight to the cloud, whose answers are the references."""
    trials = (
        Trial(outcome.id, logged.request, outcome.answer.text)
        for logged in store.requests.read(
            served_by=Side.CLOUD, tried_local=False, with_text=True, newest_first=True
        )
        if logged.request
        and (outcome := logged.outcome).decision.task in tasks
        and may_be_judged(outcome)
    )
    return list(islice(trials, most))


class Calibration:
    """Each verdict is stored as it comes, so a run that ends early can be picked up."""

    def __init__(self, service: Service, model: LocalModel, judge: Judge | None) -> None:
        self._service = service
        self._store = service.store
        self._model = model
        self._judge = judge
        self._unfinished_key = f"calibrating {model.name}"

    async def run(self, trials: list[Trial], on_progress: OnProgress) -> Scored:
        result, failures = Scored(), 0
        finished = await asyncio.to_thread(self._begin)
        for done, trial in enumerate(trials):
            on_progress(done, len(trials))
            try:
                result.add(finished.get(self._key(trial)) or await self._try(trial))
                failures = 0
            except NotScored as error:
                result.skip(str(error))
            except (NoAnswer, JudgeStopped) as error:
                failures += 1
                if isinstance(error, JudgeStopped) or failures == _FAILURES_IN_A_ROW:
                    result.stopped = str(error)
                    return result
                result.skip("The local model gave no answer.")
        on_progress(len(trials), len(trials))
        await asyncio.to_thread(self._end)
        return result

    async def fit(self) -> None:
        """Fit the thresholds, and then count against the limits what those would let through."""
        tuner = self._service.tuner
        await tuner.retrain(self._model)
        if self._service.settings.answer_check:
            await asyncio.to_thread(self._mark_discards, tuner.profile(self._model).thresholds)
            await tuner.refresh()

    def _begin(self) -> dict[str, int | None]:
        """The scores that an unfinished run has already given."""
        now = datetime.now(UTC)
        began = self._store.state.update(self._unfinished_key, datetime, lambda then: then or now)
        verdicts = self._store.verdicts.read(
            model=self._model.name, source=Source.CALIBRATION, since=began
        )
        return {verdict.key: verdict.score for verdict in verdicts}

    def _end(self) -> None:
        self._store.state.update(self._unfinished_key, datetime, lambda _: None)

    def _key(self, trial: Trial) -> str:
        # A later run's verdict replaces this one, so that no prompt counts twice.
        return f"{self._model.name} {trial.key}"

    async def _try(self, trial: Trial) -> int:
        if read_signals(trial.request).input_tokens >= self._model.context_tokens:
            raise NotScored("It does not fit the model's window.")
        request = structs.replace(trial.request, model=self._model.name)
        outcome = await self._service.complete(request, Caller("cli", logged=False))
        text = outcome.answer.text
        score = score_known(trial.known, text) if trial.known else None
        if score is None:
            assert self._judge, "only a judged run has trials without a known answer"
            score = await self._judge.score_request(trial.request, text, trial.reference)
        verdict = structs.replace(
            scored_verdict(outcome, Source.CALIBRATION, score),
            key=self._key(trial),
            discarded=outcome.answer_check is not None and not outcome.answer_check.passed,
        )
        await asyncio.to_thread(self._store.verdicts.add, [verdict])
        return score

    def _mark_discards(self, thresholds: dict[Task, float]) -> None:
        changed = []
        for verdict in self._store.verdicts.read(
            model=self._model.name, source=Source.CALIBRATION, signals=True
        ):
            caught = verdict.broke_rule or (verdict.doubt or 0) > thresholds[verdict.task]
            if caught != verdict.discarded:
                changed.append(structs.replace(verdict, discarded=caught))
        self._store.verdicts.add(changed)
