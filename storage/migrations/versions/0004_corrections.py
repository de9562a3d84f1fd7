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
