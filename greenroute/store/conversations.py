"""The web chat's saved conversations."""

import re
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Row, delete, insert, select, update

from greenroute.chat import Image
from greenroute.errors import NotFound
from greenroute.store.columns import reader, to_json
from greenroute.store.database import Database
from greenroute.store.records import Conversation, Turn, rating_of
from greenroute.store.requests import erase_text
from greenroute.store.tables import CONVERSATIONS, IMAGES, TURNS, VERDICTS
from greenroute.store.verdicts import thumb_on

_STANDING = CONVERSATIONS.c.title.is_not(None)
_HEADS = select(*CONVERSATIONS.c["id", "title", "created_at", "updated_at"]).where(_STANDING)
_SNIPPET_MARGIN = 50


class _Said(msgspec.Struct):
    """The part of a turn that a search reads."""

    prompt: str
    answer: str


_title, _turn, _said = reader(str), reader(Turn), reader(_Said)


class Conversations:
    def __init__(self, database: Database, store_text: bool) -> None:
        self._database = database
        self._store_text = store_text

    def find(self, query: str = "", limit: int = 100, offset: int = 0) -> list[Conversation]:
        """The conversations whose title or text holds `query` in any case, last used first."""
        newest = _HEADS.order_by(CONVERSATIONS.c.updated_at.desc())
        with self._database.read() as connection:
            if not query.strip():
                page = connection.execute(newest.limit(limit).offset(offset))
                return [_conversation(row) for row in page]
            # Matched here, because SQLite knows the case of ASCII letters only.
            pattern = re.compile(re.escape(query.strip()), re.IGNORECASE)
            rows = connection.execute(newest).all()
            matches = (_matching(connection, _conversation(row), pattern) for row in rows)
            return list(islice(filter(None, matches), offset, offset + limit))

    def open(self, conversation_id: str) -> tuple[Conversation, list[Turn]]:
        turns = (
            select(TURNS.c.turn, VERDICTS.c.acceptable)
            .outerjoin(VERDICTS, thumb_on(TURNS.c.request_id))
            .where(TURNS.c.conversation_id == conversation_id)
            .order_by(TURNS.c.seq)
        )
        head = _HEADS.where(CONVERSATIONS.c.id == conversation_id)
        with self._database.read() as connection:
            row = connection.execute(head).first()
            if row is None:
                raise _missing(conversation_id)
            return _conversation(row), [
                replace(_turn(turn), rating=rating_of(acceptable))
                for turn, acceptable in connection.execute(turns)
            ]

    def save(
        self, conversation_id: str, title: str, turn: Turn, images: Sequence[Image] = ()
    ) -> Turn:
        """Add a turn, or replace the one with its id. Returns it with the ids of its images.

        The title is used only if the conversation is new. Where text is not stored, nothing is.
        """
        if not self._store_text:
            return turn
        now = datetime.now(UTC)
        turn = replace(turn, image_ids=tuple(secrets.token_hex(12) for _ in images))
        padding = {"padding": self._database.padding}
        key = {"conversation_id": conversation_id, "id": turn.id}
        row = {"created_at": now, "request_id": turn.request_id, "turn": to_json(turn)}
        with self._database.write() as connection:
            self._start(connection, conversation_id, title, now)
            _change(connection, conversation_id, updated_at=now)
            # A replacement takes the old turn's place in the order.
            seq = connection.scalar(delete(TURNS).filter_by(**key).returning(TURNS.c.seq))
            place = {} if seq is None else {"seq": seq}
            values = key | row | place | padding
            seq = connection.scalar(insert(TURNS).returning(TURNS.c.seq), values)
            for image_id, image in zip(turn.image_ids, images, strict=True):
                picture = {"id": image_id, "mime_type": image.mime_type, "data": image.data}
                connection.execute(insert(IMAGES), picture | padding | {"turn_seq": seq})
        return turn

    def image(self, image_id: str) -> Image:
        query = select(IMAGES.c.mime_type, IMAGES.c.data).where(IMAGES.c.id == image_id)
        with self._database.read() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise NotFound(f"No image has the id {image_id[:80]!r}.")
        return Image(*row)

    def rename(self, conversation_id: str, title: str) -> None:
        with self._database.write() as connection:
            _change(connection, conversation_id, title=to_json(title))

    def delete(self, conversation_id: str) -> None:
        """Remove its text and images for good, from the log too. Figures and verdicts stay.

        The id need not have been saved: its first answer may still be on its way.
        """
        now = datetime.now(UTC)
        with self._database.write() as connection:
            self._start(connection, conversation_id, "", now)
            blank = {"title": None, "padding": b"", "updated_at": now}
            connection.execute(update(CONVERSATIONS).filter_by(id=conversation_id), blank)
            connection.execute(delete(TURNS).where(TURNS.c.conversation_id == conversation_id))
            erase_text(connection, conversation_id)
        self._database.forget_deleted()

    def _start(
        self, connection: Connection, conversation_id: str, title: str, now: datetime
    ) -> None:
        connection.execute(
            self._database.insert(CONVERSATIONS).on_conflict_do_nothing(),
            {
                "id": conversation_id,
                "created_at": now,
                "updated_at": now,
                "padding": self._database.padding,
                "title": to_json(title),
            },
        )


def deleted_among(connection: Connection, conversation_ids: Iterable[str]) -> list[str]:
    """Those that have been deleted. The others can't be until the transaction ends."""
    query = select(CONVERSATIONS.c.id, _STANDING).where(CONVERSATIONS.c.id.in_(conversation_ids))
    rows = connection.execute(query.with_for_update(read=True))
    return [conversation_id for conversation_id, standing in rows if not standing]


def _change(connection: Connection, conversation_id: str, **values: object) -> None:
    statement = update(CONVERSATIONS).where(CONVERSATIONS.c.id == conversation_id, _STANDING)
    if not connection.execute(statement, values).rowcount:
        raise _missing(conversation_id)


def _missing(conversation_id: str) -> NotFound:
    return NotFound(f"No conversation has the id {conversation_id[:80]!r}.")


def _conversation(row: Row[*tuple[Any, ...]]) -> Conversation:
    return Conversation(row.id, _title(row.title), row.created_at, row.updated_at)


def _matching(
    connection: Connection, conversation: Conversation, pattern: re.Pattern[str]
) -> Conversation | None:
    if pattern.search(conversation.title):
        return conversation
    turns = select(TURNS.c.turn).filter_by(conversation_id=conversation.id).order_by(TURNS.c.seq)
    for stored in connection.scalars(turns).all():
        said = _said(stored)
        for text in (said.prompt, said.answer):
            if match := pattern.search(text):
                start, end = max(match.start() - _SNIPPET_MARGIN, 0), match.end() + _SNIPPET_MARGIN
                snippet = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
                return replace(conversation, snippet=" ".join(snippet.split()))
    return None
