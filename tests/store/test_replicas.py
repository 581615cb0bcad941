from concurrent.futures import ThreadPoolExecutor

from greenroute.routing.types import Task
from tests.fakes.outcomes import log


def race(open_store, times, action):
    replicas = [open_store(), open_store()]
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda n: action(replicas[n % 2], n), range(times)))


def test_the_budget_is_spent_exactly_once_between_replicas(store, open_store):
    granted = race(open_store, 30, lambda replica, _: replica.spend_cloud_call(11))
    assert sum(granted) == store.cloud_calls_today() == 11
    assert store.spend_cloud_call(12)


def test_a_budget_of_nothing_grants_nothing(store):
    assert not store.spend_cloud_call(0)
    assert store.cloud_calls_today() == 0


def test_the_budget_starts_again_each_day(store, monkeypatch):
    assert [store.spend_cloud_call(1), store.spend_cloud_call(1)] == [True, False]
    monkeypatch.setattr("greenroute.store.counters._today", lambda: "tomorrow")
    assert store.spend_cloud_call(1)


def test_no_update_of_the_state_is_lost(store, open_store):
    race(open_store, 20, lambda replica, _: replica.state.update("n", int, lambda n: (n or 0) + 1))
    assert store.state.get("n", int) == store.revision() == 20
    store.state.update("n", int, lambda _: None)
    assert store.state.get("n", int) is None


def test_replicas_add_to_the_same_sums(store, open_store):
    def write(replica, n):
        for task in list(Task)[:: 1 if n % 2 else -1]:
            log(replica, task=task)
        replica.flush()

    race(open_store, 12, write)
    assert store.stats().requests == store.requests.count() == 12 * len(Task)
