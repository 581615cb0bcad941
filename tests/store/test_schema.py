import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect
from sqlmodel import SQLModel

from greenroute.errors import SettingsError, StoreError
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.store.schema import HEAD
from tests.fakes.outcomes import log
from tests.fakes.real_postgres import free_port

ALEMBIC_INI = Path(__file__).parents[2] / "alembic.ini"

# Says when it is ready, opens the store when told to, and says whether it migrated.
STARTER = """
import logging, sys
from greenroute.settings import load_settings
from greenroute.store import Store
logging.basicConfig(stream=sys.stdout)
logging.getLogger("alembic").setLevel("INFO")
print("ready", flush=True)
input()
Store(load_settings()).open().close()
print("alembic" in sys.modules)
"""


def start_together(count):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-c", STARTER], **pipes) for _ in range(count)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    outputs = [child.communicate()[0] for child in children]
    assert [child.returncode for child in children] == [0] * count
    return outputs


def test_the_migrations_build_exactly_the_tables(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_head_names_the_newest_migration():
    assert ScriptDirectory.from_config(Config(ALEMBIC_INI)).get_heads() == [HEAD]


def test_alembic_itself_can_go_down_and_up_again(store):
    command.downgrade(Config(ALEMBIC_INI), "base")
    assert inspect(store.database.engine).get_table_names() == ["alembic_version"]
    command.upgrade(Config(ALEMBIC_INI), "head")
    log(store)
    assert store.stats().requests == 1


def test_processes_that_start_together_migrate_once(settings):
    assert "".join(start_together(2)).count("Running upgrade") == 1


def test_a_current_database_opens_without_importing_alembic(sqlite_store):
    assert start_together(1) == ["False\n"]


def test_a_database_from_a_newer_version_is_refused(store, open_store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match=r"schema 9999.*Upgrade GreenRoute"):
        open_store()


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "greenroute.db"
    file.write_text("someone's notes " * 100)
    with pytest.raises(StoreError, match=r"greenroute\.db.*not a database.*Move the file"):
        Store(Settings(home=tmp_path)).open()
    assert file.read_text() == "someone's notes " * 100


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1/db",
        "sqlite://",
        "postgresql://me:p@hunter2@127.0.0.1/db",
        "postgresql://a:hunter2@b:x",
    ],
)
def test_a_bad_url_is_refused_without_repeating_it(tmp_path, url):
    with pytest.raises(SettingsError, match="GREENROUTE_DATABASE_URL") as raised:
        Store(Settings(home=tmp_path, database_url=url))
    assert "hunter2" not in str(raised.value)


def test_an_unreachable_server_is_named_without_its_password(tmp_path):
    url = f"postgres://me:hunter2@127.0.0.1:{free_port()}/log"
    with pytest.raises(StoreError, match=r"log on 127\.0\.0\.1.*server is running") as raised:
        Store(Settings(home=tmp_path, database_url=url)).open()
    assert "hunter2" not in str(raised.value)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
@pytest.mark.parametrize("by_url", [False, True])
def test_the_files_are_private(tmp_path, by_url):
    folder = tmp_path / "a folder é"
    url = f"sqlite:///{folder}/log.db" if by_url else None
    with Store(Settings(home=folder, database_url=url)) as store:
        log(store)
        store.flush()
        modes = {file.suffix: stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}
    assert modes == dict.fromkeys([".db", ".db-wal", ".db-shm", ".lock"], 0o600)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
