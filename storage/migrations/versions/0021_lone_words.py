"""A search for a message also has the words that are in none of its phrases."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("waiting_searches", sa.Column("words", sa.JSON().with_variant(JSONB(), "postgresql")))
