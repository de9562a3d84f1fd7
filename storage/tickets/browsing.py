"""Pages of spans and tickets, newest first, and one ticket in full."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, RowMapping, Text, func, select

from ..db import bulk
from .filters import SegmentFilter, TicketFilter
from .queries import SEGMENTS
from .tables import corrections, part_spans, part_state, ticket_state

_TICKETS = select(
    *ticket_state.c["id", "source", "ticket_id", "ticket_key", "subject", "status", "url", "tags", "attributes"],
    *ticket_state.c["created_at", "updated_at"],
).where(~ticket_state.c.deleted)


def segments(
    tx: Connection, wanted: SegmentFilter, limit: int, after: tuple[datetime, int, int] | None
) -> Sequence[RowMapping]:
    """`after` is the `created_at`, `part_ref` and `start` of the last row of the page before."""
    created, part, start = part_state.c.created_at, part_state.c.id, part_spans.c.start_offset
    query = SEGMENTS.add_columns(part.label("part_ref")).where(*wanted.conditions(tx))
    if after:
        time, last_part, last_start = after
        further = (created < time) | (part < last_part) | ((part == last_part) & (start > last_start))
        query = query.where(created <= time, further)
    return tx.execute(query.order_by(created.desc(), part.desc(), start).limit(limit)).mappings().all()


def tickets(
    tx: Connection, wanted: TicketFilter, limit: int, after: tuple[datetime, int] | None
) -> list[dict[str, Any]]:
    """`after` is the `created_at` and `id` of the last row of the page before."""
    created, ticket = ticket_state.c.created_at, ticket_state.c.id
    query = _TICKETS.where(*wanted.conditions(tx))
    if after:
        query = query.where(created <= after[0], (created < after[0]) | (ticket < after[1]))
    rows = tx.execute(query.order_by(created.desc(), ticket.desc()).limit(limit)).mappings().all()
    counts = _span_counts(tx, [row["id"] for row in rows])
    return [{**row, "spans_by_label": counts[row["id"]]} for row in rows]


def ticket(tx: Connection, source: str, ticket_id: str) -> dict[str, Any] | None:
    """With its `parts` in the order of their writing, each with its `spans` and its `correction`."""
    named = _TICKETS.where(ticket_state.c.source == source, ticket_state.c.ticket_id == ticket_id)
    if (found := tx.execute(named).mappings().first()) is None:
        return None
    query = (
        select(
            *part_state.c["id", "part_id", "text", "internal", "author_role", "created_at", "model_version"],
            part_state.c.text_digest.cast(Text).label("text_version"),
            corrections.c.spans.label("correction"),
        )
        .outerjoin(corrections, corrections.c.part_ref == part_state.c.id)
        .where(part_state.c.ticket_ref == found["id"], part_state.c.text.is_not(None))
        .order_by(part_state.c.part_id != "subject", part_state.c.part_id != "description")
        .order_by(part_state.c.created_at, part_state.c.id)
    )
    parts: dict[int, dict[str, Any]] = {row["id"]: {**row, "spans": []} for row in tx.execute(query).mappings()}
    spans = select(part_spans).where(bulk.among(tx, part_spans.c.part_ref, parts)).order_by(part_spans.c.start_offset)
    for span in tx.execute(spans).mappings():
        parts[span["part_ref"]]["spans"].append({**span, "start": span["start_offset"], "end": span["end_offset"]})
    return {**found, "spans_by_label": _span_counts(tx, [found["id"]])[found["id"]], "parts": list(parts.values())}


def _span_counts(tx: Connection, ticket_refs: Sequence[int]) -> dict[int, dict[str, int]]:
    query = (
        select(part_state.c.ticket_ref, part_spans.c.label, func.count())
        .join(part_spans, part_spans.c.part_ref == part_state.c.id)
        .where(bulk.among(tx, part_state.c.ticket_ref, ticket_refs))
        .group_by(part_state.c.ticket_ref, part_spans.c.label)
    )
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for ticket_ref, label, count in tx.execute(query):
        counts[ticket_ref][label] = count
    return counts
