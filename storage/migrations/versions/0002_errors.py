"""Error groups and log templates, with their views."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_REF = sa.BigInteger
_TIME = sa.DateTime(timezone=True)

_VIEWS = {
    "error_groups": """
        SELECT fingerprint, coalesce(name, title) AS title, ticket_count, first_seen, last_seen, reason, exception,
               language, muted
        FROM group_state WHERE ticket_count > 0""",
    "error_sightings": """
        SELECT g.fingerprint, t.source, t.ticket_id, t.ticket_key, p.part_id, s.start_offset, s.end_offset,
               substr(p.text, s.start_offset + 1, s.end_offset - s.start_offset) AS text, p.internal, p.created_at
        FROM fault_sightings s JOIN group_state g ON g.id = s.group_ref JOIN ticket_state t ON t.id = s.ticket_ref
        JOIN part_state p ON p.id = s.part_ref AND p.text_digest = s.text_digest""",
    "log_templates": """
        SELECT template_id, text AS template, ticket_count, line_count, first_seen, last_seen FROM template_state""",
    "log_template_sightings": """
        SELECT m.template_id, t.source, t.ticket_id, t.ticket_key, p.part_id, u.line_count, p.internal, p.created_at
        FROM template_uses u JOIN template_state m ON m.id = u.template_ref JOIN ticket_state t ON t.id = u.ticket_ref
        JOIN part_state p ON p.id = u.part_ref WHERE p.text_digest IS NOT NULL""",
}


def _columns(*, nullable: bool = False, **types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name, kind in types.items()]


def upgrade() -> None:
    op.create_table(
        "analysed_parts", sa.Column("part_ref", _REF, primary_key=True, autoincrement=False), *_columns(stamp=sa.Text)
    )
    _create_groups()
    _create_templates()
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def _create_groups() -> None:
    op.create_table(
        "group_state",
        sa.Column("id", _ID, primary_key=True),
        *_columns(ticket_count=sa.Integer, muted=sa.Boolean, announced=sa.Boolean, fingerprint=sa.Text),
        *_columns(nullable=True, first_seen=_TIME, last_seen=_TIME, spiking_at=_TIME, merged_into=_REF),
        *_columns(nullable=True, name=sa.Text, title=sa.Text, reason=sa.Text, exception=sa.Text, language=sa.Text),
    )
    op.create_index("group_state_fingerprint", "group_state", ["fingerprint"], unique=True)
    op.create_index("group_state_size", "group_state", ["ticket_count", "fingerprint"])
    op.create_index("group_state_first_seen", "group_state", ["first_seen"])
    op.create_index("group_state_merged", "group_state", ["merged_into"])
    op.create_table(
        "fault_sightings",
        sa.Column("id", _ID, primary_key=True),
        *_columns(group_ref=_REF, ticket_ref=_REF, part_ref=_REF, text_digest=sa.BigInteger, created_at=_TIME),
        *_columns(start_offset=sa.Integer, end_offset=sa.Integer, fingerprint=sa.Text, title=sa.Text, reason=sa.Text),
        *_columns(nullable=True, exception=sa.Text, language=sa.Text),
    )
    op.create_index("fault_sightings_group", "fault_sightings", ["group_ref", "created_at", "part_ref"])
    op.create_index("fault_sightings_ticket", "fault_sightings", ["ticket_ref"])
    op.create_table(
        "group_tickets",
        *_columns(ticket_ref=_REF, group_ref=_REF, first_seen=_TIME, last_seen=_TIME, source=sa.Text),
        sa.PrimaryKeyConstraint("ticket_ref", "group_ref"),
    )
    op.create_index("group_tickets_group", "group_tickets", ["group_ref", "first_seen", "ticket_ref"])
    op.create_index("group_tickets_last_seen", "group_tickets", ["last_seen"])


def _create_templates() -> None:
    op.create_table(
        "template_state",
        sa.Column("id", _ID, primary_key=True),
        *_columns(line_count=sa.BigInteger, ticket_count=sa.Integer, template_id=sa.Text, bucket=sa.Text, text=sa.Text),
        *_columns(nullable=True, first_seen=_TIME, last_seen=_TIME),
    )
    op.create_index("template_state_name", "template_state", ["template_id"], unique=True)
    op.create_index("template_state_bucket", "template_state", ["bucket"])
    op.create_index("template_state_size", "template_state", ["ticket_count", "template_id"])
    op.create_table(
        "template_uses",
        *_columns(ticket_ref=_REF, template_ref=_REF, part_ref=_REF, created_at=_TIME, line_count=sa.Integer),
        *_columns(text=sa.Text),
        sa.PrimaryKeyConstraint("ticket_ref", "template_ref", "part_ref"),
    )
    op.create_index("template_uses_template", "template_uses", ["template_ref", "created_at"])
