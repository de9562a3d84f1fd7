"""The sightings of resolved groups that wait for a verdict on whether the error is back, and those verdicts."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, exists, select

from ...schemas.events import DESCRIPTION_PART
from ..db import bulk
from ..tickets.tables import part_state, ticket_state
from .tables import fault_sightings, group_state, group_tickets

_group, _seen = group_state.c, fault_sightings.c
_OF_PART = ("part_id", "text", "markup", "author_role")
_RESOLVED = select(_group.id).where(_group.resolved_at.is_not(None))
_RESOLVED_OF_TICKETS = _RESOLVED.where(
    _group.id.in_(select(group_tickets.c.group_ref).where(bulk.among_given(group_tickets.c.ticket_ref, "tickets")))
)


def resolved(tx: Connection, fingerprints: Collection[str] | None = None) -> Sequence[int]:
    """Of these groups, or of all."""
    named = [] if fingerprints is None else [bulk.among(tx, _group.fingerprint, fingerprints)]
    return tx.scalars(_RESOLVED.where(*named)).all()


def resolved_of_tickets(tx: Connection, ticket_refs: Collection[int]) -> Sequence[int]:
    return tx.scalars(_RESOLVED_OF_TICKETS, {"tickets": ticket_refs}).all()


def unjudged(tx: Connection, group_refs: Collection[int]) -> Sequence[int]:
    """The groups' sightings in parts that were both written and stored after their resolution."""
    later = and_(_seen.created_at >= _group.resolved_at, _seen.part_ref > _group.resolved_through)
    query = select(_seen.id).join_from(group_state, fault_sightings, (_seen.group_ref == _group.id) & later)
    return tx.scalars(query.where(bulk.among(tx, _group.id, group_refs), _seen.regression.is_(None))).all()


def load(tx: Connection, sighting_refs: Collection[int]) -> Sequence[Row[Any]]:
    """With their parts, tickets and their groups' versions. One whose text has changed since is left out."""
    part = part_state.c
    query = (
        select(
            *_seen["id", "ticket_ref", "part_ref", "created_at", "start_offset", "end_offset"],
            *part[_OF_PART],
            *ticket_state.c["source", "attributes"],
            _group.resolved_in,
            _is_repeat().label("is_repeat"),
        )
        .join_from(fault_sightings, group_state, _group.id == _seen.group_ref)
        .join(ticket_state, ticket_state.c.id == _seen.ticket_ref)
        .join(part_state, (part.id == _seen.part_ref) & (part.text_digest == _seen.text_digest))
    )
    return tx.execute(query.where(bulk.among(tx, _seen.id, sighting_refs))).all()


def earlier_parts(tx: Connection, seen: Row[Any], limit: int) -> Sequence[Row[Any]]:
    """The latest parts of a sighting's ticket up to its time, and last of all the description."""
    part = part_state.c
    others = (part.ticket_ref == seen.ticket_ref, part.id != seen.part_ref, part.text.is_not(None))
    is_description = part.part_id == DESCRIPTION_PART
    query = select(part.id.label("part_ref"), *part[_OF_PART], is_description.label("is_description"))
    query = query.where(*others, is_description | (part.created_at <= seen.created_at))
    found = tx.execute(query.order_by(is_description.desc(), part.created_at.desc(), part.id.desc()).limit(limit))
    return sorted(found, key=lambda row: row.is_description)


def store(tx: Connection, verdicts: Mapping[int, bool]) -> None:
    bulk.update(tx, fault_sightings, [{"id": ref, "regression": verdict} for ref, verdict in verdicts.items()])


def forget(tx: Connection, group_refs: Collection[int]) -> None:
    judged = bulk.among(tx, _seen.group_ref, group_refs) & _seen.regression.is_not(None)
    tx.execute(fault_sightings.update().where(judged).values(regression=None))


def _is_repeat() -> ColumnElement[bool]:
    other = fault_sightings.alias().c
    # The + keeps the planner on the ticket's few sightings, and off the group's many.
    its_own = (other.ticket_ref == _seen.ticket_ref, other.group_ref + 0 == _seen.group_ref)
    return exists().where(*its_own, other.created_at < _seen.created_at)
