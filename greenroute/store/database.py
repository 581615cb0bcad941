"""Connections, transactions and errors: all that differs between SQLite and PostgreSQL."""

import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    URL,
    BigInteger,
    Column,
    Connection,
    Row,
    Select,
    Table,
    bindparam,
    create_engine,
    event,
    exc,
)
from sqlalchemy.engine import make_url

from greenroute.errors import SettingsError, StoreError
from greenroute.settings import Settings

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

# How long a statement waits for another connection's lock.
LOCK_WAIT_SECONDS = 3.0
_PAGE_ROWS = 250


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.dialect = url.get_backend_name()
        # None on PostgreSQL.
        self.file = Path(url.database) if self.dialect == "sqlite" and url.database else None
        # Never the URL, which may hold a password.
        self.name = str(self.file or f"{url.database} on {url.host or 'this machine'}")
        # When SQLite rearranges a page it can leave stale copies of a row's first 4 kB, which even
        # `secure_delete` misses. What lies further in is never copied, and is zeroed on deletion.
        self.padding = bytes(4096 if self.file else 0)
        try:
            # Parameters are users' text, which must stay out of tracebacks.
            self.engine = create_engine(url, hide_parameters=True, pool_pre_ping=not self.file)
        except ImportError:
            raise SettingsError(
                "PostgreSQL needs its driver: pip install 'greenroute[postgres]'"
            ) from None
        # One statement for a batch of rows. Row by row, the log's thread has to win the
        # interpreter lock back after each, and falls behind a busy server.
        self.engine.dialect.use_insertmanyvalues_wo_returning = True
        event.listen(self.engine, "connect", _set_up_sqlite if self.file else _set_up_postgres)
        self._forgetting = False
        self._wal_lock = threading.Lock()

    def read(self) -> AbstractContextManager[Connection]:
        return self._connection("read")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with self._connection("written") as connection, connection.begin():
            if self.file:
                # Taking the lock later could fail at once, without waiting for it.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def stream(
        self,
        query: Select[*tuple[Any, ...]],
        key: Column[int],
        descending: bool = False,
        after: int = 0,
    ) -> Iterator[Row[*tuple[Any, ...]]]:
        """The rows whose unique key is above `after`, in its order, with it as a last column.

        Each page is a query of its own, so a slow reader holds neither memory nor a snapshot.
        """
        last = bindparam("last", type_=BigInteger)
        page = (
            query.add_columns(key.label("position"))
            .where((key > after) & (key < last) if descending else key > last)
            .order_by(key.desc() if descending else key)
            .limit(_PAGE_ROWS)
        )
        position = sys.maxsize if descending else after
        while True:
            with self.read() as connection:
                rows = connection.execute(page, {"last": position}).all()
            yield from rows
            if len(rows) < _PAGE_ROWS:
                return
            position = rows[-1][-1]

    def insert(self, table: Table) -> "Insert":
        """An insert that offers ON CONFLICT, which both dialects spell alike."""
        return _insert_of(self.dialect)(table)

    def adding(self, table: Table) -> "Insert":
        """An insert that adds to the row's other columns when its key is already there."""
        return _adding(self.dialect, table)

    def forget_deleted(self) -> None:
        """Empty SQLite's write-ahead log, which still holds pages as they were before a delete."""
        if self.file:
            self._forgetting = True
            self._empty_wal(LOCK_WAIT_SECONDS / 3)

    def finish_forgetting(self) -> None:
        """Try again, if another program's open transaction was in the way last time."""
        if self._forgetting:
            self._empty_wal(0)

    def _empty_wal(self, wait_seconds: float) -> None:
        with self._wal_lock, self._connection("written") as connection:
            run = connection.exec_driver_sql
            # Writers are shut out for as long as this waits.
            run(f"PRAGMA busy_timeout = {wait_seconds * 1000:.0f}").close()
            try:
                self._forgetting = bool(run("PRAGMA wal_checkpoint(TRUNCATE)").one()[0])
            finally:
                run(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}").close()

    @contextmanager
    def _connection(self, verb: str) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            # Later lines can quote the row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise StoreError(
                f"The database ({self.name}) can't be {verb}: {cause}.{_advice(cause)}"
            ) from error


def _advice(cause: str) -> str:
    for sign, advice in (
        ("lock timeout", "Another program holds a lock on it."),
        ("is locked", "Another program holds a lock on it."),
        ("is full", "Free some disk space, or set GREENROUTE_RETENTION_DAYS."),
        ("No space", "Free some disk space, or set GREENROUTE_RETENTION_DAYS."),
        ("not a database", "Move the file away, and a new one will be made."),
        ("malformed", "Restore a backup, or move the file away and a new one will be made."),
        ("connection", "Check GREENROUTE_DATABASE_URL and that the server is running."),
    ):
        if sign in cause:
            return f" {advice}"
    return ""


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return _sqlite_url(settings.make_home() / "greenroute.db")
    try:
        url = make_url(settings.database_url)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    backend = url.get_backend_name()
    # With an unescaped @, the end of the password would be taken for the host, and shown.
    if backend in ("postgresql", "postgres") and "@" not in f"{url.host}{url.database}":
        query = {"connect_timeout": "5", "tcp_user_timeout": "15000", **url.query}
        return url.set(drivername="postgresql+psycopg", query=query)
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return _sqlite_url(Path(url.database).expanduser().absolute())
    raise SettingsError(
        "Bad setting database_url (GREENROUTE_DATABASE_URL): expected "
        "postgresql://user:password@host/database (with any @ in the password as %40) "
        "or sqlite:///path/to/file.db."
    )


def _sqlite_url(file: Path) -> URL:
    # Each size of batch is a statement of its own, and a cached one keeps its last rows in memory.
    options = {"timeout": str(LOCK_WAIT_SECONDS), "cached_statements": "0"}
    return URL.create("sqlite", database=str(file), query=options)


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `write` begins the transactions
    for pragma in (
        "journal_mode = WAL",
        "synchronous = FULL",
        "secure_delete = ON",
        "foreign_keys = ON",
        f"journal_size_limit = {16 * 2**20}",
    ):
        connection.execute(f"PRAGMA {pragma}").close()


def _set_up_postgres(connection: Any, _: object) -> None:
    connection.execute(f"SET lock_timeout = {int(LOCK_WAIT_SECONDS * 1000)}")
    connection.commit()


def _insert_of(dialect: str) -> Callable[[Table], "Insert"]:
    # By name, because importing the dialect that isn't in use would slow every start.
    insert: Callable[[Table], Insert] = import_module(f"sqlalchemy.dialects.{dialect}").insert
    return insert


@cache
def _adding(dialect: str, table: Table) -> "Insert":
    insert = _insert_of(dialect)(table)
    sums = {c.name: c + insert.excluded[c.name] for c in table.columns if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=sums)
