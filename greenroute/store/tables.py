"""The tables. A change here needs a migration; a test compares the two.

A `padding` column comes before whatever may have to be erased; see `Database.padding`.
"""

from datetime import date, datetime

from sqlalchemy import BigInteger, Double, Index, Integer, Table, Text, text
from sqlmodel import Field, SQLModel

from greenroute.store.columns import Name

# SQLite numbers rows by itself only for a key of exactly this type.
_Serial = BigInteger().with_variant(Integer(), "sqlite")
_IN_A_CONVERSATION = text("conversation_id IS NOT NULL")


class RequestRow(SQLModel, table=True):
    """One request. The plain columns are those that readers filter on."""

    __tablename__ = "requests"
    __table_args__ = (
        Index(
            "ix_requests_conversation_id",
            "conversation_id",
            sqlite_where=_IN_A_CONVERSATION,
            postgresql_where=_IN_A_CONVERSATION,
        ),
    )

    seq: int | None = Field(default=None, primary_key=True, sa_type=_Serial)
    id: str = Field(sa_type=Name, unique=True, index=True)
    created_at: datetime = Field(index=True)
    conversation_id: str | None = Field(sa_type=Name)
    local_model: str = Field(sa_type=Name)
    served_by: str | None = Field(sa_type=Text)
    tried_local: bool
    background: bool
    padding: bytes
    # JSON: the signals, decision, attempts, answer and footprint.
    outcome: str = Field(sa_type=Text)
    # JSON, or NULL where no text is kept.
    messages: str | None = Field(sa_type=Text)


class DailyRequests(SQLModel, table=True):
    """Running sums over the log, written with it, so that no report has to read it."""

    __tablename__ = "daily_requests"

    day: date = Field(primary_key=True)
    task: str = Field(primary_key=True, sa_type=Text)
    background: bool = Field(primary_key=True)
    requests: int = Field(sa_type=BigInteger)
    local: int = Field(sa_type=BigInteger)
    cloud: int = Field(sa_type=BigInteger)
    retried: int = Field(sa_type=BigInteger)
    local_tokens: int = Field(sa_type=BigInteger)
    cloud_tokens: int = Field(sa_type=BigInteger)
    local_seconds: float = Field(sa_type=Double)
    measured_seconds: float = Field(sa_type=Double)
    local_wh: float = Field(sa_type=Double)
    local_co2_g: float = Field(sa_type=Double)
    spent_wh: float = Field(sa_type=Double)
    spent_ml: float = Field(sa_type=Double)
    spent_co2_g: float = Field(sa_type=Double)
    baseline_wh: float = Field(sa_type=Double)
    baseline_ml: float = Field(sa_type=Double)
    baseline_co2_g: float = Field(sa_type=Double)
    # Which scorers would have kept the request local.
    kept_by_both: int = Field(sa_type=BigInteger)
    kept_by_rules: int = Field(sa_type=BigInteger)
    kept_by_learned: int = Field(sa_type=BigInteger)
    kept_by_neither: int = Field(sa_type=BigInteger)


class VerdictRow(SQLModel, table=True):
    __tablename__ = "verdicts"
    __table_args__ = (
        # Counting reads this index alone.
        Index("ix_verdicts_task", "model", "task", "teaches", "created_at", "source", "acceptable"),
    )

    key: str = Field(primary_key=True, sa_type=Name)
    source: str = Field(primary_key=True, sa_type=Text)
    revision: int = Field(sa_type=BigInteger, unique=True, index=True)
    created_at: datetime
    model: str = Field(sa_type=Name)
    task: str = Field(sa_type=Text)
    # About a local answer to a person's own request.
    teaches: bool
    acceptable: bool | None
    score: int | None
    # Both JSON.
    verdict: str = Field(sa_type=Text)
    signals: str = Field(sa_type=Text)


class DailyVerdicts(SQLModel, table=True):
    """Running counts of the verdicts that stand."""

    __tablename__ = "daily_verdicts"

    day: date = Field(primary_key=True)
    source: str = Field(primary_key=True, sa_type=Text)
    # One of the `kept_by_` names above, or empty for a verdict that compares no scorers.
    kept_by: str = Field(primary_key=True, sa_type=Text)
    acceptable: int = Field(sa_type=BigInteger)
    weak: int = Field(sa_type=BigInteger)


class CounterRow(SQLModel, table=True):
    """The revision, and each day's cloud calls."""

    __tablename__ = "counters"

    name: str = Field(primary_key=True, sa_type=Text)
    value: int = Field(sa_type=BigInteger)


class StateRow(SQLModel, table=True):
    __tablename__ = "state"

    key: str = Field(primary_key=True, sa_type=Name)
    value: str = Field(sa_type=Text)


class ConversationRow(SQLModel, table=True):
    __tablename__ = "conversations"

    id: str = Field(primary_key=True, sa_type=Name)
    created_at: datetime
    updated_at: datetime = Field(index=True)
    padding: bytes
    # JSON. NULL marks a deleted conversation, so that a request still under way leaves no text.
    title: str | None = Field(sa_type=Text)


class TurnRow(SQLModel, table=True):
    __tablename__ = "turns"
    __table_args__ = (Index("ix_turns_id", "conversation_id", "id", unique=True),)

    seq: int | None = Field(default=None, primary_key=True, sa_type=_Serial)
    conversation_id: str = Field(sa_type=Name, foreign_key="conversations.id")
    id: str = Field(sa_type=Name)
    created_at: datetime = Field(index=True)
    request_id: str | None = Field(sa_type=Name)
    padding: bytes
    # JSON.
    turn: str = Field(sa_type=Text)


class ImageRow(SQLModel, table=True):
    __tablename__ = "images"

    id: str = Field(primary_key=True, sa_type=Name)
    turn_seq: int = Field(sa_type=_Serial, foreign_key="turns.seq", ondelete="CASCADE", index=True)
    mime_type: str = Field(sa_type=Name)
    padding: bytes
    data: bytes


def _table(row: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(row.__tablename__)]


# Queries use the tables directly: building a model for each row would cost more than the query.
REQUESTS = _table(RequestRow)
DAILY_REQUESTS = _table(DailyRequests)
VERDICTS = _table(VerdictRow)
DAILY_VERDICTS = _table(DailyVerdicts)
COUNTERS = _table(CounterRow)
STATE = _table(StateRow)
CONVERSATIONS = _table(ConversationRow)
TURNS = _table(TurnRow)
IMAGES = _table(ImageRow)
