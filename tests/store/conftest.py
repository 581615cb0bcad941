"""Every test that takes `settings` or `store` runs on SQLite and on a real PostgreSQL."""

import time
from contextlib import ExitStack

import psycopg
import pytest
from msgspec import structs

from greenroute.settings import Settings
from greenroute.store import Store
from tests.fakes.real_postgres import real_postgres


@pytest.fixture(scope="session")
def postgres_server():
    with real_postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def settings(request, tmp_path, monkeypatch):
    """An empty database, which commands and child processes find too."""
    if request.param == "sqlite":
        return Settings(home=tmp_path / "home")
    url = request.getfixturevalue("postgres_server")
    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    monkeypatch.setenv("GREENROUTE_DATABASE_URL", url)
    return Settings(home=tmp_path / "home", database_url=url)


@pytest.fixture
def environment():
    """The commands tested here need no model."""


@pytest.fixture
def open_store(settings):
    """Each call opens the same database again, as another replica would."""
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(Store(structs.replace(settings, **changes)))


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def sqlite_store(tmp_path):
    with Store(Settings(home=tmp_path / "home")) as opened:
        yield opened


@pytest.fixture
def on_disk(tmp_path):
    """All the bytes of the SQLite file and its write-ahead log."""
    files = [tmp_path / "home" / name for name in ("greenroute.db", "greenroute.db-wal")]
    return lambda: b"".join(file.read_bytes() for file in files if file.exists())


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    return wait
