"""The log of requests: what a row holds, and reading rows back."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, Row, Select, exists, func, select, update

from greenroute.chat import Answer, Message, Side
from greenroute.errors import NotFound
from greenroute.pipeline.events import Outcome
from greenroute.store.columns import reader, to_json
from greenroute.store.database import Database
from greenroute.store.records import Logged, Source
from greenroute.store.tables import REQUESTS, VERDICTS

_outcome = reader(Outcome)
_messages = reader(tuple[Message, ...])


def request_row(outcome: Outcome, messages: Sequence[Message] | None) -> dict[str, Any]:
    """The row for a request. Without `messages`, the outcome is stripped of text too."""
    if messages is None:
        kept = _without_text(outcome)
    else:
        # Images are large, and tokens would spell out what has been masked in the text.
        answer = outcome.answer
        kept = replace(outcome, answer=Answer(answer.text, answer.finish, answer.tool_calls))
        messages = [replace(m, images=()) if m.images else m for m in messages]
    return {
        "id": outcome.id,
        "created_at": outcome.created_at,
        "conversation_id": outcome.caller.conversation_id,
        "local_model": outcome.local_model,
        "served_by": outcome.served_by and outcome.served_by.value,
        "tried_local": any(attempt.side is Side.LOCAL for attempt in outcome.attempts),
        "background": outcome.signals.background,
        "outcome": to_json(kept),
        "messages": None if messages is None else to_json(messages),
    }


def erase_text(connection: Connection, conversation_id: str) -> None:
    """Strip the text from a conversation's requests. Their figures stay."""
    with_text = select(REQUESTS.c.seq, REQUESTS.c.outcome).where(
        REQUESTS.c.conversation_id == conversation_id, REQUESTS.c.messages.is_not(None)
    )
    for seq, stored in connection.execute(with_text).all():
        outcome = to_json(_without_text(_outcome(stored)))
        stripped = {"padding": b"", "outcome": outcome, "messages": None}
        connection.execute(update(REQUESTS).where(REQUESTS.c.seq == seq), stripped)


def stream_log(
    database: Database,
    query: Select[*tuple[Any, ...]],
    since: datetime | None,
    newest_first: bool = False,
) -> Iterator[Row[*tuple[Any, ...]]]:
    """Run a query over the log in the order of writing, without reading what is before `since`."""
    first: int | None = 1
    if since is not None:
        recent = REQUESTS.c.created_at >= since
        query = query.where(recent)
        with database.read() as connection:
            # Adding 0 makes both databases use the index of dates, and not walk the log.
            first = connection.scalar(select(func.min(REQUESTS.c.seq + 0)).where(recent))
    if first is not None:
        yield from database.stream(query, REQUESTS.c.seq, newest_first, after=first - 1)


def _without_text(outcome: Outcome) -> Outcome:
    # The check's reasons and a back end's errors can quote the prompt or the answer.
    check = outcome.answer_check
    return replace(
        outcome,
        answer=Answer(finish=outcome.answer.finish),
        draft=None,
        answer_check=check and replace(check, reasons=()),
        attempts=tuple(replace(attempt, error=None) for attempt in outcome.attempts),
        notice=None,
        error=None,
    )


class Requests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, request_id: str) -> Logged:
        for logged in self.find([request_id]).values():
            return logged
        raise NotFound(f"No answer has the id {request_id[:80]!r}.")

    def find(self, request_ids: Iterable[str]) -> dict[str, Logged]:
        """Those of the requests that are in the log, by id."""
        found, remaining = {}, iter(request_ids)
        query = select(REQUESTS.c.id, REQUESTS.c.outcome, REQUESTS.c.messages)
        with self._database.read() as connection:
            while batch := list(islice(remaining, 500)):
                rows = connection.execute(query.where(REQUESTS.c.id.in_(batch)))
                found.update({row.id: _logged(row.outcome, row.messages) for row in rows})
        return found

    def latest_id(self) -> str | None:
        """The id of the newest answer that a person asked for."""
        query = (
            select(REQUESTS.c.id)
            .where(REQUESTS.c.served_by.is_not(None), ~REQUESTS.c.background)
            .order_by(REQUESTS.c.seq.desc())
            .limit(1)
        )
        with self._database.read() as connection:
            return connection.execute(query).scalar()

    def count(self) -> int:
        with self._database.read() as connection:
            return connection.scalar(select(func.count()).select_from(REQUESTS)) or 0

    def read(
        self,
        *,
        since: datetime | None = None,
        served_by: Side | None = None,
        local_model: str | None = None,
        tried_local: bool | None = None,
        with_text: bool = False,
        without_verdict: Source | None = None,
        background: bool | None = False,
        newest_first: bool = False,
        limit: int | None = None,
    ) -> Iterator[Logged]:
        """Stream the requests that pass every filter. A filter that is None passes all."""
        query = select(REQUESTS.c.outcome, REQUESTS.c.messages)
        for column, wanted in (
            (REQUESTS.c.served_by, served_by and served_by.value),
            (REQUESTS.c.local_model, local_model),
            (REQUESTS.c.tried_local, tried_local),
            (REQUESTS.c.background, background),
        ):
            if wanted is not None:
                query = query.where(column == wanted)
        if with_text:
            query = query.where(REQUESTS.c.messages.is_not(None))
        if without_verdict is not None:
            query = query.where(
                ~exists().where(
                    VERDICTS.c.key == REQUESTS.c.id, VERDICTS.c.source == without_verdict.value
                )
            )
        rows = stream_log(self._database, query, since, newest_first)
        return (_logged(outcome, messages) for outcome, messages, _ in islice(rows, limit))


def _logged(outcome: str, messages: str | None) -> Logged:
    return Logged(_outcome(outcome), None if messages is None else _messages(messages))
