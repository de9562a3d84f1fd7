"""The tables of retrieval. The index itself lies outside the database, and can be rebuilt from it."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, SmallInteger, Table, Text, false

from ..db.tables import Id, Json, metadata

# A removed article keeps its row without content, so that its version goes on rising.
article_state = Table(
    "article_state",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("article_id", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("internal", Boolean, nullable=False),
    Column("title", Text),
    Column("url", Text),
    Column("text", Text),
    Column("spans", Json),  # [[start, end, label, confidence, is_log]]
    Index("article_state_name", "article_id", "source", unique=True),
)

# A ticket that first came live has a row. At revision 0 its suggestions are still due.
suggestion_sets = Table(
    "suggestion_sets",
    metadata,
    Column("ticket_ref", BigInteger, primary_key=True, autoincrement=False),
    Column("revision", Integer, nullable=False),
)

# Holds no text of what is cited. The shared terms are words of the asking ticket.
suggestion_matches = Table(
    "suggestion_matches",
    metadata,
    Column("ticket_ref", BigInteger, primary_key=True),
    Column("rank", SmallInteger, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("cited_id", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("section", Text, nullable=False),
    Column("same_error", Boolean, nullable=False),
    Column("shared_terms", Json, nullable=False),
    Index("suggestion_matches_cited", "cited_id"),
)

# At most one row: the index that is fed from this database.
search_index = Table(
    "search_index",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("filled", Boolean, nullable=False),  # it has had everything that was stored before it came into use
)

# A row says that text was removed or replaced, and may still lie in the bytes of files.
purges = Table(
    "purges",
    metadata,
    Column("id", Id, primary_key=True),
    Column("ticket_ref", BigInteger),  # null for an article
    Column("index_only", Boolean, nullable=False, server_default=false()),  # all but the search index has had it
    Column("noted_at", Double),  # seconds since 1970
    sqlite_autoincrement=True,  # a purge clears ids that it read earlier, so none may be used twice
)

# A row is a living worker, which renews it.
presences = Table(
    "presences",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("role", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("since", Double, nullable=False),  # both in seconds since 1970, by the database's clock
    Column("expires_at", Double, nullable=False),
)
