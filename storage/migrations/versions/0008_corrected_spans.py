"""Corrections become their parts' spans, and the views say so. The upgrade then applies the stored ones."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0008"
down_revision = "0007"

_VIEWS = {
    "parts": """
        SELECT t.source, t.ticket_id, t.ticket_key, p.part_id, p.revision, p.text, p.internal, p.author_role,
               p.created_at, p.updated_at, p.model_version,
               EXISTS (SELECT 1 FROM corrections c WHERE c.part_ref = p.id) AS corrected
        FROM part_state p JOIN ticket_state t ON t.id = p.ticket_ref WHERE p.text IS NOT NULL""",
    "segments": """
        SELECT t.source, t.ticket_id, t.ticket_key, p.part_id, s.label, s.start_offset, s.end_offset, s.text,
               s.confidence, s.is_log, s.quoted, p.internal, p.created_at, p.model_version, s.corrected
        FROM part_spans s JOIN part_state p ON p.id = s.part_ref JOIN ticket_state t ON t.id = p.ticket_ref""",
    "error_sightings": """
        SELECT g.fingerprint, t.source, t.ticket_id, t.ticket_key, p.part_id, s.start_offset, s.end_offset,
               substr(p.text, s.start_offset + 1, s.end_offset - s.start_offset) AS text, p.internal, p.created_at,
               EXISTS (SELECT 1 FROM corrections c WHERE c.part_ref = p.id) AS corrected
        FROM fault_sightings s JOIN group_state g ON g.id = s.group_ref JOIN ticket_state t ON t.id = s.ticket_ref
        JOIN part_state p ON p.id = s.part_ref AND p.text_digest = s.text_digest""",
}


def upgrade() -> None:
    op.add_column("part_spans", sa.Column("corrected", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("corrections", sa.Column("model_spans", sa.JSON().with_variant(JSONB(), "postgresql")))
    for name, query in _VIEWS.items():
        if op.get_bind().dialect.name == "postgresql":  # in place, so that grants and users' own views stay
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
        else:
            op.execute(f"DROP VIEW {name}")
            op.execute(f"CREATE VIEW {name} AS {query}")
