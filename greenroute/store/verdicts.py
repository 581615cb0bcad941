"""Thumbs and scores: one for each answer and source, on disk before the call returns."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from msgspec.structs import replace
from sqlalchemy import ColumnElement, and_, delete, func, insert, null, select

from greenroute.routing.types import Signals, Task
from greenroute.store.columns import reader, storable, to_json
from greenroute.store.counters import advance_revision
from greenroute.store.database import Database
from greenroute.store.records import Source, Verdict, VerdictCounts
from greenroute.store.rollups import add_shares, verdict_share
from greenroute.store.tables import DAILY_VERDICTS, VERDICTS

_BATCH = 500
_TEACHING = VERDICTS.c.teaches & VERDICTS.c.acceptable.is_not(None)
_verdict = reader(Verdict)
_signals = reader(Signals)


class Verdicts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, verdicts: Iterable[Verdict]) -> None:
        """Store them, each in place of an earlier one with the same key and source."""
        remaining = iter(verdicts)
        while batch := list(islice(remaining, _BATCH)):
            self._write({(storable(v.key), v.source): v for v in batch})

    def get(self, key: str, source: Source) -> Verdict | None:
        query = select(VERDICTS.c.verdict, VERDICTS.c.signals).where(
            VERDICTS.c.key == key, VERDICTS.c.source == source.value
        )
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return None if row is None else _decoded(*row)

    def read(
        self,
        *,
        model: str | None = None,
        source: Source | None = None,
        since: datetime | None = None,
        signals: bool = False,
    ) -> Iterator[Verdict]:
        """Stream the standing verdicts that teach, in the order in which they were written."""
        query = select(VERDICTS.c.verdict, VERDICTS.c.signals if signals else null()).where(
            _TEACHING
        )
        if model is not None:
            query = query.where(VERDICTS.c.model == model)
        if source is not None:
            query = query.where(VERDICTS.c.source == source.value)
        if since is not None:
            query = query.where(VERDICTS.c.created_at >= since)
        rows = self._database.stream(query, VERDICTS.c.revision)
        return (_decoded(verdict, its_signals) for verdict, its_signals, _ in rows)

    def recent(
        self, model: str, task: Task, limit: int, since: datetime | None = None
    ) -> list[Verdict]:
        """The newest verdicts that teach about one task, with their signals, oldest first."""
        query = (
            select(VERDICTS.c.verdict, VERDICTS.c.signals)
            .where(_about(model, task, since))
            .order_by(VERDICTS.c.created_at.desc(), VERDICTS.c.revision.desc())
            .limit(limit)
        )
        with self._database.read() as connection:
            return [_decoded(*row) for row in reversed(connection.execute(query).all())]

    def counts(self, model: str, task: Task, since: datetime | None = None) -> VerdictCounts:
        thumb = VERDICTS.c.source == Source.THUMB.value
        kinds = (thumb & VERDICTS.c.acceptable, thumb & ~VERDICTS.c.acceptable, ~thumb)
        query = select(*(func.count().filter(kind) for kind in kinds))
        query = query.where(_about(model, task, since))
        with self._database.read() as connection:
            counts: Sequence[int] = connection.execute(query).one()
        return VerdictCounts(*counts)

    def changed(self, after_revision: int) -> set[tuple[str, Task]]:
        """The models and tasks whose verdicts have changed since that revision."""
        query = select(VERDICTS.c.model, VERDICTS.c.task)
        # Not both at once: SQLite would then choose the wrong index and read every row.
        newer = VERDICTS.c.revision > after_revision
        query = query.where(newer) if after_revision else query.distinct()
        with self._database.read() as connection:
            return {(model, Task(task)) for model, task in connection.execute(query)}

    def _write(self, batch: dict[tuple[str, Source], Verdict]) -> None:
        with self._database.write() as connection:
            first = advance_revision(self._database, connection, len(batch)) - len(batch) + 1
            shares = [verdict_share(verdict, 1) for verdict in batch.values()]
            for source in {source for _, source in batch}:
                keys = [key for key, its_source in batch if its_source is source]
                replaced = connection.scalars(
                    delete(VERDICTS)
                    .where(VERDICTS.c.key.in_(keys), VERDICTS.c.source == source.value)
                    .returning(VERDICTS.c.verdict)
                )
                shares += [verdict_share(_verdict(old), -1) for old in replaced]
            rows = [_row(verdict, n) for n, verdict in enumerate(batch.values(), first)]
            connection.execute(insert(VERDICTS), rows)
            add_shares(self._database, connection, DAILY_VERDICTS, shares)


def thumb_on(request_id: ColumnElement[str]) -> ColumnElement[bool]:
    """The condition that joins a request to its vote."""
    return and_(VERDICTS.c.key == request_id, VERDICTS.c.source == Source.THUMB.value)


def _about(model: str, task: Task, since: datetime | None) -> ColumnElement[bool]:
    standing = and_(VERDICTS.c.model == model, VERDICTS.c.task == task.value, _TEACHING)
    return standing if since is None else standing & (VERDICTS.c.created_at >= since)


def _row(verdict: Verdict, revision: int) -> dict[str, object]:
    return {
        "key": verdict.key,
        "source": verdict.source.value,
        "revision": revision,
        "created_at": verdict.created_at,
        "model": verdict.model,
        "task": verdict.task.value,
        "teaches": verdict.teaches,
        "acceptable": verdict.acceptable,
        "score": verdict.score,
        "verdict": to_json(replace(verdict, signals=None)),
        "signals": to_json(verdict.signals),
    }


def _decoded(verdict: str, signals: str | None) -> Verdict:
    decoded = _verdict(verdict)
    return replace(decoded, signals=_signals(signals)) if signals and signals != "null" else decoded
