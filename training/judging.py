"""Have the judge score the local answers in the log."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice

from msgspec import Struct

from greenroute.chat import ChatRequest, Side
from greenroute.pipeline.events import Ending, Outcome
from greenroute.routing.types import LocalModel
from greenroute.service import Service
from greenroute.store import Store
from greenroute.store.records import Logged, Source, Verdict
from greenroute.training.datasets import ACCEPTABLE_SCORE
from greenroute.training.judge import Judge, JudgeStopped, NotScored

# Called with how many are done, and out of how many.
OnProgress = Callable[[int, int], None]


class Scored(Struct):
    """How a run of scoring went."""

    scored: int = 0
    acceptable: int = 0
    # How many were left out, by reason.
    skipped: dict[str, int] = {}
    # Why the run ended early. Running it again goes on from there.
    stopped: str | None = None

    def add(self, score: int) -> None:
        self.scored += 1
        self.acceptable += score >= ACCEPTABLE_SCORE

    def skip(self, reason: str) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + 1


async def judge_log(
    service: Service, model: LocalModel, judge: Judge, most: int, on_progress: OnProgress
) -> Scored:
    """Score up to `most` answers that have no verdict yet, newest first, storing each at once."""
    store, result = service.store, Scored()
    waiting = await asyncio.to_thread(list, islice(_unjudged(store, model), most))
    for done, logged in enumerate(waiting):
        on_progress(done, len(waiting))
        outcome = logged.outcome
        # Where the cloud replaced the draft, its answer is a reference that costs nothing.
        reference = outcome.answer.text if outcome.retried else None
        try:
            request = ChatRequest(logged.messages or ())
            score = await judge.score_request(request, logged.local_text or "", reference)
        except NotScored as error:
            result.skip(str(error))
            continue
        except JudgeStopped as error:
            result.stopped = str(error)
            return result
        verdict = scored_verdict(outcome, Source.JUDGE, score)
        await asyncio.to_thread(store.verdicts.add, [verdict])
        result.add(score)
    on_progress(len(waiting), len(waiting))
    return result


def scored_verdict(outcome: Outcome, source: Source, score: int) -> Verdict:
    return Verdict.on(outcome, source, score >= ACCEPTABLE_SCORE, datetime.now(UTC), score)


def may_be_judged(outcome: Outcome) -> bool:
    """Nobody asked for it to stay on the device, and the log holds the whole request."""
    override = outcome.decision.override
    kept_home = (
        override is not None
        and override.id in ("choice", "privacy", "private_history")
        and outcome.decision.route is Side.LOCAL
    )
    return not (kept_home or outcome.signals.has_images or outcome.signals.has_tools)


def _unjudged(store: Store, model: LocalModel) -> Iterator[Logged]:
    store.flush()
    for logged in store.requests.read(
        local_model=model.name,
        tried_local=True,
        with_text=True,
        without_verdict=Source.JUDGE,
        newest_first=True,
    ):
        outcome = logged.outcome
        if may_be_judged(outcome) and _has_whole_answer(outcome) and not _rated(store, outcome):
            yield logged


def _has_whole_answer(outcome: Outcome) -> bool:
    attempt = next(attempt for attempt in outcome.attempts if attempt.side is Side.LOCAL)
    # Ollama counts the prompt only when it ends. A draft that was cut off at the hold's cap would
    # be marked down for what it never got to say.
    finished_draft = attempt.ending is Ending.DOUBTED and attempt.input_tokens > 0
    return attempt.ending is Ending.DELIVERED or finished_draft


def _rated(store: Store, outcome: Outcome) -> bool:
    verdicts = (store.verdicts.get(outcome.id, source) for source in (Source.THUMB, Source.IMPORT))
    return any(v and v.teaches and v.acceptable is not None for v in verdicts)
