"""The write-behind log: requests wait in memory and reach the database in batches."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import exc, insert

from greenroute.chat import Message
from greenroute.errors import StoreError
from greenroute.pipeline.events import Outcome
from greenroute.store.conversations import deleted_among
from greenroute.store.database import LOCK_WAIT_SECONDS, Database
from greenroute.store.requests import erase_text, request_row
from greenroute.store.rollups import Share, add_shares, request_share
from greenroute.store.tables import DAILY_REQUESTS, REQUESTS

logger = logging.getLogger(__name__)

# What may wait in memory while the database can't be written: about ten thousand requests.
MAX_WAITING_CHARACTERS = 32_000_000
_BATCH = 200
_INSERT = insert(REQUESTS)


class _Entry(NamedTuple):
    row: dict[str, Any]
    share: Share
    characters: int


class LogWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[_Entry] = deque()
        self._characters = 0
        self._queue_lock = threading.Lock()
        self._flush_lock = threading.Lock()
        # How many requests will never reach the log.
        self.lost = 0

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def behind(self) -> bool:
        return self._characters > MAX_WAITING_CHARACTERS // 8

    def add(self, outcome: Outcome, messages: Sequence[Message] | None) -> None:
        try:
            row = request_row(outcome, messages)
            characters = len(row["outcome"]) + len(row["messages"] or "")
            entry = _Entry(row, request_share(outcome), characters)
        except Exception as error:  # whatever is wrong with it, the answer must go out
            self._lose(outcome.id, error)
            return
        with self._queue_lock:
            if self._characters >= MAX_WAITING_CHARACTERS:
                self.lost += 1
                return
            self._waiting.append(entry)
            self._characters += characters

    def flush(self) -> None:
        """Write all that has been added so far. What can't be written now goes on waiting."""
        if not self._waiting:
            return
        if not self._flush_lock.acquire(timeout=2 * LOCK_WAIT_SECONDS):
            raise StoreError(f"The database ({self._database.name}) is not keeping up.")
        try:
            remaining, size = len(self._waiting), _BATCH
            while remaining:
                with self._queue_lock:
                    batch = list(islice(self._waiting, min(remaining, size)))
                try:
                    self._write(batch)
                except (StoreError, exc.StatementError, OverflowError) as error:
                    if not _is_about_a_row(error):
                        raise
                    if len(batch) > 1:  # close in on the row at fault
                        size = len(batch) // 2
                        continue
                    self._lose(batch[0].row["id"], error)
                    size = _BATCH
                remaining -= len(batch)
                with self._queue_lock:
                    self._characters -= sum(self._waiting.popleft().characters for _ in batch)
        finally:
            self._flush_lock.release()

    def _write(self, batch: list[_Entry]) -> None:
        padding = self._database.padding
        rows = [e.row | {"padding": padding if e.row["conversation_id"] else b""} for e in batch]
        conversations = {e.row["conversation_id"] for e in batch} - {None}
        with self._database.write() as connection:
            deleted = deleted_among(connection, conversations) if conversations else []
            connection.execute(_INSERT, rows)
            for conversation_id in deleted:
                erase_text(connection, conversation_id)
            add_shares(self._database, connection, DAILY_REQUESTS, (e.share for e in batch))
        if deleted:
            self._database.forget_deleted()

    def _lose(self, request_id: str, error: Exception) -> None:
        with self._queue_lock:
            self.lost += 1
        logger.error("Request %r can't be logged: %s", request_id, error)


def _is_about_a_row(error: Exception) -> bool:
    """Trying again would never help, and would hold up every row behind it."""
    refusals = (exc.IntegrityError, exc.DataError)
    return not isinstance(error, StoreError) or isinstance(error.__cause__, refusals)
