"""Small shared values, such as pinned limits. Every change raises the store's revision."""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection, delete, insert, select

from greenroute.store.columns import reader, to_json
from greenroute.store.counters import advance_revision
from greenroute.store.database import Database
from greenroute.store.tables import STATE

T = TypeVar("T")


class State:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str, type: type[T]) -> T | None:
        with self._database.read() as connection:
            return _get(connection, key, type)

    def update(self, key: str, type: type[T], change: Callable[[T | None], T | None]) -> T | None:
        """Replace the value by `change(value)`, with no other writer in between. None removes."""
        with self._database.write() as connection:
            advance_revision(self._database, connection)
            value = change(_get(connection, key, type))
            connection.execute(delete(STATE).where(STATE.c.key == key))
            if value is not None:
                connection.execute(insert(STATE), {"key": key, "value": to_json(value)})
        return value


def _get(connection: Connection, key: str, type: type[T]) -> T | None:
    stored = connection.scalar(select(STATE.c.value).where(STATE.c.key == key))
    return None if stored is None else reader(type)(stored)
