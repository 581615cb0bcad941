"""Bring a database to the newest schema, once, however many processes start together."""

from importlib import resources

from filelock import FileLock
from sqlalchemy import Connection, inspect

from greenroute.errors import StoreError
from greenroute.store.database import Database

# The newest migration, known here so that an ordinary start need not import Alembic.
HEAD = "0001"
_ADVISORY_LOCK = int.from_bytes(b"greenrt")


def migrate(database: Database) -> None:
    file = database.file
    if file is None:
        _upgrade(database)
        return
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite's own lock is not enough: switching a new file to WAL does not wait for it.
        with FileLock(f"{file}.lock", mode=0o600):
            # SQLite gives its side files the same mode.
            file.touch(mode=0o600)
            _upgrade(database)
    except OSError as error:
        raise StoreError(f"The database ({file}) can't be opened: {error.strerror}.") from error


def _upgrade(database: Database) -> None:
    with database.read() as connection:
        if _version(connection) == HEAD:
            return

    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    folder = str(resources.files("greenroute.migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    with database.write() as connection:
        if database.file is None:
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise StoreError(
                f"The database ({database.name}) has schema {_version(connection)}, which this "
                "version doesn't know. Upgrade GreenRoute, or give it a database of its own."
            ) from error


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
