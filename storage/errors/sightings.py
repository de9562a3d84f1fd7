"""Writing the faults that parts show, and keeping their groups in step. The caller holds `analysed_parts.lock`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ..db import bulk
from ..tickets.tables import ticket_state
from .analysed_parts import Part, among_parts
from .tables import fault_sightings, group_state, group_tickets


class Found(NamedTuple):
    """One fault in one part."""

    fingerprint: str
    title: str
    reason: str
    exception: str | None
    language: str | None
    start_offset: int
    end_offset: int


def replace(tx: Connection, found: Mapping[Part, Sequence[Found]]) -> None:
    """Makes these the only faults of their parts."""
    groups = _groups(tx, {fault.fingerprint for faults in found.values() for fault in faults})
    old = fault_sightings.delete().where(among_parts(tx, fault_sightings, list(found)))
    ticket_refs: set[int] = set(tx.scalars(old.returning(fault_sightings.c.ticket_ref)))
    rows = [
        {
            **fault._asdict(),
            "group_ref": groups[fault.fingerprint],
            "ticket_ref": part.ticket_ref,
            "part_ref": part.part_ref,
            "text_digest": part.text_digest,
            "created_at": part.created_at,
        }
        for part, faults in found.items()
        for fault in faults
    ]
    bulk.insert(tx, fault_sightings, rows)
    regroup(tx, ticket_refs | {part.ticket_ref for part, faults in found.items() if faults})


def regroup(tx: Connection, ticket_refs: Collection[int]) -> None:
    """Brings every group that these tickets are or were in, in line with their sightings.

    Counts move by differences, so that a batch costs no more when its groups are large.
    """
    if not ticket_refs:
        return
    seen = fault_sightings.c
    old = group_tickets.delete().where(bulk.among(tx, group_tickets.c.ticket_ref, ticket_refs))
    left = Counter(tx.scalars(old.returning(group_tickets.c.group_ref)))
    source = select(ticket_state.c.source).where(ticket_state.c.id == seen.ticket_ref).scalar_subquery()
    present = select(seen.ticket_ref, seen.group_ref, func.min(seen.created_at), func.max(seen.created_at), source)
    present = present.where(bulk.among(tx, seen.ticket_ref, ticket_refs)).group_by(seen.ticket_ref, seen.group_ref)
    new = group_tickets.insert().from_select(["ticket_ref", "group_ref", "first_seen", "last_seen", "source"], present)
    growth = Counter(tx.scalars(new.returning(group_tickets.c.group_ref)))
    growth.subtract(left)
    _describe(tx, growth)


def recount(tx: Connection) -> None:
    """Counts every group's tickets afresh."""
    count = select(func.count()).where(group_tickets.c.group_ref == group_state.c.id).scalar_subquery()
    wrong = select(group_state.c.id, count - group_state.c.ticket_count).where(group_state.c.ticket_count != count)
    _describe(tx, {row[0]: row[1] for row in tx.execute(wrong)})


def _groups(tx: Connection, fingerprints: set[str]) -> dict[str, int]:
    """The group that each fingerprint counts for, founded if need be."""
    if not fingerprints:
        return {}
    known = select(group_state.c.fingerprint, func.coalesce(group_state.c.merged_into, group_state.c.id))
    groups = dict(tx.execute(known.where(bulk.among(tx, group_state.c.fingerprint, fingerprints))).all())
    missing = sorted(fingerprints - groups.keys())
    founded = dict(zip(missing, bulk.new_ids(tx, group_state, len(missing)), strict=False))
    blank = {"ticket_count": 0, "muted": False, "announced": False}
    bulk.insert(tx, group_state, [{"id": ref, "fingerprint": name, **blank} for name, ref in founded.items()])
    return groups | founded


def _describe(tx: Connection, growth: Mapping[int, int]) -> None:
    """A group takes its words from its earliest sighting, so it keeps none of a ticket that has left it."""
    group, seen = group_state.c, fault_sightings.alias().c
    its_own = seen.group_ref == group.id
    earliest = select(seen.id).where(its_own).order_by(seen.created_at, seen.part_ref).limit(1).correlate(group_state)
    of_its_fingerprint = earliest.where(seen.fingerprint == group.fingerprint)  # rather than of one merged into it
    example = fault_sightings.c.id == func.coalesce(of_its_fingerprint.scalar_subquery(), earliest.scalar_subquery())
    query = select(
        *group["id", "ticket_count"],
        select(func.min(seen.created_at)).where(its_own).scalar_subquery().label("first_seen"),
        select(func.max(seen.created_at)).where(its_own).scalar_subquery().label("last_seen"),
        *fault_sightings.c["title", "reason", "exception", "language"],
    ).outerjoin_from(group_state, fault_sightings, example)
    rows = tx.execute(query.where(bulk.among(tx, group.id, growth))).mappings()
    bulk.update(tx, group_state, [{**row, "ticket_count": row["ticket_count"] + growth[row["id"]]} for row in rows])
