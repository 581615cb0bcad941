"""The one object through which everything is stored."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self

from msgspec.structs import replace

from greenroute.chat import Message
from greenroute.errors import NotFound, StoreError
from greenroute.pipeline.events import Outcome
from greenroute.settings import Settings
from greenroute.store import counters
from greenroute.store.conversations import Conversations
from greenroute.store.database import Database
from greenroute.store.ids import age_seconds
from greenroute.store.ledger import Ledger
from greenroute.store.records import Rating, Source, Stats, Verdict
from greenroute.store.requests import Requests
from greenroute.store.schema import migrate
from greenroute.store.state import State
from greenroute.store.upkeep import FLUSH_SECONDS, Upkeep
from greenroute.store.verdicts import Verdicts
from greenroute.store.writer import LogWriter

logger = logging.getLogger(__name__)

# How long a vote waits for another replica to write its log.
REPLICA_WAIT_SECONDS = 10 * FLUSH_SECONDS
# A request that began longer ago than this is not still on its way to the log.
_LONGEST_REQUEST_SECONDS = 3600


class Store:
    """Safe to share between threads. All but `log` and `problem` block and raise `StoreError`."""

    def __init__(self, settings: Settings) -> None:
        self._store_text = settings.store_text
        self.database = Database(settings)
        self._writer = LogWriter(self.database)
        self._upkeep = Upkeep(self.database, self._writer, settings.retention_days)
        self.requests = Requests(self.database)
        self.verdicts = Verdicts(self.database)
        self.state = State(self.database)
        self.ledger = Ledger(self.database)
        self.conversations = Conversations(self.database, settings.store_text)

    def open(self) -> Self:
        try:
            migrate(self.database)
        except StoreError:
            self.database.engine.dispose()
            raise
        self._upkeep.start()
        return self

    def close(self) -> None:
        """Write what is waiting, and let go of the database."""
        self._upkeep.stop()
        if problem := self.problem:
            logger.error("Closing with requests unlogged or old ones undeleted. %s", problem)
        self.database.engine.dispose()

    def __enter__(self) -> Self:
        return self.open()

    def __exit__(self, *_: object) -> None:
        self.close()

    def log(self, outcome: Outcome, messages: Sequence[Message]) -> None:
        """Queue a request, whose text is already masked. Never blocks or raises."""
        self._writer.add(outcome, messages if self._store_text else None)

    def flush(self) -> None:
        self._upkeep.flush()

    def expire(self) -> None:
        """Apply the retention period now, without waiting for the background thread."""
        self._upkeep.expire()

    @property
    def problem(self) -> str | None:
        """Why the log can't be written just now."""
        failure = self._upkeep.failure
        if failure is None:
            return None
        return f"{failure} Requests waiting to be logged: {len(self._writer)}; lost: {self.lost}."

    @property
    def behind(self) -> bool:
        """The database works, but requests are arriving faster than it takes them."""
        return self._writer.behind and self._upkeep.failure is None

    @property
    def lost(self) -> int:
        """How many of this process's requests will never reach the log."""
        return self._writer.lost

    def stats(self, days: int | None = None) -> Stats:
        """The ledger, with this process's newest requests in it if they can be written."""
        if self.problem is None:
            with suppress(StoreError):
                self.flush()
        return self.ledger.stats(days)

    def vote(self, request_id: str, rating: Rating | None) -> Verdict:
        """Cast, change or withdraw the one vote on an answer. It is on disk on return."""
        acceptable = None if rating is None else rating == "up"
        now = datetime.now(UTC)
        # An earlier vote can be changed even when its request has expired.
        verdict = self.verdicts.get(request_id, Source.THUMB)
        if verdict is None:
            outcome = self._wait_for(request_id)
            if outcome.served_by is None:
                raise NotFound(f"The request {request_id} got no answer to vote on.")
            verdict = Verdict.on(outcome, Source.THUMB, None, now, side=outcome.served_by)
        if verdict.acceptable != acceptable:
            verdict = replace(verdict, acceptable=acceptable, created_at=now)
            self.verdicts.add([verdict])
        return verdict

    def revision(self) -> int:
        """A number that rises with each change of a verdict or the state. Cheap to poll."""
        return counters.revision(self.database)

    def spend_cloud_call(self, budget: int) -> bool:
        """Take one call from today's budget, which replicas share. False when none is left."""
        return counters.spend_cloud_call(self.database, budget)

    def cloud_calls_today(self) -> int:
        """The calls taken from the budget since midnight UTC."""
        return counters.cloud_calls_today(self.database)

    def _wait_for(self, request_id: str) -> Outcome:
        age = age_seconds(request_id)
        recent = age is not None and abs(age) < _LONGEST_REQUEST_SECONDS
        deadline = time.monotonic() + REPLICA_WAIT_SECONDS * recent
        while True:
            self.flush()
            try:
                return self.requests.get(request_id).outcome
            except NotFound:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(FLUSH_SECONDS / 4)
