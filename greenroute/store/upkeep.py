"""The store's background thread: it flushes the log, applies retention and notes failures."""

import logging
import threading
import time
from datetime import UTC, datetime, timedelta

from greenroute.errors import StoreError
from greenroute.store.database import Database
from greenroute.store.retention import expire_some
from greenroute.store.writer import LogWriter

logger = logging.getLogger(__name__)

# The longest that a request waits in memory while all is well.
FLUSH_SECONDS = 0.2
_EXPIRE_SECONDS = 3600


class Upkeep:
    def __init__(self, database: Database, writer: LogWriter, retention_days: int | None) -> None:
        self._database = database
        self._writer = writer
        self._retention_days = retention_days
        self._next_expiry = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="greenroute-store", daemon=True)
        # Why the last round failed, until one succeeds.
        self.failure: str | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """End the thread after one last round."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def flush(self) -> None:
        try:
            self._writer.flush()
        except StoreError as error:
            self._note(str(error))
            raise

    def expire(self) -> None:
        """Delete all that is past the retention period."""
        while self._expire_some():
            pass

    def _run(self) -> None:
        while not self._stopping.wait(FLUSH_SECONDS):
            self._round()
        self._round()

    def _round(self) -> None:
        try:
            self._writer.flush()
            # A large backlog goes a little each round, so that the log keeps being written.
            if time.monotonic() >= self._next_expiry and not self._expire_some():
                self._next_expiry = time.monotonic() + _EXPIRE_SECONDS
            self._database.finish_forgetting()
        except StoreError as error:
            self._note(str(error))
        except Exception as error:  # if this thread ended, logging would stop unseen
            self._note(f"The log can't be written: {error!r}.")
        else:
            self._note(None)

    def _expire_some(self) -> int:
        if self._retention_days is None:
            return 0
        now = datetime.now(UTC)
        period = timedelta(min(self._retention_days, now.toordinal() - 2))  # dates end at year 1
        deleted = expire_some(self._database, now - period)
        if deleted:
            self._database.forget_deleted()
        return deleted

    def _note(self, failure: str | None) -> None:
        if failure and failure != self.failure:
            logger.error("%s", failure)
        elif self.failure and not failure:
            logger.warning("The log is being written again. Requests lost: %d.", self._writer.lost)
        self.failure = failure
