"""Analysts' corrections, and the indexes behind their queries."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "corrections",
        sa.Column("part_ref", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("spans", sa.JSON().with_variant(JSONB(), "postgresql"), nullable=False),
        sa.Column("corrected_at", sa.DateTime(timezone=True), nullable=False),
    )
    _drop_corrections_with_their_text()
    op.create_index("part_spans_label", "part_spans", ["label", "confidence"])
    op.create_index("ticket_state_created", "ticket_state", ["created_at"])
    op.create_index(
        "ticket_state_fields",
        "ticket_state",
        ["tags", "attributes"],
        postgresql_using="gin",
        postgresql_ops={"tags": "jsonb_path_ops", "attributes": "jsonb_path_ops"},
        sqlite_where=sa.false(),  # empty: SQLite could not search it
    )
    if op.get_bind().dialect.name == "postgresql":
        _index_words()


def _index_words() -> None:
    """Runs of ASCII letters and digits, so that no locale or extension matters. PostgreSQL's own parser would keep a
    path or a dotted name whole. The cuts keep any text within what a tsvector can hold."""
    op.execute(
        """CREATE FUNCTION span_words(text) RETURNS tsvector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
        SELECT array_to_tsvector(array_remove(
            regexp_split_to_array(lower(left($1, 1000000) COLLATE "C"), '[^a-z0-9]+')::varchar(24)[]::text[], ''))
        $$"""
    )
    op.create_index("part_spans_words", "part_spans", [sa.text("span_words(text)")], postgresql_using="gin")


def _drop_corrections_with_their_text() -> None:
    """A trigger, so that no way of editing, deleting or erasing a text can forget them."""
    trigger = "CREATE TRIGGER drop_correction AFTER UPDATE OF text_digest ON part_state FOR EACH ROW"
    dropping = "DELETE FROM corrections WHERE part_ref = OLD.id;"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} WHEN OLD.text_digest IS NOT NEW.text_digest BEGIN {dropping} END")
        return
    op.execute(
        "CREATE FUNCTION drop_correction() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT "
        f"AS $$ BEGIN {dropping} RETURN NULL; END $$"
    )
    op.execute(f"{trigger} WHEN (OLD.text_digest IS DISTINCT FROM NEW.text_digest) EXECUTE FUNCTION drop_correction()")
