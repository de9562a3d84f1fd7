"""Old text has copies beyond its part: in unsent events, in suggestions and in files. This takes them back."""

from collections.abc import Collection, Sequence

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, select

from ...schemas.events import SUBJECT_PART
from ...schemas.routed import MAX_SUBJECT_CHARS
from ...storage.db import bulk
from ...storage.db.database import is_postgresql
from ...storage.queues import outbox, purges, tables
from ...storage.search import suggestions
from ...storage.tickets import names
from ...storage.tickets.records import Ticket


def take_back(tx: Connection, tickets: Sequence[Ticket], part_refs: Collection[int]) -> None:
    """`part_refs` are those of the tickets' parts whose text was just replaced or deleted."""
    edited = [one for one in tickets if one.purged or any(part.id in part_refs for part in one.parts.values())]
    if not edited:
        return
    deleted = [one for one in edited if one.purged]
    renamed = [one for one in edited if one.purged or ((part := one.parts.get(SUBJECT_PART)) and part.id in part_refs)]
    if is_postgresql(tx):
        # `ticketseg run` holds outbox rows on one connection while it waits for tickets on another: a deadlock that
        # the server cannot see. A fleet's relay lets go of its rows sooner than this.
        tx.exec_driver_sql("SET LOCAL lock_timeout = '15s'")
    outbox.withdraw(tx, part_refs=part_refs, ticket_refs=[one.id for one in deleted])
    _rename_unsent(tx, renamed)
    drop_dead_letters(tx, deleted)
    refs = [one.id for one in edited]
    suggestions.retract(tx, "ticket", deleted=_names(deleted), renamed=_names(renamed), edited_refs=refs)
    purges.add(tx, refs)


def drop_dead_letters(tx: Connection, tickets: Sequence[Ticket]) -> None:
    if tickets:
        letters = tables.dead_letters
        tx.execute(letters.delete().where(names.among(tx, _names(tickets), (letters.c.source, letters.c.ticket_id))))


def _names(tickets: Sequence[Ticket]) -> list[names.Name]:
    return [(ticket.source, ticket.ticket_id) for ticket in tickets]


def _rename_unsent(tx: Connection, tickets: Sequence[Ticket]) -> None:
    """The events of the other parts quote the subject too. They must still leave, as their `cause` may be news."""
    if not (by_ref := {ticket.id: ticket for ticket in tickets}):
        return
    columns = tables.outbox.c
    unsent = select(*columns["id", "ticket_ref", "payload"]).order_by(columns.id).with_for_update()
    rows: list[bulk.Row] = []
    for row in tx.execute(unsent.where(bulk.among(tx, columns.ticket_ref, by_ref), columns.part_ref.is_not(None))):
        ticket, event = by_ref[row.ticket_ref], from_json(row.payload)
        if "subject" in event:
            event |= {"subject": ticket.subject and ticket.subject[:MAX_SUBJECT_CHARS], "ticket_key": ticket.ticket_key}
            payload = to_json(event)
            rows.append({"id": row.id, "payload": payload.decode(), "size_bytes": len(payload)})
    bulk.update(tx, tables.outbox, rows)
