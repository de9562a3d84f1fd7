"""Sending stored parts to the model once more. Their spans stay as they are until the new ones are committed."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, func, select

from ...schemas.routed import Cause, ticket_name
from ..db import bulk
from ..tickets.parts import WITH_TICKET
from ..tickets.tables import part_state, ticket_state
from . import inbox, tables
from .tables import dead_letters

_NOT_WAITING = ~exists().where(tables.inbox.c.part_ref == part_state.c.id)


def outdated(tx: Connection, after: int, limit: int, *, model_version: str) -> Sequence[int]:
    """The next parts that another model segmented, and that do not wait already."""
    query = select(part_state.c.id).where(part_state.c.id > after, part_state.c.model_version != model_version)
    return tx.scalars(query.where(_NOT_WAITING).order_by(part_state.c.id).limit(limit)).all()


def queue(tx: Connection, part_refs: Sequence[int]) -> int:
    """Queues the parts behind live tickets and history, and drops their dead letters. Returns how many it queued."""
    these = bulk.among(tx, part_state.c.id, part_refs)
    # Under the tickets' locks, no edit or deletion comes between looking at a part and queueing it.
    locking = select(ticket_state.c.id).where(ticket_state.c.id.in_(select(part_state.c.ticket_ref).where(these)))
    tx.execute(locking.order_by(ticket_state.c.id).with_for_update())
    query = select(
        *part_state.c["id", "ticket_ref"],
        *ticket_state.c["source", "ticket_id"],
        func.length(part_state.c.text).label("chars"),
    ).select_from(WITH_TICKET)
    entries = [
        inbox.Entry(row.id, row.ticket_ref, ticket_name(row.source, row.ticket_id), Cause.RESEGMENT, row.chars)
        for row in tx.execute(query.where(these, part_state.c.text_digest.is_not(None), _NOT_WAITING))
    ]
    inbox.add(tx, entries)
    bulk.delete(tx, dead_letters.c.part_ref, part_refs)
    return len(entries)
