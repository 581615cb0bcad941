"""Create the tables."""

import sqlalchemy as sa
import sqlmodel.sql.sqltypes
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("updated_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("padding", sa.LargeBinary(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        op.f("ix_conversations_updated_at"), "conversations", ["updated_at"], unique=False
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "daily_requests",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("background", sa.Boolean(), nullable=False),
        sa.Column("requests", sa.BigInteger(), nullable=False),
        sa.Column("local", sa.BigInteger(), nullable=False),
        sa.Column("cloud", sa.BigInteger(), nullable=False),
        sa.Column("retried", sa.BigInteger(), nullable=False),
        sa.Column("local_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cloud_tokens", sa.BigInteger(), nullable=False),
        sa.Column("local_seconds", sa.Double(), nullable=False),
        sa.Column("measured_seconds", sa.Double(), nullable=False),
        sa.Column("local_wh", sa.Double(), nullable=False),
        sa.Column("local_co2_g", sa.Double(), nullable=False),
        sa.Column("spent_wh", sa.Double(), nullable=False),
        sa.Column("spent_ml", sa.Double(), nullable=False),
        sa.Column("spent_co2_g", sa.Double(), nullable=False),
        sa.Column("baseline_wh", sa.Double(), nullable=False),
        sa.Column("baseline_ml", sa.Double(), nullable=False),
        sa.Column("baseline_co2_g", sa.Double(), nullable=False),
        sa.Column("kept_by_both", sa.BigInteger(), nullable=False),
        sa.Column("kept_by_rules", sa.BigInteger(), nullable=False),
        sa.Column("kept_by_learned", sa.BigInteger(), nullable=False),
        sa.Column("kept_by_neither", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "task", "background"),
    )
    op.create_table(
        "daily_verdicts",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("kept_by", sa.Text(), nullable=False),
        sa.Column("acceptable", sa.BigInteger(), nullable=False),
        sa.Column("weak", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "source", "kept_by"),
    )
    op.create_table(
        "requests",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=True),
        sa.Column("local_model", sa.Text(), nullable=False),
        sa.Column("served_by", sa.Text(), nullable=True),
        sa.Column("tried_local", sa.Boolean(), nullable=False),
        sa.Column("background", sa.Boolean(), nullable=False),
        sa.Column("padding", sa.LargeBinary(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("messages", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index(
        "ix_requests_conversation_id",
        "requests",
        ["conversation_id"],
        unique=False,
        sqlite_where=sa.text("conversation_id IS NOT NULL"),
        postgresql_where=sa.text("conversation_id IS NOT NULL"),
    )
    op.create_index(op.f("ix_requests_created_at"), "requests", ["created_at"], unique=False)
    op.create_index(op.f("ix_requests_id"), "requests", ["id"], unique=True)
    op.create_table(
        "state",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "verdicts",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("teaches", sa.Boolean(), nullable=False),
        sa.Column("acceptable", sa.Boolean(), nullable=True),
        sa.Column("score", sa.Integer(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("signals", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", "source"),
    )
    op.create_index(op.f("ix_verdicts_revision"), "verdicts", ["revision"], unique=True)
    op.create_index(
        "ix_verdicts_task",
        "verdicts",
        ["model", "task", "teaches", "created_at", "source", "acceptable"],
        unique=False,
    )
    op.create_table(
        "turns",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sqlmodel.sql.sqltypes.UTCDateTime(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=True),
        sa.Column("padding", sa.LargeBinary(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversations.id"],
        ),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index(op.f("ix_turns_created_at"), "turns", ["created_at"], unique=False)
    op.create_index("ix_turns_id", "turns", ["conversation_id", "id"], unique=True)
    op.create_table(
        "images",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("turn_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("mime_type", sa.Text(), nullable=False),
        sa.Column("padding", sa.LargeBinary(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["turn_seq"], ["turns.seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_images_turn_seq"), "images", ["turn_seq"], unique=False)


def downgrade() -> None:
    op.drop_index(op.f("ix_images_turn_seq"), table_name="images")
    op.drop_table("images")
    op.drop_index("ix_turns_id", table_name="turns")
    op.drop_index(op.f("ix_turns_created_at"), table_name="turns")
    op.drop_table("turns")
    op.drop_index("ix_verdicts_task", table_name="verdicts")
    op.drop_index(op.f("ix_verdicts_revision"), table_name="verdicts")
    op.drop_table("verdicts")
    op.drop_table("state")
    op.drop_index(op.f("ix_requests_id"), table_name="requests")
    op.drop_index(op.f("ix_requests_created_at"), table_name="requests")
    op.drop_index(
        "ix_requests_conversation_id",
        table_name="requests",
        sqlite_where=sa.text("conversation_id IS NOT NULL"),
        postgresql_where=sa.text("conversation_id IS NOT NULL"),
    )
    op.drop_table("requests")
    op.drop_table("daily_verdicts")
    op.drop_table("daily_requests")
    op.drop_table("counters")
    op.drop_index(op.f("ix_conversations_updated_at"), table_name="conversations")
    op.drop_table("conversations")
