"""Storing a batch of events: lock and load their tickets, merge in memory, and write back what changed."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, starmap
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from ...schemas.events import DESCRIPTION_PART
from ...schemas.routed import Cause, ticket_name
from ...storage.db import bulk
from ...storage.db.tables import installation
from ...storage.queues import inbox, purges, tables
from ...storage.queues.tables import dead_letters
from ...storage.search import suggestions
from ...storage.tickets import names, seen_events
from ...storage.tickets.names import Name
from ...storage.tickets.records import LAST_ACTIVE, Arrival, Part, Ticket, microseconds
from ...storage.tickets.tables import part_spans, part_state, ticket_state
from . import retracting
from .rules import expiry, routing
from .rules.merge import Merger
from .rules.redeliveries import delivery_digest

_TICKET_COLUMNS = ticket_state.c.keys()
_PART_COLUMNS = (
    *("id", "part_id", "revision", "internal", "author_role", "created_at", "updated_at"),
    *("deleted", "field_times", "restored_by", "alias", "text_digest", "wording_digest"),
)


@dataclass(frozen=True, slots=True)
class Applied:
    taken: list[str]
    """The ticket's name for each event that was new."""
    ignored: list[str]
    """The same for each event that is nothing new, or whose ticket is deleted."""


def load_merger(tx: Connection) -> Merger:
    return Merger(bytes.fromhex(tx.execute(select(installation.c.digest_key)).scalar_one()))


def apply(tx: Connection, merger: Merger, arrivals: Sequence[Arrival]) -> Applied:
    """Applies the events in their order.

    Known tickets are locked. When two transactions create the same ticket, one ends in a `ConflictError`.
    """
    digests = [merger.digest(arrival.update) for arrival in arrivals]
    tickets = load(tx, {(arrival.update.source, arrival.update.ticket_id) for arrival in arrivals})
    undated = (pair for pair in zip(arrivals, digests, strict=True) if not pair[0].update.updated_at)
    seen_events.load(tx, tickets.values(), chain(digests, starmap(delivery_digest, undated)))
    _load_texts_without_wording(tx, _repeated_parts(tickets, arrivals))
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
    save(tx, [ticket for ticket in tickets.values() if ticket.dirty or any(one.dirty for one in ticket.parts.values())])
    return applied


def erase(tx: Connection, erased: Collection[Name]) -> None:
    """Deletes tickets so that no restore brings them back. One that is not stored gets the marker all the same."""
    merger, now = load_merger(tx), datetime.now(UTC)
    tickets = load(tx, erased)
    for source, ticket_id in erased:
        blank = Ticket(source=source, ticket_id=ticket_id, created_at=now, updated_at=now)
        merger.erase(tickets.setdefault((source, ticket_id), blank), now)
    save(tx, list(tickets.values()))
    seen_events.drop(tx, tickets.values())
    # Those that were deleted before: a refused event may have come since, and their files may not be purged yet.
    again = [ticket for ticket in tickets.values() if not ticket.purged]
    retracting.drop_dead_letters(tx, again)
    purges.add(tx, [ticket.id for ticket in again])


def expire(tx: Connection, expired: Collection[Name]) -> None:
    """Deletes tickets so that their text never comes back, while they take new text."""
    tickets = list(load(tx, expired).values())
    for ticket in tickets:
        expiry.expire(ticket)
    save(tx, tickets)
    seen_events.keep_contents(tx, tickets)


def inactive(tx: Connection, since: datetime, *, after_ref: int, limit: int) -> dict[int, Name]:
    """Locks the next tickets of which no event states a later time."""
    ids = ticket_state.c.id
    query = select(ids, *names.TICKET_NAME).where(ids > after_ref, _inactive(since))
    rows = tx.execute(query.order_by(ids).limit(limit).with_for_update())
    return {row.id: (row.source, row.ticket_id) for row in rows}


def count_inactive(tx: Connection, since: datetime) -> int:
    return tx.execute(select(func.count()).where(_inactive(since))).scalar_one()


def _inactive(since: datetime) -> ColumnElement[bool]:
    columns = ticket_state.c
    last_active = columns.field_times[LAST_ACTIVE].as_numeric(20, 0, asdecimal=False)
    return ~columns.deleted & (columns.created_at < since) & (last_active < float(microseconds(since)))


def load(tx: Connection, wanted: Collection[Name]) -> dict[Name, Ticket]:
    """Locks those that are stored."""
    if not wanted:
        return {}
    locking = select(ticket_state).where(names.among(tx, wanted)).order_by(ticket_state.c.id).with_for_update()
    known = {row["id"]: Ticket(**row) for row in tx.execute(locking).mappings()}
    if known:
        parts = select(part_state.c.ticket_ref, part_state.c.model_version, *part_state.c[*_PART_COLUMNS])
        for row in tx.execute(parts.where(bulk.among(tx, part_state.c.ticket_ref, known))):
            known[row.ticket_ref].parts[row.part_id] = Part(model_version=row.model_version, **_row(row, _PART_COLUMNS))
    return {(ticket.source, ticket.ticket_id): ticket for ticket in known.values()}


def _repeated_parts(tickets: Mapping[Name, Ticket], arrivals: Sequence[Arrival]) -> Iterator[Part]:
    for update in (arrival.update for arrival in arrivals if arrival.update.repeated):
        if ticket := tickets.get((update.source, update.ticket_id)):
            part_id = update.part_id or DESCRIPTION_PART
            # The description too, as the same batch may make this id its alias.
            meant = (ticket.parts.get(part_id), ticket.part_aliased(part_id), ticket.parts.get(DESCRIPTION_PART))
            yield from filter(None, meant)


def _load_texts_without_wording(tx: Connection, wanted: Iterable[Part]) -> None:
    """Those of a database of format 0005, and those that were masked afterwards."""
    if parts := {part.id: part for part in wanted if part.text_digest is not None and part.wording_digest is None}:
        for row in tx.execute(select(*part_state.c["id", "text"]).where(bulk.among(tx, part_state.c.id, parts))):
            parts[row.id].stored_text = row.text


def _row(record: object, columns: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in columns}


def save(tx: Connection, tickets: Sequence[Ticket]) -> None:
    _save_tickets(tx, tickets)
    seen_events.save(tx, tickets)
    _save_parts(tx, tickets)
    suggestions.expect(tx, [ticket.id for ticket in tickets if ticket.came_live])


def _save_tickets(tx: Connection, tickets: Sequence[Ticket]) -> None:
    bulk.update(tx, ticket_state, [_row(ticket, _TICKET_COLUMNS) for ticket in tickets if ticket.id])
    new = [ticket for ticket in tickets if not ticket.id]
    for ticket, new_id in zip(new, bulk.new_ids(tx, ticket_state, len(new)), strict=False):
        ticket.id = new_id
    new.sort(key=lambda ticket: (ticket.ticket_id, ticket.source))  # so that rivals conflict, and do not deadlock
    bulk.insert(tx, ticket_state, [_row(ticket, _TICKET_COLUMNS) for ticket in new])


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
    retracting.take_back(tx, tickets, {part.id for part in rewritten if part.revision > 1})
    routing.route_stored(tx, [part.id for _, part in changed if part.cause is Cause.DELETION], Cause.DELETION)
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
