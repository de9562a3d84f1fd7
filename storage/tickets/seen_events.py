"""The digests by which events are known when they come again."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, exists, false, func, select

from ..db import bulk
from .records import Seen, Ticket
from .tables import seen_events

_seen = seen_events.c


def load(tx: Connection, asked: Iterable[tuple[Ticket, int]]) -> None:
    """Tells each ticket whether it has seen that digest."""
    if tickets := {(ticket.id, digest): ticket for ticket, digest in asked}:
        for row in find(tx, tickets):
            tickets[row.ticket_ref, row.digest].seen[row.digest] = Seen(row.is_marker, row.counted_at, row.content)


def find(tx: Connection, asked: Collection[tuple[int, int]]) -> Sequence[Row[Any]]:
    """By the ticket's ref and the digest."""
    return tx.execute(select(seen_events).where(bulk.among_pairs(tx, (_seen.ticket_ref, _seen.digest), asked))).all()


def save(tx: Connection, tickets: Collection[Ticket]) -> None:
    if forgetting := [ticket.id for ticket in tickets if ticket.forgets]:
        tx.execute(seen_events.delete().where(bulk.among(tx, _seen.ticket_ref, forgetting), ~_seen.is_marker))
    rows = [
        {
            "ticket_ref": ticket.id,
            "digest": digest,
            "is_marker": (seen := ticket.seen[digest]).is_permanent,
            "counted_at": seen.counted_at,
            "content": seen.content,
        }
        for ticket in tickets
        for digest in ticket.new_digests
    ]
    bulk.insert(tx, seen_events, rows)


def keep_contents(tx: Connection, tickets: Collection[Ticket]) -> None:
    """From now on their events without a time are known by their content too, in whatever delivery."""
    known = seen_events.alias()
    is_known = exists().where(known.c.ticket_ref == _seen.ticket_ref, known.c.digest == _seen.content)
    contents = (
        select(_seen.ticket_ref, _seen.content, false(), func.max(_seen.counted_at))
        .where(bulk.among(tx, _seen.ticket_ref, [ticket.id for ticket in tickets]))
        .where(_seen.content.is_not(None), ~is_known)
        .group_by(_seen.ticket_ref, _seen.content)
    )
    tx.execute(seen_events.insert().from_select(["ticket_ref", "digest", "is_marker", "counted_at"], contents))


def drop(tx: Connection, tickets: Collection[Ticket]) -> None:
    bulk.delete(tx, _seen.ticket_ref, [ticket.id for ticket in tickets])
