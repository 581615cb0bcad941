"""Fill a log with made-up traffic, to time what must stay quick on a large one.

Signals, decisions and checks are the real ones for the built-in prompts, so rows have their real
size. Answers, timings and votes are invented.
"""

import random
import time
from datetime import UTC, datetime, timedelta
from statistics import median

from msgspec.structs import replace

from greenroute.chat import Answer, ChatRequest, Side
from greenroute.footprint.accounting import CLOUD_CALL, NOTHING, local_footprint
from greenroute.pipeline.events import Attempt, Caller, Ending, Outcome
from greenroute.quality.check import check_answer
from greenroute.quality.profile import shipped_profile
from greenroute.routing.decide import decide
from greenroute.routing.limits import shipped_limits
from greenroute.routing.scorers import RULES, load_learned
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Device, LocalModel
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.store.ids import new_request_id
from greenroute.store.records import Source, Verdict
from greenroute.training.datasets import builtin_prompts

MODEL = LocalModel("smollm2:1.7b", 1.7)
_PERIOD = timedelta(days=365)
_VOTED_SHARE = 0.05
_FLUSH_EVERY = 5000


def fill_log(settings: Settings, n: int) -> None:
    """Add `n` requests spread over the past year, with votes on a few of them."""
    chance = random.Random(0)
    samples = sample_traffic(settings)
    start = datetime.now(UTC) - _PERIOD
    votes = []
    with Store(settings) as store:
        for number in range(1, n + 1):
            sample, request = chance.choice(samples)
            when = start + _PERIOD * (number / n)
            outcome = replace(sample, id=new_request_id(when.timestamp()), created_at=when)
            store.log(outcome, request.messages)
            if outcome.served_by and chance.random() < _VOTED_SHARE:
                good = (
                    outcome.served_by is Side.CLOUD or chance.random() > sample.decision.complexity
                )
                votes.append(Verdict.on(outcome, Source.THUMB, good, when, side=outcome.served_by))
            if number % _FLUSH_EVERY == 0 or number == n:
                store.flush()
                store.verdicts.add(votes)
                votes.clear()


def logging_microseconds(settings: Settings, batches: int = 50, size: int = 100) -> float:
    """The median CPU time to log one request, its share of the batched write included."""
    samples, costs = sample_traffic(settings), []
    with Store(settings) as store:
        for batch in range(batches):
            traffic = [
                (replace(outcome, id=new_request_id(), created_at=datetime.now(UTC)), request)
                for outcome, request in random.Random(batch).choices(samples, k=size)
            ]
            began = time.process_time()
            for outcome, request in traffic:
                store.log(outcome, request.messages)
            store.flush()
            costs.append((time.process_time() - began) / size * 1e6)
    return median(costs)


def sample_traffic(settings: Settings) -> list[tuple[Outcome, ChatRequest]]:
    """One outcome for each built-in prompt."""
    chance = random.Random(0)
    scorers = (RULES, load_learned()[0])
    limits, profile = shipped_limits(MODEL.params_b), shipped_profile(MODEL)
    rows = builtin_prompts()
    words = " ".join(row.prompt for row in rows).split()
    traffic = []
    for row in rows:
        signals = read_signals(row.request)
        decisions = [decide(signals, MODEL, Device(), limits, scorer) for scorer in scorers]
        tokens = tuple(f" {word}" for word in chance.sample(words, chance.randint(5, 150)))
        logprobs = tuple(-chance.expovariate(3) for _ in tokens)
        answer = Answer("".join(tokens), "stop", tokens=tokens, logprobs=logprobs)
        attempts, check = [], None
        if decisions[0].route is Side.LOCAL:
            check = check_answer(row.request, signals, answer, profile)
            check = replace(check, passed=chance.random() < 0.8)
            ending, seconds = Ending.DELIVERED if check.passed else Ending.DOUBTED, len(tokens) / 15
            attempts.append(
                Attempt(Side.LOCAL, MODEL.name, ending, seconds, local_footprint(seconds))
            )
        if check is None or not check.passed:
            attempts.append(
                Attempt(Side.CLOUD, settings.cloud_model, Ending.DELIVERED, 1, CLOUD_CALL)
            )
        sizes = {"input_tokens": signals.input_tokens, "output_tokens": len(tokens)}
        outcome = Outcome(
            id=new_request_id(),
            created_at=datetime.now(UTC),
            caller=Caller("openai"),
            signals=signals,
            decision=decisions[0],
            scorers={d.scorer: (d.complexity, d.route) for d in decisions},
            local_model=MODEL.name,
            served_by=attempts[-1].side,
            model=attempts[-1].model,
            answer=answer,
            draft=answer.text if len(attempts) > 1 else None,
            answer_check=check,
            attempts=tuple(replace(attempt, **sizes) for attempt in attempts),
            notice=None,
            error=None,
            seconds=sum(attempt.seconds for attempt in attempts),
            spent=sum((attempt.spent for attempt in attempts), NOTHING),
            baseline=CLOUD_CALL,
        )
        traffic.append((outcome, row.request))
    return traffic
