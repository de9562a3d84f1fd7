"""Analysts' corrections of the model's spans, kept as training data. They hold offsets and labels, and no text."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, RowMapping, select

from .tables import corrections, part_state, ticket_state


def lock_part(tx: Connection, source: str, ticket_id: str, part_id: str) -> RowMapping | None:
    """The part's `id`, `text` and `text_digest`, which no event can change until the transaction ends."""
    ticket = select(ticket_state.c.id).where(ticket_state.c.source == source, ticket_state.c.ticket_id == ticket_id)
    query = select(*part_state.c["id", "text", "text_digest"]).where(
        part_state.c.ticket_ref == ticket.scalar_subquery(),
        part_state.c.part_id == part_id,
        part_state.c.text.is_not(None),
    )
    return tx.execute(query.with_for_update()).mappings().first()


def save(tx: Connection, part_ref: int, spans: Sequence[dict[str, Any]]) -> None:
    drop(tx, part_ref)
    tx.execute(corrections.insert().values(part_ref=part_ref, spans=list(spans), corrected_at=datetime.now(UTC)))


def drop(tx: Connection, part_ref: int) -> None:
    tx.execute(corrections.delete().where(corrections.c.part_ref == part_ref))


def examples(tx: Connection) -> Iterator[dict[str, Any]]:
    """Streams the corrected parts in the shape that training reads."""
    query = (
        select(*ticket_state.c["source", "ticket_id"], *part_state.c["part_id", "text"], corrections.c.spans)
        .join_from(corrections, part_state, part_state.c.id == corrections.c.part_ref)
        .join(ticket_state, ticket_state.c.id == part_state.c.ticket_ref)
        .order_by(corrections.c.part_ref)
    )
    with tx.execute(query.execution_options(yield_per=100)) as rows:
        for row in rows:
            spans = [{name: span[name] for name in ("start", "end", "label")} for span in row.spans]  # JSONB reorders
            yield {"id": f"{row.source}:{row.ticket_id}:{row.part_id}", "text": row.text, "spans": spans}
