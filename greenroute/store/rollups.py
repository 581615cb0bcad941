"""What a request or a verdict adds to the daily sums."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date
from typing import Any

from sqlalchemy import Connection, Table

from greenroute.chat import Side
from greenroute.pipeline.events import Outcome
from greenroute.store.database import Database
from greenroute.store.records import Source, Verdict

# A row's key and the amounts to add, each in the order of its table's columns.
Share = tuple[tuple[date, str, bool | str], Sequence[float]]

# By the routes that the rules and the learned scorer chose.
KEPT_BY = {
    (Side.LOCAL, Side.LOCAL): "kept_by_both",
    (Side.LOCAL, Side.CLOUD): "kept_by_rules",
    (Side.CLOUD, Side.LOCAL): "kept_by_learned",
    (Side.CLOUD, Side.CLOUD): "kept_by_neither",
}


def request_share(outcome: Outcome) -> Share:
    seconds = measured_seconds = local_wh = local_co2_g = 0.0
    tokens = 0
    for attempt in outcome.attempts:
        if attempt.side is outcome.served_by:
            tokens = attempt.output_tokens
        if attempt.side is Side.LOCAL:
            seconds += attempt.seconds
            measured_seconds += attempt.seconds * attempt.measured
            local_wh += attempt.spent.energy_wh
            local_co2_g += attempt.spent.co2_g
    local, cloud = outcome.served_by is Side.LOCAL, outcome.served_by is Side.CLOUD
    spent, baseline = outcome.spent, outcome.baseline
    kept_by = _kept_by(outcome.scorers)
    day = outcome.created_at.astimezone(UTC).date()
    return (day, outcome.decision.task.value, outcome.signals.background), (
        *(1, local, cloud, outcome.retried, tokens * local, tokens * cloud),
        *(seconds, measured_seconds, local_wh, local_co2_g),
        *(spent.energy_wh, spent.water_ml, spent.co2_g),
        *(baseline.energy_wh, baseline.water_ml, baseline.co2_g),
        *[kept_by == name for name in KEPT_BY.values()],
    )


def verdict_share(verdict: Verdict, sign: int) -> Share:
    """With a sign of -1, what takes the verdict out of the counts again."""
    # Calibration's prompts are not the user's traffic.
    compares = verdict.teaches and verdict.source is not Source.CALIBRATION
    day = verdict.created_at.astimezone(UTC).date()
    return (day, verdict.source.value, _kept_by(verdict.scorers) if compares else ""), (
        sign * (verdict.acceptable is True),
        sign * (verdict.acceptable is False),
    )


def add_shares(
    database: Database, connection: Connection, table: Table, shares: Iterable[Share]
) -> None:
    groups: dict[tuple[Any, ...], list[Sequence[float]]] = {}
    for key, amounts in shares:
        groups.setdefault(key, []).append(amounts)
    names = table.columns.keys()
    # In key order, so that two replicas can't deadlock.
    rows = [
        dict(zip(names, (*key, *map(sum, zip(*groups[key], strict=True))), strict=True))
        for key in sorted(groups)
    ]
    connection.execute(database.adding(table), rows)


def _kept_by(scorers: Mapping[str, tuple[float, Side]]) -> str:
    rules, learned = scorers.get("rules"), scorers.get("learned")
    return KEPT_BY[rules[1], learned[1]] if rules and learned else ""
