"""What alerts are judged by, and what each group has been announced as."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, func, select

from ...schemas.alerts import BASELINE, DAY, HOUR, Activity
from ..db import bulk
from ..tickets.tables import part_state, ticket_state
from . import analysed_parts, states
from .grouping.tables import signatures
from .tables import fault_sightings, group_state, group_tickets

Sighting = Row[Any]
"""With its group and its ticket, in columns that are named like the fields of an `Alert`."""


class Mark(NamedTuple):
    id: int
    """The group's."""
    announced: bool
    spiking_at: datetime | None
    regression_announced_at: datetime | None


def activity(tx: Connection, group_refs: Collection[int], now: datetime) -> dict[int, Activity]:
    """Of those groups that gained a ticket in the last day or its baseline."""
    time = group_tickets.c.first_seen
    query = select(
        group_tickets.c.group_ref,
        select(group_state.c.first_seen).where(group_state.c.id == group_tickets.c.group_ref).scalar_subquery(),
        func.count().filter(time > now - HOUR),
        func.count().filter(time > now - DAY),
        func.count().filter(time <= now - DAY),
    ).where(bulk.among(tx, group_tickets.c.group_ref, group_refs), time > now - DAY - BASELINE)
    return {
        ref: Activity(first_seen=first_seen, last_hour=last_hour, last_day=last_day, baseline=baseline)
        for ref, first_seen, last_hour, last_day, baseline in tx.execute(query.group_by(group_tickets.c.group_ref))
    }


def recent_sightings(
    tx: Connection, parts: Sequence[analysed_parts.Part], now: datetime, enough_tickets: int
) -> Sequence[Sighting]:
    """The parts' sightings of the last day whose text is still there, the earliest first.

    `enough_at` is when the group reached `enough_tickets`, if it has. `known_at` is when a ticket first showed its
    error as such: only from then on do the tickets count that merely hold its words. A generic group that is no
    banner has had many causes, and a sudden rise of it mostly has one.
    """
    seen, counted = fault_sightings.c, group_tickets.c
    first_tickets = select(counted.first_seen).where(counted.group_ref == seen.group_ref).order_by(counted.first_seen)
    own = fault_sightings.alias().c
    not_retold = select(own.created_at).where(own.group_ref == seen.group_ref, ~own.retold).order_by(own.created_at)
    of_title = select(signatures.c.generic).where(
        own.id == group_state.c.title_ref, signatures.c.id == own.signature_ref
    )
    query: Select[Any] = (
        select(
            *seen["group_ref", "ticket_ref", "part_ref", "created_at", "regression"],
            func.coalesce(group_state.c.name, seen.title).label("title"),
            *group_state.c["fingerprint", "ticket_count", "first_seen", "last_seen"],
            *group_state.c["announced", "spiking_at", "regression_announced_at", "muted_day_tickets"],
            *states.columns(now),
            (group_state.c.generic & of_title.scalar_subquery()).label("is_banner"),
            first_tickets.offset(enough_tickets - 1).limit(1).scalar_subquery().label("enough_at"),
            not_retold.limit(1).scalar_subquery().label("known_at"),
            *ticket_state.c["source", "ticket_id", "ticket_key", "url"],
        )
        .join_from(fault_sightings, group_state, group_state.c.id == seen.group_ref)
        .join(ticket_state, ticket_state.c.id == seen.ticket_ref)
        .join(part_state, (part_state.c.id == seen.part_ref) & (part_state.c.text_digest == seen.text_digest))
        .where(analysed_parts.in_given_parts(fault_sightings), seen.created_at > now - DAY)
    )
    return tx.execute(query.order_by(seen.created_at, seen.part_ref), analysed_parts.given(parts)).all()


def mark(tx: Connection, marks: Sequence[Mark]) -> None:
    bulk.update(tx, group_state, [one._asdict() for one in marks])
