"""Articles, suggestions with their view, and what the search index and its purging need to remember."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003"
down_revision = "0002"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_JSON = sa.JSON().with_variant(JSONB(), "postgresql")

_VIEWS = {
    "articles": "SELECT source, article_id, title, url, text, internal FROM article_state WHERE text IS NOT NULL",
    "suggestions": """
        SELECT t.source, t.ticket_id, t.ticket_key, m.rank, m.kind, m.source AS suggested_source,
               m.cited_id AS suggested_id, m.score, m.same_error, m.shared_terms
        FROM suggestion_matches m JOIN ticket_state t ON t.id = m.ticket_ref""",
}


def _not_null(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    op.create_table(
        "article_state",
        sa.Column("id", _ID, primary_key=True),
        *_not_null(source=sa.Text, article_id=sa.Text, version=sa.Integer, internal=sa.Boolean),
        *(sa.Column(name, sa.Text) for name in ("title", "url", "text")),
        sa.Column("spans", _JSON),
    )
    op.create_index("article_state_name", "article_state", ["article_id", "source"], unique=True)
    op.create_table(
        "suggestion_sets",
        sa.Column("ticket_ref", sa.BigInteger, primary_key=True, autoincrement=False),
        *_not_null(revision=sa.Integer),
    )
    op.create_table(
        "suggestion_matches",
        *_not_null(ticket_ref=sa.BigInteger, score=sa.Double, rank=sa.SmallInteger, same_error=sa.Boolean),
        *_not_null(kind=sa.Text, source=sa.Text, cited_id=sa.Text, section=sa.Text, shared_terms=_JSON),
        sa.PrimaryKeyConstraint("ticket_ref", "rank"),
    )
    op.create_index("suggestion_matches_cited", "suggestion_matches", ["cited_id"])
    op.create_table("search_index", sa.Column("identity", sa.Text, primary_key=True), *_not_null(filled=sa.Boolean))
    op.create_table(
        "purges",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("ticket_ref", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "presences",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *_not_null(since=sa.Double, expires_at=sa.Double, role=sa.Text, place=sa.Text),
    )
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
