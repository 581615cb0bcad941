"""Numbers that every process sharing the database must agree on."""

from datetime import UTC, datetime

from sqlalchemy import Connection, select

from greenroute.store.database import Database
from greenroute.store.tables import COUNTERS

_REVISION = "revision"


def revision(database: Database) -> int:
    return _value(database, _REVISION)


def advance_revision(database: Database, connection: Connection, steps: int = 1) -> int:
    """Raise the revision and return it.

    Its row stays locked until the transaction ends. Writers therefore take turns and commit in
    the order of their revisions, so a reader that polls misses none.
    """
    statement = database.adding(COUNTERS).returning(COUNTERS.c.value)
    return int(connection.execute(statement, {"name": _REVISION, "value": steps}).scalar_one())


def cloud_calls_today(database: Database) -> int:
    return _value(database, _today())


def spend_cloud_call(database: Database, budget: int) -> bool:
    if budget <= 0:
        return False
    statement = database.insert(COUNTERS).on_conflict_do_update(
        index_elements=[COUNTERS.c.name],
        set_={"value": COUNTERS.c.value + 1},
        where=COUNTERS.c.value < budget,
    )
    with database.write() as connection:
        counted = connection.execute(
            statement.returning(COUNTERS.c.value), {"name": _today(), "value": 1}
        )
        return counted.first() is not None


def _today() -> str:
    return f"cloud_calls:{datetime.now(UTC).date()}"


def _value(database: Database, name: str) -> int:
    with database.read() as connection:
        return connection.scalar(select(COUNTERS.c.value).where(COUNTERS.c.name == name)) or 0
