"""Storing a batch of events: lock and load their tickets, merge in memory, and write back what changed."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, or_, select

from ..schemas.routed import Cause, ticket_name
from . import bulk, inbox, outbox, routing, tables
from .merge import Arrival, Merger, Part, Ticket
from .tables import dead_letters, part_spans, part_state, seen_events, ticket_state

_Name = tuple[str, str]
_TICKET_COLUMNS = ticket_state.c.keys()
_PART_COLUMNS = (
    *("id", "part_id", "revision", "internal", "author_role", "created_at", "updated_at"),
    *("deleted", "field_times", "text_digest"),
)


@dataclass(frozen=True, slots=True)
class Applied:
    taken: list[str]
    """The ticket's name for each event that was new."""
    ignored: list[str]
    """The same for each event that was seen before, or whose ticket is deleted."""


def load_merger(tx: Connection) -> Merger:
    return Merger(bytes.fromhex(tx.execute(select(tables.installation.c.digest_key)).scalar_one()))


def apply(tx: Connection, merger: Merger, arrivals: Sequence[Arrival]) -> Applied:
    """Applies the events in their order.

    Known tickets are locked. When two transactions create the same ticket, one ends in a `ConflictError`.
    """
    digests = [merger.digest(arrival.update) for arrival in arrivals]
    tickets = _load(tx, {(arrival.update.source, arrival.update.ticket_id) for arrival in arrivals}, digests)
    applied = Applied([], [])
    for arrival, digest in zip(arrivals, digests, strict=True):
        update = arrival.update
        name = (update.source, update.ticket_id)
        if name not in tickets:
            time = update.updated_at or arrival.arrived_at
            tickets[name] = Ticket(
                source=update.source, ticket_id=update.ticket_id, created_at=update.created_at or time, updated_at=time
            )
        taken = merger.apply(tickets[name], arrival, digest)
        (applied.taken if taken else applied.ignored).append(ticket_name(*name))
    changed = [ticket for ticket in tickets.values() if ticket.dirty]
    _save_tickets(tx, changed)
    _save_digests(tx, changed)
    _save_parts(tx, changed)
    return applied


def _load(tx: Connection, names: Collection[_Name], digests: Sequence[int]) -> dict[_Name, Ticket]:
    if not names:
        return {}
    ids_by_source: dict[str, list[str]] = defaultdict(list)
    for source, ticket_id in names:
        ids_by_source[source].append(ticket_id)
    columns = ticket_state.c
    named = [(columns.source == key) & bulk.among(tx, columns.ticket_id, ids) for key, ids in ids_by_source.items()]
    locking = select(ticket_state).where(or_(*named)).order_by(columns.id).with_for_update()
    known = {row["id"]: Ticket(**row) for row in tx.execute(locking).mappings()}
    if known:
        parts = select(part_state.c.ticket_ref, part_state.c.model_version, *part_state.c[*_PART_COLUMNS])
        for row in tx.execute(parts.where(bulk.among(tx, part_state.c.ticket_ref, known))):
            known[row.ticket_ref].parts[row.part_id] = Part(model_version=row.model_version, **_row(row, _PART_COLUMNS))
        # The + keeps the planner from probing the index for every pair of a ticket and a digest.
        seen = select(seen_events).where(
            bulk.among(tx, seen_events.c.ticket_ref, known), bulk.among(tx, seen_events.c.digest + 0, digests)
        )
        for ticket_ref, digest, is_marker in tx.execute(seen):
            (known[ticket_ref].seen_markers if is_marker else known[ticket_ref].seen).add(digest)
    return {(ticket.source, ticket.ticket_id): ticket for ticket in known.values()}


def _row(record: object, columns: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in columns}


def _save_tickets(tx: Connection, tickets: Sequence[Ticket]) -> None:
    bulk.update(tx, ticket_state, [_row(ticket, _TICKET_COLUMNS) for ticket in tickets if ticket.id])
    new = [ticket for ticket in tickets if not ticket.id]
    for ticket, new_id in zip(new, bulk.new_ids(tx, ticket_state, len(new)), strict=False):
        ticket.id = new_id
    new.sort(key=lambda ticket: (ticket.ticket_id, ticket.source))  # so that rivals conflict, and do not deadlock
    bulk.insert(tx, ticket_state, [_row(ticket, _TICKET_COLUMNS) for ticket in new])


def _save_digests(tx: Connection, tickets: Sequence[Ticket]) -> None:
    if forgetting := [ticket.id for ticket in tickets if ticket.forgets]:
        of_these = bulk.among(tx, seen_events.c.ticket_ref, forgetting)
        tx.execute(seen_events.delete().where(of_these, ~seen_events.c.is_marker))
    rows = [
        {"ticket_ref": ticket.id, "digest": digest, "is_marker": is_marker}
        for ticket in tickets
        for digest, is_marker in ticket.new_digests.items()
    ]
    bulk.insert(tx, seen_events, rows)


def _save_parts(tx: Connection, tickets: Sequence[Ticket]) -> None:
    changed = [(ticket, part) for ticket in tickets for part in ticket.parts.values() if part.dirty]
    stored = [part for _, part in changed if part.id]
    rewritten = [part for part in stored if part.cause not in {None, Cause.FIELDS}]
    kept = [part for part in stored if part.cause in {None, Cause.FIELDS}]
    bulk.update(tx, part_state, [_row(part, _PART_COLUMNS) for part in kept])
    bulk.update(tx, part_state, [_row_with_text(part) for part in rewritten])
    # With its inbox row goes any worker's right to commit spans of the old text.
    for reference in (tables.inbox.c.part_ref, part_spans.c.part_ref, dead_letters.c.part_ref):
        bulk.delete(tx, reference, [part.id for part in rewritten])

    new = [(ticket, part) for ticket, part in changed if not part.id]
    for (_, part), new_id in zip(new, bulk.new_ids(tx, part_state, len(new)), strict=False):
        part.id = new_id
    rows = [_row_with_text(part) | {"ticket_ref": ticket.id, "sent_to_logs": False} for ticket, part in new]
    bulk.insert(tx, part_state, rows)

    inbox.add(
        tx,
        [
            inbox.Entry(part.id, ticket.id, ticket_name(ticket.source, ticket.ticket_id), part.cause, len(text.text))
            for ticket, part in changed
            if part.cause and (text := part.new_text)
        ],
    )
    retracted = [part.id for _, part in changed if part.cause is Cause.DELETION]
    outbox.withdraw(tx, part_refs=retracted, ticket_refs=[ticket.id for ticket in tickets if ticket.deleted])
    routing.route_stored(tx, retracted, Cause.DELETION)
    # A part that still waits for the model is routed when its spans are committed, with the fields of that moment.
    routing.route_stored(tx, [part.id for part in kept if part.cause and part.model_version], Cause.FIELDS)


def _row_with_text(part: Part) -> dict[str, Any]:
    text = part.new_text
    has_markup = text and (text.code_blocks or text.quotes)
    return _row(part, _PART_COLUMNS) | {
        "text": text and text.text,
        "markup": {"code_blocks": text.code_blocks, "quotes": text.quotes} if text and has_markup else None,
        "model_version": None,
    }
