"""Keeps the upkeep of the word index from holding up tickets."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    # Each ANALYZE would take seconds to split 30,000 spans into words. A search judges its words by its own sample.
    op.execute("ALTER INDEX part_spans_words ALTER COLUMN 1 SET STATISTICS 0")
    # The batch that fills the list has to merge it, which at the default of 4 MB takes 300 ms.
    op.execute("ALTER INDEX part_spans_words SET (gin_pending_list_limit = 512)")
