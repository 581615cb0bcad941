"""Delete what is older than the retention period. Daily sums and verdicts stay."""

from datetime import datetime

from sqlalchemy import delete, select

from greenroute.store.database import Database
from greenroute.store.tables import CONVERSATIONS, REQUESTS, TURNS

# Few enough that a vote never waits long for the lock.
_ROWS_AT_ONCE = 1000


def expire_some(database: Database, before: datetime) -> int:
    """Delete a batch of old rows and return how many. Call it until that is 0."""
    deleted = 0
    with database.write() as connection:
        # All old turns must be gone before the conversations that they refer to.
        for table, key, age in (
            (TURNS, TURNS.c.seq, TURNS.c.created_at),
            (CONVERSATIONS, CONVERSATIONS.c.id, CONVERSATIONS.c.updated_at),
            (REQUESTS, REQUESTS.c.seq, REQUESTS.c.created_at),
        ):
            oldest = select(key).where(age < before).order_by(age).limit(_ROWS_AT_ONCE)
            deleted += connection.execute(delete(table).where(key.in_(oldest))).rowcount
            if deleted >= _ROWS_AT_ONCE:
                break
    return deleted
