"""Runs prompts through the real service and through the local model alone, and scores them."""

from collections.abc import Sequence

from msgspec import structs

from greenroute.benchmark.trials import Handling, Results, Trial
from greenroute.chat import Side
from greenroute.errors import BadInput, NoAnswer
from greenroute.pipeline.events import Attempt, Caller, Ending, Outcome
from greenroute.routing.types import Decision
from greenroute.service import Service
from greenroute.training.datasets import Row
from greenroute.training.judge import Judge, JudgeStopped, NotScored
from greenroute.training.judging import OnProgress
from greenroute.training.known import score_known

_CALLER = Caller("bench", logged=False)
# Overrides that keep a prompt local only because there is no cloud to send it to.
_NO_CLOUD = ("cloud_unavailable", "budget")
_FAILURES_IN_A_ROW = 3


class Runner:
    def __init__(self, service: Service, results: Results) -> None:
        self._service = service
        self._results = results
        self._model = service.model.name
        # Why some rows have no trial or no score.
        self.problems: dict[str, None] = {}
        if others := {trial.model for trial in results.trials.values()} - {None, self._model}:
            raise BadInput(
                f"{results.path} holds answers from {others.pop()}, not {self._model}. "
                "Choose another --output, or add --fresh."
            )

    async def answer(self, rows: Sequence[Row], on_progress: OnProgress) -> None:
        """Run the rows that the results don't have yet."""
        failures = 0
        for done, row in enumerate(rows):
            on_progress(done, len(rows))
            if earlier := self._results.trials.get(row.key):
                self._results.trials[row.key] = _relabelled(earlier, row)
                continue
            try:
                self._results.add(await self._try(row))
                failures = 0
            except NoAnswer as error:
                self.problems[str(error)] = None
                failures += 1
                if failures == _FAILURES_IN_A_ROW:
                    return
        on_progress(len(rows), len(rows))

    async def judge(self, rows: Sequence[Row], judge: Judge, on_progress: OnProgress) -> None:
        """Score the answers that no known answer could."""
        trials = {trial.key: trial for trial in self.trials(rows)}.values()
        waiting = [trial for trial in trials if trial.score is None and trial.answer is not None]
        for done, trial in enumerate(waiting, 1):
            reference = trial.reference or trial.handling.cloud_answer
            try:
                score = await judge.score_request(trial.request, trial.answer or "", reference)
                self._results.add(structs.replace(trial, score=score))
            except NotScored as error:
                self.problems[f"An answer was not scored. {error}"] = None
            except JudgeStopped as error:
                self.problems[str(error)] = None
                return
            on_progress(done, len(waiting))

    def trials(self, rows: Sequence[Row]) -> list[Trial]:
        return [trial for row in rows if (trial := self._results.trials.get(row.key))]

    def notes(self, rows: Sequence[Row]) -> list[str]:
        """What a reader of the figures should know about this run."""
        trials = self.trials(rows)
        answered = [trial for trial in trials if trial.answer is not None]
        counts = {
            "Not run, and left for the next time": len(rows) - len(trials),
            "Not scored, with no known answer (--judge scores these)": sum(
                trial.score is None for trial in answered
            ),
            "Counted as sent to the cloud, which was not in use": sum(
                trial.handling.latency is None for trial in answered
            ),
        }
        return [
            *self.problems,
            *(f"{what}: {count:,}." for what, count in counts.items() if count),
            f"Every answer is in {self._results.path}",
        ]

    async def _try(self, row: Row) -> Trial:
        plan = await self._service.plan(row.request, _CALLER)
        unasked = Handling(
            task=plan.signals.task, tried=False, kept=False, reason=_why(plan.decision)
        )
        blank = Trial(id=row.id, prompt=row.prompt, messages=row.messages, handling=unasked)
        if plan.local_barred:
            # There is no local answer to score, and a picture from the cloud would cost money.
            return _relabelled(blank, row)
        routed = alone = await self._service.complete(row.request, _CALLER)
        if routed.served_by is not Side.LOCAL:
            request = structs.replace(row.request, model=self._model)
            alone = await self._service.complete(request, _CALLER)
        trial = structs.replace(
            blank,
            handling=_handling(routed),
            model=self._model,
            answer=alone.answer.text,
            tokens=alone.answer.tokens,
            logprobs=alone.answer.logprobs,
            done_reason=alone.answer.finish,
            seconds=_local_attempts(alone)[-1].seconds,
        )
        return _relabelled(trial, row)


def _relabelled(trial: Trial, row: Row) -> Trial:
    """With the row's labels, which may have been corrected since the trial was run."""
    known = None if trial.answer is None else score_known(row, trial.answer)
    return structs.replace(
        trial,
        task=row.task,
        label=row.label,
        reference=row.reference,
        known=row.known,
        score=known or (None if trial.known else trial.score),
    )


def _why(decision: Decision) -> str:
    """The decision's reason, unless a missing cloud has replaced it."""
    if decision.override and decision.override.id in _NO_CLOUD:
        for check in decision.checks:
            if not check.passed:
                return f"The {check.id} check failed: {check.value}, against {check.threshold}."
    return decision.reason


def _local_attempts(outcome: Outcome) -> list[Attempt]:
    return [attempt for attempt in outcome.attempts if attempt.side is Side.LOCAL]


def _handling(outcome: Outcome) -> Handling:
    decision, check = outcome.decision, outcome.answer_check
    override = decision.override.id if decision.override else None
    attempts = _local_attempts(outcome)
    if override in ("local_unavailable", "queue") or any(
        attempt.ending is Ending.FAILED for attempt in attempts
    ):
        # An outage says nothing about the router, so the prompt is left for the next run.
        raise NoAnswer(outcome.notice or decision.reason)
    tried = decision.route is Side.LOCAL and override not in _NO_CLOUD
    doubted = tried and override is None and check is not None and not check.passed
    kept = tried and not doubted
    from_cloud = outcome.served_by is Side.CLOUD
    handling = Handling(
        task=decision.task,
        tried=tried,
        kept=kept,
        reason=check.reasons[0] if check and doubted else _why(decision),
        latency=outcome.seconds if kept or from_cloud else None,
        cloud_answer=outcome.answer.text if from_cloud else None,
        draft=outcome.draft,
    )
    if not tried:
        return handling
    return structs.replace(
        handling, local_seconds=attempts[0].seconds, local_spent=attempts[0].spent
    )
