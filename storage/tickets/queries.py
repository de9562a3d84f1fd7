"""What people ask of the database."""

from collections.abc import Generator, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from ...schemas.spans import Label
from ..queues.tables import dead_letters, inbox, outbox
from .filters import SegmentFilter
from .tables import part_spans, part_state, ticket_state

__all__ = ["SEGMENTS", "SegmentFilter", "contents", "queues", "segments"]

SEGMENTS = (
    select(
        *ticket_state.c["source", "ticket_id", "ticket_key"],
        part_state.c.part_id,
        part_spans.c.start_offset.label("start"),
        part_spans.c.end_offset.label("end"),
        *part_spans.c["label", "confidence", "is_log", "quoted"],
        *part_state.c["internal", "created_at", "model_version"],
        part_spans.c.text,
    )
    .join_from(part_spans, part_state, part_state.c.id == part_spans.c.part_ref)
    .join(ticket_state, ticket_state.c.id == part_state.c.ticket_ref)
)


def segments(tx: Connection, wanted: SegmentFilter, limit: int | None = None) -> Generator[Mapping[Any, Any]]:
    """Streams spans, in the order in which their parts were first stored."""
    query = SEGMENTS.where(*wanted.conditions(tx)).order_by(part_spans.c.part_ref, part_spans.c.start_offset)
    with tx.execute(query.limit(limit).execution_options(yield_per=1000)) as rows:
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
