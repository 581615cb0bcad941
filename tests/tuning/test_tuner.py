import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from msgspec import structs

from greenroute.chat import ChatRequest
from greenroute.errors import BadInput, NotFound, StoreError
from greenroute.pipeline.events import Caller
from greenroute.quality.profile import shipped_profile
from greenroute.routing.feedback import CLOSING_RUN, HALF_LIFE_DAYS, WINDOW
from greenroute.routing.limits import shipped_limits
from greenroute.routing.scorers import RULES
from greenroute.routing.types import LocalModel, Task
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.store.records import Source, Verdict
from greenroute.tuning import tuner as tuner_module
from greenroute.tuning.tuner import Tuner
from tests.fakes.outcomes import LOCAL_MODEL, log, outcome

MODEL = LocalModel(LOCAL_MODEL, 1.7)
SHIPPED = shipped_limits(1.7)
PESSIMIST = structs.replace(RULES, name="learned", bases=dict.fromkeys(Task, 0.95))


@pytest.fixture
def replica(tmp_path, monkeypatch):
    """Opens a store and a tuner on the test's one database."""
    monkeypatch.setattr(tuner_module, "POLL_SECONDS", 0.02)

    async def find(name):
        return LocalModel(name, 1.7)

    @asynccontextmanager
    async def opened():
        settings = Settings(home=tmp_path / "home")
        with Store(settings) as store:
            tuner = Tuner(store, settings, {"rules": RULES, "learned": PESSIMIST}, find)
            await tuner.start()
            try:
                yield store, tuner
            finally:
                await tuner.close()

    return opened


@pytest.fixture
async def opened(replica):
    async with replica() as both:
        yield both


@pytest.fixture
def store(opened):
    return opened[0]


@pytest.fixture
def tuner(opened):
    return opened[1]


def table(tuner):
    return dict(tuner.limits(MODEL, "rules"))


def scored(acceptable, **details):
    return Verdict.on(outcome(**details), Source.JUDGE, acceptable, datetime.now(UTC))


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.01)


async def test_thumbs_down_send_one_task_to_the_cloud_and_thumbs_up_bring_it_back(service):
    async def vote(rating, model="auto"):
        request = ChatRequest.of("What is the capital of Australia?", model)
        await service.tuner.vote((await service.complete(request, Caller("cli"))).id, rating)

    async def route(prompt="What is the capital of France?"):
        return (await service.plan(ChatRequest.of(prompt), Caller("cli"))).decision.route

    await vote("down")
    assert await route() == "local"
    for _ in range(CLOSING_RUN - 1):
        await vote("down")
    assert await route() == "cloud"
    assert await route("Write a short email to my landlord about a leaking tap.") == "local"
    for _ in range(8):
        await vote("up", "local")
    assert await route() == "local"


async def test_a_vote_moves_only_its_own_task_and_model(store, tuner):
    moved = await tuner.vote(log(store).id, "down")
    assert moved.task == "qa"
    assert moved.after < moved.before == SHIPPED["qa"]
    assert table(tuner) == SHIPPED | {"qa": moved.after}
    assert tuner.limits(LocalModel("other:2b", 1.7), "rules") == SHIPPED


async def test_a_vote_can_be_repeated_changed_and_withdrawn(store, tuner):
    id = log(store).id
    await tuner.vote(id, "down")
    assert await tuner.vote(id, "down") is None
    assert (await tuner.vote(id, "up")).after > SHIPPED["qa"]
    view = (await tuner.describe(MODEL))["qa"]
    assert (view.up, view.down) == (1, 0)
    await tuner.vote(id, None)
    assert table(tuner) == SHIPPED


@pytest.mark.parametrize("kind", [{"way": "cloud"}, {"way": "retried"}, {"background": True}])
async def test_only_votes_on_a_persons_local_answers_count(store, tuner, kind):
    assert await tuner.vote(log(store, **kind).id, "down") is None
    assert table(tuner) == SHIPPED


async def test_an_unknown_answer_cannot_be_voted_on(tuner):
    with pytest.raises(NotFound):
        await tuner.vote("no-such-id", "up")


async def test_a_thumb_outranks_a_score_on_the_same_answer(store, tuner):
    answer = log(store)
    await tuner.vote(answer.id, "up")
    after_thumb = table(tuner)
    store.verdicts.add([Verdict.on(answer, Source.JUDGE, False, datetime.now(UTC), 1)])
    await tuner.refresh()
    assert table(tuner) == after_thumb


async def test_each_scorer_has_limits_by_its_own_complexities(store, tuner):
    await tuner.vote(log(store, complexity=0.2).id, "down")
    assert table(tuner)["qa"] < tuner.limits(MODEL, "learned")["qa"]


async def test_a_pin_holds_while_verdicts_gather_behind_it(store, tuner):
    await tuner.pin(MODEL, Task.QA, 0.9)
    assert await tuner.vote(log(store).id, "down") is None
    view = (await tuner.describe(MODEL))["qa"]
    assert (view.limit, view.pinned, view.down) == (0.9, True, 1)
    await tuner.pin(MODEL, Task.QA, None)
    assert table(tuner)["qa"] < SHIPPED["qa"]


@pytest.mark.parametrize("limit", [-0.1, 1.1, float("nan")])
async def test_a_pin_off_the_scale_is_refused(tuner, limit):
    with pytest.raises(BadInput, match="from 0"):
        await tuner.pin(MODEL, Task.QA, limit)


async def test_a_reset_outlasts_a_retrain_and_later_votes_count(store, tuner):
    await tuner.vote(log(store).id, "down")
    await tuner.pin(MODEL, Task.QA, 0.1)
    await tuner.reset(MODEL, Task.QA)
    await tuner.retrain(MODEL)
    assert table(tuner) == SHIPPED
    assert "reset" in (await tuner.describe(MODEL))["qa"].why
    assert (await tuner.vote(log(store).id, "up")).before == SHIPPED["qa"]


async def test_a_run_is_named_as_the_reason(store, tuner):
    for _ in range(CLOSING_RUN):
        await tuner.vote(log(store).id, "down")
    view = (await tuner.describe(MODEL))["qa"]
    assert "8 thumbs-down in a row" in view.why
    assert view.history[-1].limit == view.limit


async def test_a_running_tuner_fades_its_limits_when_the_day_changes(store, tuner, monkeypatch):
    closed = [await tuner.vote(log(store).id, "down") for _ in range(CLOSING_RUN)][-1].after
    later = datetime.now(UTC).date() + timedelta(HALF_LIFE_DAYS)
    monkeypatch.setattr(tuner_module, "_today", lambda: later)
    await until(lambda: table(tuner)["qa"] != closed)
    assert table(tuner)["qa"] == pytest.approx((closed + SHIPPED["qa"]) / 2, abs=0.002)


async def test_another_replica_picks_up_votes_pins_and_retrains(store, tuner, replica):
    async with replica() as (_, other):
        await tuner.vote(log(store, doubt=0.3).id, "down")
        await tuner.pin(MODEL, Task.CODE, 0.7)
        await tuner.retrain(MODEL)
        await until(lambda: other.profile(MODEL) != shipped_profile(MODEL))
        assert table(other) == table(tuner) != SHIPPED
        assert other.profile(MODEL) == tuner.profile(MODEL)


async def test_polling_outlives_a_database_outage(store, tuner, monkeypatch):
    failures = []

    def fail():
        failures.append(1)
        raise StoreError("away")

    with monkeypatch.context() as outage:
        outage.setattr(store, "revision", fail)
        await until(lambda: failures)
    store.verdicts.add([scored(False)])
    await until(lambda: table(tuner) != SHIPPED)


async def test_retrain_and_a_restart_rebuild_exactly_the_live_table(store, tuner, replica):
    store.verdicts.add(scored(n % 4 > 0, complexity=0.1 + n % 7 / 20) for n in range(WINDOW + 50))
    ids = [log(store, task=task, complexity=0.25).id for task in [Task.QA, Task.MATH] * 6]
    for n, id in enumerate(ids):
        await tuner.vote(id, "up" if n % 3 else "down")
    await tuner.vote(ids[0], "up")
    await tuner.vote(ids[2], None)
    live = table(tuner)

    result = await tuner.retrain(MODEL)
    assert {task: row.limit.after for task, row in result.tasks.items()} == live != SHIPPED
    async with replica() as (_, restarted):
        assert table(restarted) == live


async def test_a_vote_reads_only_the_newest_verdicts_of_its_own_task(store, tuner, monkeypatch):
    store.verdicts.add(scored(True, task=task) for task in [Task.QA, Task.CHAT] * (WINDOW + 50))
    await tuner.refresh()
    read, recent = [], store.verdicts.recent
    monkeypatch.setattr(store.verdicts, "recent", lambda *a: read.append(recent(*a)) or read[-1])
    await tuner.vote(log(store).id, "down")
    assert {(len(verdicts), verdicts[0].task) for verdicts in read} == {(WINDOW, "qa")}


async def test_retrain_has_a_dry_run_and_can_be_undone_step_by_step(store, tuner):
    shipped = tuner.profile(MODEL)
    store.verdicts.add(scored(False, doubt=0.2) for _ in range(20))
    preview = await tuner.retrain(MODEL, dry_run=True)
    assert preview.tasks["qa"].threshold.after < preview.tasks["qa"].threshold.before
    assert tuner.profile(MODEL) == shipped

    assert await tuner.retrain(MODEL) == structs.replace(preview, applied=True)
    first = tuner.profile(MODEL)
    assert first.thresholds["qa"] == preview.tasks["qa"].threshold.after
    await tuner.retrain(MODEL)
    store.verdicts.add(scored(True, doubt=0.6) for _ in range(40))
    await tuner.retrain(MODEL)
    assert tuner.profile(MODEL) != first

    await tuner.undo(MODEL)
    assert tuner.profile(MODEL) == first
    await tuner.undo(MODEL)
    assert tuner.profile(MODEL) == shipped
    with pytest.raises(BadInput, match="no retrain"):
        await tuner.undo(MODEL)
