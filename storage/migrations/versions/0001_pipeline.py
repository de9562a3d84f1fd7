"""Tickets, parts and spans with their views; the inbox, the outbox and dead letters."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_JSON = sa.JSON().with_variant(JSONB(), "postgresql")
_TIME = sa.DateTime(timezone=True)

_VIEWS = {
    "tickets": """
        SELECT source, ticket_id, ticket_key, subject, status, url, tags, attributes, created_at, updated_at
        FROM ticket_state WHERE NOT deleted""",
    "parts": """
        SELECT t.source, t.ticket_id, t.ticket_key, p.part_id, p.revision, p.text, p.internal, p.author_role,
               p.created_at, p.updated_at, p.model_version
        FROM part_state p JOIN ticket_state t ON t.id = p.ticket_ref WHERE p.text IS NOT NULL""",
    "segments": """
        SELECT t.source, t.ticket_id, t.ticket_key, p.part_id, s.label, s.start_offset, s.end_offset, s.text,
               s.confidence, s.is_log, s.quoted, p.internal, p.created_at, p.model_version
        FROM part_spans s JOIN part_state p ON p.id = s.part_ref JOIN ticket_state t ON t.id = p.ticket_ref""",
}


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


def upgrade() -> None:
    installation = op.create_table("installation", sa.Column("digest_key", sa.Text, primary_key=True))
    op.bulk_insert(installation, [{"digest_key": secrets.token_hex(32)}])
    _create_tickets()
    _create_queues()
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def _create_tickets() -> None:
    op.create_table(
        "ticket_state",
        sa.Column("id", _ID, primary_key=True),
        *_required(source=sa.Text, ticket_id=sa.Text, created_at=_TIME, updated_at=_TIME, deleted=sa.Boolean),
        *_required(field_times=_JSON),
        *_optional(ticket_key=sa.Text, subject=sa.Text, status=sa.Text, url=sa.Text, tags=_JSON, attributes=_JSON),
    )
    op.create_index("ticket_state_name", "ticket_state", ["ticket_id", "source"], unique=True)
    _partial_index("ticket_state_key", "ticket_state", ["ticket_key"], "ticket_key IS NOT NULL")
    op.create_table(
        "part_state",
        sa.Column("id", _ID, primary_key=True),
        *_required(ticket_ref=sa.BigInteger, part_id=sa.Text, revision=sa.Integer, created_at=_TIME, updated_at=_TIME),
        *_required(internal=sa.Boolean, deleted=sa.Boolean, sent_to_logs=sa.Boolean, field_times=_JSON),
        *_optional(author_role=sa.Text, model_version=sa.Text, text_digest=sa.BigInteger, markup=_JSON, text=sa.Text),
    )
    op.create_index("part_state_name", "part_state", ["ticket_ref", "part_id"], unique=True)
    op.create_index("part_state_created", "part_state", ["created_at"])
    op.create_table(
        "part_spans",
        *_required(part_ref=sa.BigInteger, start_offset=sa.Integer, end_offset=sa.Integer, confidence=sa.Double),
        *_required(is_log=sa.Boolean, quoted=sa.Boolean, label=sa.Text, text=sa.Text),
        sa.PrimaryKeyConstraint("part_ref", "start_offset"),
    )
    op.create_table(
        "seen_events",
        *_required(ticket_ref=sa.BigInteger, digest=sa.BigInteger, is_marker=sa.Boolean),
        sa.PrimaryKeyConstraint("ticket_ref", "digest"),
    )


def _create_queues() -> None:
    op.create_table(
        "inbox",
        sa.Column("part_ref", sa.BigInteger, primary_key=True, autoincrement=False),
        *_required(ticket_ref=sa.BigInteger, queued_at=_TIME, chars=sa.Integer, priority=sa.SmallInteger),
        *_required(attempts=sa.SmallInteger, cause=sa.Text, ticket_name=sa.Text),
        *_optional(lease_ref=sa.BigInteger, failure=sa.Text, batch_limit=sa.Integer),
    )
    _partial_index("inbox_waiting", "inbox", ["priority", "queued_at", "part_ref"], "lease_ref IS NULL")
    _partial_index("inbox_leased", "inbox", ["lease_ref"], "lease_ref IS NOT NULL")
    op.create_table(
        "leases",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *_required(expires_at=sa.Double, started=sa.Boolean),
    )
    op.create_table(
        "finished_leases",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *_required(finished_at=sa.Double, parts=sa.Integer),
    )
    op.create_table(
        "outbox",
        sa.Column("id", _ID, primary_key=True),
        *_optional(ticket_ref=sa.BigInteger, part_ref=sa.BigInteger),
        *_required(size_bytes=sa.Integer, stream=sa.Text, key=sa.Text, payload=sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dead_letters",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(stage=sa.Text, reason=sa.Text, position=sa.Text, created_at=_TIME),
        *_optional(source=sa.Text, ticket_id=sa.Text, part_id=sa.Text, part_ref=sa.BigInteger),
        *_optional(kafka_topic=sa.Text, kafka_partition=sa.Integer, kafka_offset=sa.BigInteger),
    )
    op.create_index("dead_letters_part", "dead_letters", ["part_ref"])
    if op.get_bind().dialect.name == "postgresql":
        # Rows pass through these in seconds: vacuum early, and do not compress what is about to be deleted.
        for queue in ("inbox", "leases", "finished_leases", "outbox"):
            op.execute(
                f"ALTER TABLE {queue} SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, "
                "autovacuum_vacuum_cost_delay = 0, toast_tuple_target = 8160)"
            )
