"""Write the log as JSON Lines or CSV, a page of rows at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TextIO

import msgspec
from msgspec import Raw, Struct, structs
from sqlalchemy import func, select

from greenroute.footprint.accounting import Footprint
from greenroute.store.columns import reader
from greenroute.store.database import Database
from greenroute.store.records import rating_of
from greenroute.store.requests import stream_log
from greenroute.store.tables import REQUESTS, VERDICTS
from greenroute.store.verdicts import thumb_on

# Excel's limit is 32,767 UTF-16 units. What is over spills into new, unguarded cells.
_CELL_UNITS = 32_000
_CUT = " [cut here to fit a cell; the JSON Lines export has it all]"
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")
_NULL = Raw(b"null")


class Summary(Struct):
    """One request as a row of CSV."""

    id: str
    created_at: str
    interface: str
    conversation_id: str | None
    background: bool
    task: str
    complexity: float
    limit: float
    route: str
    reason: str
    served_by: str | None
    model: str
    retried: bool
    check_passed: bool | None
    doubt: float | None
    rating: str | None
    score: int | None
    seconds: float
    spent_wh: float
    spent_ml: float
    spent_co2_g: float
    saved_wh: float
    saved_ml: float
    saved_co2_g: float
    prompt: str | None
    answer: str | None
    draft: str | None
    notice: str | None
    error: str | None


class Full(Summary):
    """One request as a line of JSON. The nested parts are copied as stored, unparsed."""

    messages: Raw
    tool_calls: Raw
    signals: Raw
    decision: Raw
    scorers: Raw
    answer_check: Raw
    attempts: Raw


def read_export(database: Database, since: datetime | None = None) -> Iterator[Full]:
    """Every logged request, oldest first, with its vote and its score."""
    vote = select(VERDICTS.c.acceptable).where(thumb_on(REQUESTS.c.id))
    score = select(func.max(VERDICTS.c.score)).where(VERDICTS.c.key == REQUESTS.c.id)
    query = select(
        REQUESTS.c.outcome,
        REQUESTS.c.messages,
        REQUESTS.c.tried_local,
        REQUESTS.c.background,
        vote.scalar_subquery(),
        score.scalar_subquery(),
    )
    return (_full(*row[:-1]) for row in stream_log(database, query, since))


def write_json_lines(requests: Iterable[Full], file: TextIO) -> int:
    count, encode = 0, msgspec.json.Encoder().encode
    for request in requests:
        file.write(encode(request).decode() + "\n")
        count += 1
    return count


def write_csv(requests: Iterable[Full], file: TextIO) -> int:
    columns = Summary.__struct_fields__
    count, writer = 0, csv.writer(file)
    writer.writerow(columns)
    for request in requests:
        values = structs.astuple(request)[: len(columns)]
        writer.writerow([safe_cell(value) if type(value) is str else value for value in values])
        count += 1
    return count


def safe_cell(text: str) -> str:
    """Text that a spreadsheet will show as text, in one cell, and never run."""
    if _FORMULA.match(text):
        text = "'" + text
    if len(text) > _CELL_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * _CELL_UNITS:
        text = units[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore") + _CUT
    return text.replace("\x00", "\ufffd")


# Views of the stored JSON that name only what a summary needs; building the rest takes longer.
class _Caller(Struct):
    interface: str
    conversation_id: str | None


class _Decision(Struct):
    task: str
    complexity: float
    limit: float
    route: str
    reason: str


class _Answer(Struct):
    text: str
    tool_calls: Raw


class _Check(Struct):
    passed: bool | None = None
    doubt: float | None = None


class _Message(Struct):
    role: str
    text: str


class _Outcome(Struct):
    id: str
    created_at: str
    caller: _Caller
    signals: Raw
    decision: Raw
    scorers: Raw
    served_by: str | None
    model: str
    answer: _Answer
    draft: str | None
    answer_check: Raw
    attempts: Raw
    notice: str | None
    error: str | None
    seconds: float
    spent: Footprint
    baseline: Footprint


_outcome = reader(_Outcome)
_decision = reader(_Decision)
_check = reader(_Check)
_messages = reader(list[_Message])


def _full(
    stored: str,
    messages: str | None,
    tried_local: bool,
    background: bool,
    vote: bool | None,
    score: int | None,
) -> Full:
    outcome = _outcome(stored)
    decision = _decision(outcome.decision)
    check = _Check() if outcome.answer_check == _NULL else _check(outcome.answer_check)
    spent, baseline = outcome.spent, outcome.baseline
    prompts = [message.text for message in _messages(messages or "[]") if message.role == "user"]
    return Full(
        id=outcome.id,
        created_at=outcome.created_at,
        interface=outcome.caller.interface,
        conversation_id=outcome.caller.conversation_id,
        background=background,
        task=decision.task,
        complexity=decision.complexity,
        limit=decision.limit,
        route=decision.route,
        reason=decision.reason,
        served_by=outcome.served_by,
        model=outcome.model,
        retried=tried_local and outcome.served_by == "cloud",
        check_passed=check.passed,
        doubt=check.doubt,
        rating=rating_of(vote),
        score=score,
        seconds=outcome.seconds,
        spent_wh=spent.energy_wh,
        spent_ml=spent.water_ml,
        spent_co2_g=spent.co2_g,
        saved_wh=baseline.energy_wh - spent.energy_wh,
        saved_ml=baseline.water_ml - spent.water_ml,
        saved_co2_g=baseline.co2_g - spent.co2_g,
        prompt=prompts[-1] if prompts else None,
        answer=None if messages is None else outcome.answer.text,
        draft=outcome.draft,
        notice=outcome.notice,
        error=outcome.error,
        messages=Raw(messages) if messages else _NULL,
        tool_calls=outcome.answer.tool_calls,
        signals=outcome.signals,
        decision=outcome.decision,
        scorers=outcome.scorers,
        answer_check=outcome.answer_check,
        attempts=outcome.attempts,
    )
