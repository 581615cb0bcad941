import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from greenroute.chat import Side
from greenroute.errors import NotFound
from greenroute.routing.types import Task
from greenroute.store.ids import new_request_id
from greenroute.store.records import Source, Thumbs, Verdict, VerdictCounts
from tests.fakes.outcomes import CLOUD_MODEL, LOCAL_MODEL, log, outcome

NOW = datetime.now(UTC)

# Logs and votes without end, and prints each vote once it has been acknowledged.
VOTER = """
from greenroute.settings import load_settings
from greenroute.store import Store
from tests.fakes.outcomes import log
store = Store(load_settings()).open()
while True:
    made = [log(store) for _ in range(10)]
    print(store.vote(made[-1].id, "down").key, flush=True)
"""


def test_a_vote_can_be_changed_and_withdrawn_and_counts_once(store):
    answer = log(store).id
    for rating, thumbs in [("up", (1, 0)), ("down", (0, 1)), (None, (0, 0)), ("up", (1, 0))]:
        store.vote(answer, rating)
        assert store.stats().thumbs == Thumbs(*thumbs)
        assert store.verdicts.counts(LOCAL_MODEL, Task.QA) == VerdictCounts(*thumbs, judged=0)
        assert len(store.verdicts.recent(LOCAL_MODEL, Task.QA, 10)) == sum(thumbs)


def test_the_same_vote_again_changes_nothing(store):
    answer = log(store).id
    first, revision = store.vote(answer, "down"), store.revision()
    assert store.vote(answer, "down").created_at == first.created_at
    assert store.revision() == revision


def test_a_vote_keeps_all_that_learning_needs(store):
    made = log(store, task=Task.MATH, complexity=0.3, doubt=0.4, features={"numbers": 2.0})
    store.vote(made.id, "down")
    [verdict] = store.verdicts.read(signals=True)
    assert (verdict.model, verdict.task, verdict.acceptable) == (LOCAL_MODEL, Task.MATH, False)
    assert (verdict.scorers, verdict.doubt, verdict.signals) == (made.scorers, 0.4, made.signals)


def test_votes_on_cloud_answers_and_background_calls_teach_nothing(store):
    on_retry = store.vote(log(store, "retried").id, "down")
    store.vote(log(store, background=True).id, "down")
    assert (on_retry.side, on_retry.model, on_retry.doubt) == (Side.CLOUD, CLOUD_MODEL, None)
    assert list(store.verdicts.read()) == store.verdicts.recent(LOCAL_MODEL, Task.QA, 10) == []


def test_only_an_answer_can_be_voted_on(store, monkeypatch):
    monkeypatch.setattr("greenroute.store.store.REPLICA_WAIT_SECONDS", 0.1)
    for unknown in ("", "nope\x00\ud800", new_request_id(), log(store, "failed").id):
        with pytest.raises(NotFound):
            store.vote(unknown, "up")
    assert store.revision() == 0


def test_a_vote_waits_for_the_replica_that_answered(store, open_store, monkeypatch):
    monkeypatch.setattr("greenroute.store.store.REPLICA_WAIT_SECONDS", 30)
    other, made = open_store(), outcome()
    threading.Timer(0.1, other.log, (made, [])).start()
    store.vote(made.id, "down")
    assert other.verdicts.changed(after_revision=0) == {(LOCAL_MODEL, Task.QA)}


def test_racing_votes_leave_one_and_the_counts_right(store, open_store):
    replicas, answer = [store, open_store()], log(store).id
    store.flush()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: replicas[n % 2].vote(answer, ("up", "down")[n % 3 % 2]), range(24)))
    [verdict] = store.verdicts.read()
    assert store.stats().thumbs == (Thumbs(up=1) if verdict.acceptable else Thumbs(down=1))


def test_a_score_replaces_only_its_own_source(store):
    made = log(store)
    store.vote(made.id, "up")
    store.verdicts.add(Verdict.on(made, Source.JUDGE, s >= 4, NOW, s) for s in (5, 4))
    store.verdicts.add([Verdict.on(made, Source.JUDGE, False, NOW, 2)])
    assert [(v.source, v.score) for v in store.verdicts.read()] == [("thumb", None), ("judge", 2)]
    assert store.verdicts.counts(LOCAL_MODEL, Task.QA) == VerdictCounts(1, 0, 1)


def test_the_newest_verdicts_of_a_task_come_oldest_first(store):
    trial = Verdict(
        key="", source=Source.CALIBRATION, created_at=NOW, model="m", task=Task.QA, acceptable=True
    )
    store.verdicts.add(
        replace(trial, key=str(age), created_at=NOW - timedelta(days=age)) for age in range(600)
    )
    assert [v.key for v in store.verdicts.recent("m", Task.QA, 3)] == ["2", "1", "0"]
    assert len(store.verdicts.recent("m", Task.QA, 9, since=NOW - timedelta(days=1))) == 2
    assert len(list(store.verdicts.read(model="m", signals=True))) == 600

    seen = store.revision()
    store.verdicts.add([replace(trial, key="sum", task=Task.MATH)])
    assert store.verdicts.changed(seen) == {("m", Task.MATH)}


def test_every_acknowledged_vote_survives_a_kill(open_store):
    root = Path(__file__).parents[2]
    with subprocess.Popen(
        [sys.executable, "-c", VOTER], stdout=subprocess.PIPE, text=True, cwd=root
    ) as voter:
        lines = [voter.stdout.readline() for _ in range(40)]
        voter.kill()
        acknowledged = {line.strip() for line in [*lines, *voter.stdout] if line.endswith("\n")}
    store = open_store()
    assert len(acknowledged) >= 40
    assert acknowledged <= {verdict.key for verdict in store.verdicts.read()}
    assert store.stats().requests == store.requests.count()


def test_the_doubt_of_a_sampled_answer_is_not_kept():
    made = outcome()
    sampled = replace(made, answer_check=replace(made.answer_check, greedy=False))
    assert Verdict.on(sampled, Source.THUMB, True, NOW).doubt is None
