"""Applying events, erasure and expiry: lock and load the tickets, change them in memory, and write back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from ...schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ...schemas.routed import Cause, ticket_name
from ...schemas.updates import Arrival, InRun
from ...storage.delivery import notes
from ...storage.queues import dead_letters, inbox, purges
from ...storage.search import suggestion_sets
from ...storage.tickets import names, seen_events, spans, state
from ...storage.tickets.names import Name
from ...storage.tickets.records import Part, Seen, Ticket
from . import environments, results, retracting
from .rules import edits, expiry, merge
from .rules.digests import Digests
from .rules.redeliveries import delivery_digest, is_settled


@dataclass(frozen=True, slots=True)
class Applied:
    taken: list[str]
    """The ticket's name for each event that was new."""
    ignored: list[str]
    """The same for each event that is nothing new, or whose ticket is deleted."""


def load_digests(tx: Connection) -> Digests:
    return Digests(state.digest_key(tx))


def apply(tx: Connection, digests: Digests, arrivals: Sequence[Arrival]) -> Applied:
    """Applies the events in their order.

    Known tickets are locked. When two transactions create the same ticket, one ends in a `ConflictError`.
    """
    event_digests = [digests.of_event(arrival.update) for arrival in arrivals]
    named = _named_parts(arrivals)
    tickets = state.lock(tx, named, named)
    seen_events.load(tx, _possibly_seen(tickets, arrivals, event_digests, digests))
    # Texts of a database of format 0005, and masked ones, have no digest that a repeat could be compared with.
    repeated = _repeated_parts(tickets, arrivals)
    state.load_texts(tx, (part for part in repeated if part.text_digest is not None and part.wording_digest is None))
    applied, now = Applied([], []), datetime.now(UTC)
    run: InRun | None = None
    settled = 0
    for arrival, digest in zip(arrivals, event_digests, strict=True):
        update = arrival.update
        name = (update.source, update.ticket_id)
        if name not in tickets:
            tickets[name] = merge.blank_ticket(arrival)
        taken = merge.apply(tickets[name], arrival, digest, digests, now)
        (applied.taken if taken else applied.ignored).append(ticket_name(*name))
        if update.run is not run:  # not `!=`: the same run of another message counts for itself
            run, settled = update.run, 0
        if run and (settled := settled + is_settled(tickets[name], update, digest)) == run.events:
            edits.remember_event(tickets[name], digests.of_run(run.digest), Seen(is_permanent=False))
    save(tx, [ticket for ticket in tickets.values() if ticket.dirty or any(one.dirty for one in ticket.parts.values())])
    return applied


def known_runs(tx: Connection, runs: Collection[tuple[Name, bytes]]) -> set[tuple[Name, bytes]]:
    """Those of the tickets' runs, by digest, of which no event could change anything."""
    digests, refs = load_digests(tx), names.refs(tx, {name for name, _ in runs})
    keyed = {(refs[name], digests.of_run(digest)): (name, digest) for name, digest in runs if name in refs}
    return {keyed[row.ticket_ref, row.digest] for row in seen_events.find(tx, keyed)}


def erase(tx: Connection, erased: Collection[Name]) -> None:
    """Deletes tickets so that no restore brings them back. One that is not stored gets the marker all the same."""
    now = datetime.now(UTC)
    tickets = state.lock(tx, erased)
    for source, ticket_id in erased:
        blank = Ticket(source=source, ticket_id=ticket_id, created_at=now, updated_at=now)
        merge.erase(tickets.setdefault((source, ticket_id), blank), now)
    save(tx, list(tickets.values()))
    seen_events.drop(tx, tickets.values())
    # Those that were deleted before: a refused event may have come since, and their files may not be purged yet.
    again = [ticket for ticket in tickets.values() if not ticket.just_deleted]
    dead_letters.drop_of_tickets(tx, [ticket.name for ticket in again])
    purges.add(tx, [ticket.id for ticket in again])


def expire(tx: Connection, expired: Collection[Name]) -> None:
    """Deletes tickets so that their text never comes back, while they take new text."""
    tickets = list(state.lock(tx, expired).values())
    for ticket in tickets:
        expiry.expire(ticket)
    save(tx, tickets)
    seen_events.keep_contents(tx, tickets)


def _named_parts(arrivals: Sequence[Arrival]) -> dict[Name, set[str]]:
    named: dict[Name, set[str]] = {}
    for update in (arrival.update for arrival in arrivals):
        part_ids = named.setdefault((update.source, update.ticket_id), {SUBJECT_PART, DESCRIPTION_PART})
        part_ids.update(filter(None, (update.part_id, update.alias)))
    return named


def _possibly_seen(
    tickets: Mapping[Name, Ticket], arrivals: Sequence[Arrival], event_digests: Sequence[int], digests: Digests
) -> Iterator[tuple[Ticket, int]]:
    for arrival, digest in zip(arrivals, event_digests, strict=True):
        if ticket := tickets.get((arrival.update.source, arrival.update.ticket_id)):
            yield ticket, digest
            if not arrival.update.updated_at:
                yield ticket, delivery_digest(arrival, digest)
            if run := arrival.update.run:
                yield ticket, digests.of_run(run.digest)


def _repeated_parts(tickets: Mapping[Name, Ticket], arrivals: Sequence[Arrival]) -> Iterator[Part]:
    for update in (arrival.update for arrival in arrivals if arrival.update.repeated):
        if ticket := tickets.get((update.source, update.ticket_id)):
            part_id = update.part_id or DESCRIPTION_PART
            # The description too, as the same batch may make this id its alias.
            meant = (ticket.parts.get(part_id), ticket.part_aliased(part_id), ticket.parts.get(DESCRIPTION_PART))
            yield from filter(None, meant)


def save(tx: Connection, tickets: Sequence[Ticket]) -> None:
    """Writes what the rules have changed, with all that follows: work for the model, retractions and routed events."""
    changed = [(ticket, part) for ticket in tickets for part in ticket.parts.values() if part.dirty]
    rewritten = [part for _, part in changed if part.id and part.is_rewritten]
    state.save_tickets(tx, tickets)
    seen_events.save(tx, tickets)
    state.save_parts(tx, changed)
    # With its inbox row goes any worker's right to commit spans of the old text.
    for drop in (inbox.drop_parts, spans.drop, dead_letters.drop_of_parts):
        drop(tx, [part.id for part in rewritten])
    environments.follow(tx, tickets)
    entries = [
        inbox.Entry(part.id, ticket.id, ticket_name(*ticket.name), part.cause, len(text.text))
        for ticket, part in changed
        if part.cause and (text := part.new_text)
    ]
    inbox.add(tx, entries)
    notes.reconsider(tx, {one.id for one, part in changed if part.cause is Cause.LIVE and not one.came_live})
    retracting.take_back(tx, tickets, {part.id for part in rewritten if part.revision > 1})
    results.route(tx, [part.id for _, part in changed if part.cause is Cause.DELETION], Cause.DELETION)
    # A part that still waits for the model is routed when its spans are committed, with the fields of that moment.
    fields_only = [part for _, part in changed if part.cause is Cause.FIELDS]
    waiting = inbox.with_new_text(tx, [part.id for part in fields_only if not part.model_version])
    results.route(tx, [part.id for part in fields_only if part.id not in waiting], Cause.FIELDS)
    suggestion_sets.expect(tx, [ticket.id for ticket in tickets if ticket.came_live])
