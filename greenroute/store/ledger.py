"""Totals for the stats and the dashboard. They come from the daily sums, never from the log."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Table, func, select

from greenroute.footprint.accounting import CLOUD_CALL, Footprint, break_even_watts
from greenroute.routing.types import Task
from greenroute.store.database import Database
from greenroute.store.records import Agreement, Day, Source, Stats, Thumbs, Totals
from greenroute.store.rollups import KEPT_BY
from greenroute.store.tables import DAILY_REQUESTS, DAILY_VERDICTS

_ASKED_BY_PEOPLE = ~DAILY_REQUESTS.c.background
_IS_THUMB = DAILY_VERDICTS.c.source == Source.THUMB.value


class Ledger:
    """`days` counts back from today in UTC, today included. None is all time."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def stats(self, days: int | None = None) -> Stats:
        sums = self._sums(DAILY_REQUESTS, "background", days)
        return Stats(
            **asdict(_totals(sums[False])),
            background=_totals(sums[True]),
            thumbs=_thumbs(self._sums(DAILY_VERDICTS, "source", days)[Source.THUMB.value]),
        )

    def daily(self, days: int | None = 30) -> list[Day]:
        """Every day of the period, oldest first, quiet ones too."""
        sums = self._sums(DAILY_REQUESTS, "day", days, _ASKED_BY_PEOPLE)
        thumbs = self._sums(DAILY_VERDICTS, "day", days, _IS_THUMB)
        today = _first_day(1)
        first = min([today, *sums, *thumbs]) if days is None else _first_day(days)
        period = (first + timedelta(n) for n in range((today - first).days + 1))
        return [Day(**asdict(_totals(sums[d])), day=d, thumbs=_thumbs(thumbs[d])) for d in period]

    def by_task(self, days: int | None = None) -> dict[Task, Totals]:
        sums = self._sums(DAILY_REQUESTS, "task", days, _ASKED_BY_PEOPLE)
        return {task: _totals(sums[task.value]) for task in Task if task.value in sums}

    def agreement(self, days: int | None = None) -> list[Agreement]:
        """The rules against the learned scorer: one entry for each pair of routes."""
        requests = self._sums(DAILY_REQUESTS, "background", days)[False]
        verdicts = self._sums(DAILY_VERDICTS, "kept_by", days)
        return [
            Agreement(*routes, requests[name], verdicts[name]["acceptable"], verdicts[name]["weak"])
            for routes, name in KEPT_BY.items()
        ]

    def _sums(
        self, table: Table, by: str, days: int | None, *conditions: ColumnElement[bool]
    ) -> Mapping[Any, Mapping[str, Any]]:
        """Each amount's sum for each value of the column `by`; zeros for any other value."""
        amounts = [column for column in table.columns if not column.primary_key]
        # The cast undoes PostgreSQL's widening of whole numbers to decimals.
        query = select(table.c[by], *(func.sum(c).cast(c.type).label(c.name) for c in amounts))
        if days is not None:
            query = query.where(table.c.day >= _first_day(days))
        with self._database.read() as connection:
            rows = connection.execute(query.where(*conditions).group_by(table.c[by])).all()
        zeros = {column.name: column.type.python_type() for column in amounts}
        return defaultdict(lambda: zeros, {row[0]: row._asdict() for row in rows})


def _first_day(days: int) -> date:
    return datetime.now(UTC).date() - timedelta(days - 1)


def _thumbs(sums: Mapping[str, Any]) -> Thumbs:
    return Thumbs(sums["acceptable"], sums["weak"])


def _totals(sums: Mapping[str, Any]) -> Totals:
    spent = Footprint(sums["spent_wh"], sums["spent_ml"], sums["spent_co2_g"])
    baseline = Footprint(sums["baseline_wh"], sums["baseline_ml"], sums["baseline_co2_g"])
    local_spent = Footprint(sums["local_wh"], 0.0, sums["local_co2_g"])
    saved = baseline - spent
    calls_avoided = (saved + local_spent).energy_wh / CLOUD_CALL.energy_wh
    return Totals(
        requests=sums["requests"],
        local=sums["local"],
        cloud=sums["cloud"],
        retried=sums["retried"],
        unanswered=sums["requests"] - sums["local"] - sums["cloud"],
        spent=spent,
        baseline=baseline,
        saved=saved,
        local_spent=local_spent,
        local_seconds=sums["local_seconds"],
        measured_seconds=sums["measured_seconds"],
        break_even_watts=break_even_watts(max(calls_avoided, 0.0), sums["local_seconds"]),
        local_tokens=sums["local_tokens"],
        cloud_tokens=sums["cloud_tokens"],
    )
