"""Short ways to make documents and queries for the search index."""

from datetime import UTC, datetime, timedelta

from ticketseg.analysis.search import Document, Key, Passage, Query, Scope
from ticketseg.schemas.spans import Label, Span

NOW = datetime(2026, 3, 1, tzinfo=UTC)
EVERYTHING_PUBLIC = Scope()


def ticket(ticket_id, subject="", text="", *, days_ago=10, source="desk", kind="ticket", **fields):
    fields.setdefault("created_at", NOW - timedelta(days=days_ago))
    passage = Passage(text) if isinstance(text, str) else text
    return Document(key=Key(source, ticket_id, kind), subject=subject, text=[passage], **fields)


def with_error(prose, error):
    start = len(prose) + 1
    return Passage(f"{prose}\n{error}", [Span(start, start + len(error), Label.ERROR, 0.9, False, error)])


def found(index, query, scope=EVERYTHING_PUBLIC, **options):
    query = Query.from_text(query) if isinstance(query, str) else query
    return [hit.key.id for hit in index.search(query, scope, **options)]
