from contextlib import contextmanager

import pytest
from sqlalchemy import event

from greenroute.errors import StoreError
from greenroute.store.database import Database
from tests.fakes.outcomes import log


@pytest.fixture(autouse=True)
def short_lock_wait(monkeypatch):
    monkeypatch.setattr("greenroute.store.database.LOCK_WAIT_SECONDS", 0.1)


@contextmanager
def locked(settings):
    other = Database(settings)
    with other.write() as connection:
        if not other.file:
            connection.exec_driver_sql("LOCK TABLE requests, counters IN EXCLUSIVE MODE")
        yield
    other.engine.dispose()


def test_a_locked_database_is_reported_and_nothing_is_lost(store, settings, eventually):
    earlier = log(store)
    store.flush()
    with locked(settings):
        log(store)
        eventually(lambda: store.problem)
        assert "holds a lock" in store.problem
        assert "waiting to be logged: 1; lost: 0" in store.problem
        assert store.stats().requests == 1
        with pytest.raises(StoreError, match="holds a lock"):
            store.vote(earlier.id, "up")
    eventually(lambda: store.problem is None)
    assert (store.stats().requests, store.stats().thumbs.up) == (2, 0)


def test_a_locked_database_still_opens(store, settings, open_store):
    with locked(settings):
        assert open_store().stats().requests == 0


def test_what_waits_is_bounded_and_the_rest_is_counted(store, settings, eventually, monkeypatch):
    monkeypatch.setattr("greenroute.store.writer.MAX_WAITING_CHARACTERS", 250_000)
    with locked(settings):
        for _ in range(10):
            log(store, prompt="x" * 100_000)
        eventually(lambda: store.problem)
        assert "waiting to be logged: 3; lost: 7" in store.problem
    eventually(lambda: store.problem is None)
    log(store)
    assert store.stats().requests == 4


def test_a_full_disk_is_reported_without_the_text(sqlite_store, eventually, caplog):
    store, room = sqlite_store, {"pages": 1}

    @event.listens_for(store.database.engine, "checkout")
    def limit_size(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {room['pages']}").close()

    log(store, prompt="zebra " * 10_000)
    eventually(lambda: store.problem)
    assert "is full. Free some disk space" in store.problem
    assert "is full" in caplog.text
    assert "zebra" not in caplog.text + store.problem
    room["pages"] = 100_000
    eventually(lambda: store.problem is None)
    assert store.stats().requests == store.requests.count() == 1


def test_dropped_connections_are_made_again(store, settings):
    if store.database.file:
        pytest.skip("SQLite has no connections to drop")
    other = Database(settings)
    with other.read() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
    other.engine.dispose()
    assert store.vote(log(store).id, "up").acceptable
