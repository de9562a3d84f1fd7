"""What people ask of the database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from ..schemas.spans import Label
from .tables import dead_letters, inbox, outbox, part_spans, part_state, ticket_state

_SEGMENT_COLUMNS = (
    *ticket_state.c["source", "ticket_id", "ticket_key"],
    part_state.c.part_id,
    part_spans.c.start_offset.label("start"),
    part_spans.c.end_offset.label("end"),
    *part_spans.c["label", "confidence", "is_log", "quoted"],
    *part_state.c["internal", "created_at", "model_version"],
    part_spans.c.text,
)
SEGMENT_FIELDS = [column.name for column in _SEGMENT_COLUMNS]


@dataclass(frozen=True, slots=True, kw_only=True)
class SegmentFilter:
    """A span has to meet every field that is given, and one of a field's values."""

    labels: Sequence[Label] = ()
    sources: Sequence[str] = ()
    tickets: Sequence[str] = ()
    """Ids or keys."""
    since: datetime | None = None
    """By the part's `created_at`."""
    until: datetime | None = None
    words: Sequence[str] = ()
    """All of these occur in the span, in any case."""

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        if self.labels:
            yield part_spans.c.label.in_([label.value for label in self.labels])
        if self.sources:
            yield ticket_state.c.source.in_(self.sources)
        if self.tickets:
            yield ticket_state.c.ticket_id.in_(self.tickets) | ticket_state.c.ticket_key.in_(self.tickets)
        if self.since:
            yield part_state.c.created_at >= self.since
        if self.until:
            yield part_state.c.created_at < self.until
        for word in self.words:
            yield part_spans.c.text.icontains(word, autoescape=True)


def segments(tx: Connection, wanted: SegmentFilter, limit: int | None = None) -> Iterator[Mapping[Any, Any]]:
    """Streams spans with `SEGMENT_FIELDS`, in the order in which their parts were first stored."""
    query = (
        select(*_SEGMENT_COLUMNS)
        .join_from(part_spans, part_state, part_state.c.id == part_spans.c.part_ref)
        .join(ticket_state, ticket_state.c.id == part_state.c.ticket_ref)
        .where(*wanted.conditions())
        .order_by(part_spans.c.part_ref, part_spans.c.start_offset)
        .limit(limit)
    )
    with tx.execute(query.execution_options(yield_per=1000)) as rows:
        yield from rows.mappings()


def contents(tx: Connection) -> dict[str, Any]:
    """How much is stored."""
    parts = _counts(tx, part_state.c.model_version, part_state.c.text_digest.is_not(None))
    spans = _counts(tx, part_spans.c.label)
    return {
        "tickets": tx.scalar(select(func.count()).where(~ticket_state.c.deleted)),
        "parts": sum(parts.values()),
        "spans": sum(spans.values()),
        "spans_by_label": {label.value: spans.get(label.value, 0) for label in Label},
        "model_versions": {version: count for version, count in parts.items() if version is not None},
    }


def queues(tx: Connection) -> dict[str, Any]:
    """How much is unfinished."""
    backlog = _counts(tx, inbox.c.cause)
    oldest = tx.scalar(select(func.min(inbox.c.queued_at)))
    return {
        "backlog": sum(backlog.values()),
        "backlog_by_cause": backlog,
        "oldest_waiting_seconds": oldest and round((datetime.now(UTC) - oldest).total_seconds(), 1),
        "outbox": tx.scalar(select(func.count()).select_from(outbox)),
        "dead_letters": tx.scalar(select(func.count()).select_from(dead_letters)),
    }


def _counts(tx: Connection, column: ColumnElement[Any], *conditions: ColumnElement[bool]) -> dict[Any, int]:
    return {row[0]: row[1] for row in tx.execute(select(column, func.count()).where(*conditions).group_by(column))}
