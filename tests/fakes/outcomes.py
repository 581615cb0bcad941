"""Outcomes to fill a log with, made without running a model."""

from datetime import UTC, datetime

from msgspec import structs

from greenroute.chat import Answer, Message, Side
from greenroute.footprint.accounting import CLOUD_CALL, NOTHING, local_footprint
from greenroute.pipeline.events import Attempt, Caller, Ending, Outcome
from greenroute.quality.types import AnswerCheck
from greenroute.routing.types import Decision, Signals, Task
from greenroute.store.ids import new_request_id

LOCAL_MODEL = "smollm2:1.7b"
CLOUD_MODEL = "gemini-3.5-flash-lite"


def outcome(
    way="local",
    *,
    task=Task.QA,
    answer="Canberra.",
    complexity=0.2,
    doubt=0.1,
    seconds=2.0,
    watts=25.0,
    measured=False,
    tokens=40,
    features=None,
    background=False,
    conversation_id=None,
    local_model=LOCAL_MODEL,
    **changes,
):
    """`way` is "local", "cloud", "retried" or "failed". `changes` replace the Outcome's fields."""
    route = Side.CLOUD if way == "cloud" else Side.LOCAL
    served_by = {"local": Side.LOCAL, "failed": None}.get(way, Side.CLOUD)
    attempts = []
    if route is Side.LOCAL:
        ending = {"local": Ending.DELIVERED, "retried": Ending.DOUBTED}.get(way, Ending.FAILED)
        spent = local_footprint(seconds, watts)
        attempts.append(Attempt(route, local_model, ending, seconds, spent, measured, 12, tokens))
    if served_by is Side.CLOUD:
        cloud = Attempt(served_by, CLOUD_MODEL, Ending.DELIVERED, 1, CLOUD_CALL, False, 12, tokens)
        attempts.append(cloud)
    check = AnswerCheck(way == "local", ("The check's reason.",), doubt=doubt, threshold=0.5)
    made = Outcome(
        id=new_request_id(),
        created_at=datetime.now(UTC),
        caller=Caller("openai", conversation_id=conversation_id),
        signals=Signals(task, 12, features or {}, background),
        decision=Decision(route, task, complexity, 0.4, "The route's reason.", (), "rules", ()),
        scorers={"rules": (complexity, route), "learned": (complexity, route)},
        local_model=local_model,
        served_by=served_by,
        model=attempts[-1].model if served_by else "",
        answer=Answer(answer, "stop") if served_by else Answer(),
        draft="Sydney." if way == "retried" else None,
        answer_check=check if way in ("local", "retried") else None,
        attempts=tuple(attempts),
        notice=None,
        error=None if served_by else "Neither side could answer.",
        seconds=sum(attempt.seconds for attempt in attempts),
        spent=sum((attempt.spent for attempt in attempts), NOTHING),
        baseline=CLOUD_CALL if served_by else NOTHING,
    )
    return structs.replace(made, **changes)


def log(store, way="local", *, prompt="What is the capital of Australia?", **details):
    """Log one request and return its outcome. Call `store.flush()` before reading the log."""
    made = outcome(way, **details)
    store.log(made, (Message("user", prompt),))
    return made
