"""Writing the faults that parts show, and counting their groups' tickets. The caller holds `analysed_parts.lock`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, case, func, select, union

from ..db import bulk
from ..tickets.tables import ticket_state
from .analysed_parts import Part, given, in_given_parts
from .grouping.signatures import GROUP_REF, WITH_GROUP
from .grouping.tables import moved_tickets, signatures
from .tables import fault_sightings, group_state, group_tickets

_seen = fault_sightings.c
_IS_BANNER = signatures.c.generic & signatures.c.merged_with.is_(None)
_OF_TICKETS = bulk.among_given(_seen.ticket_ref, "tickets")
_EXAMPLES = select(*_seen["id", "message", "retold", "title", "reason", "exception", "language"])


class Seen(NamedTuple):
    """One fault in one part."""

    ticket_ref: int
    part_ref: int
    text_digest: int
    created_at: datetime
    start_offset: int
    end_offset: int
    fingerprint: str
    message: str
    title: str
    reason: str
    exception: str | None
    language: str | None
    firm: bool
    retold: bool
    confirmed: bool


_OF_PARTS = select(*_seen[*Seen._fields, "id"]).where(in_given_parts(fault_sightings))


def of_parts(tx: Connection, parts: Collection[Part]) -> dict[Seen, int]:
    """With their ids."""
    return {Seen._make(row[:-1]): row.id for row in tx.execute(_OF_PARTS, given(parts)).all()}


_BESIDE = select(_seen.fingerprint, _seen.ticket_ref).distinct().where(_OF_TICKETS, ~in_given_parts(fault_sightings))


def shown_beside(tx: Connection, parts: Collection[Part]) -> set[tuple[str, int]]:
    """Each fingerprint that another part of their tickets shows, with that ticket."""
    return {(fingerprint, ticket_ref) for fingerprint, ticket_ref in tx.execute(_BESIDE, given(parts))}


def replace(tx: Connection, old_ids: Collection[int], new: Mapping[Seen, int]) -> None:
    """The new ones come with their signatures, and count for no group until they are placed."""
    bulk.delete(tx, _seen.id, old_ids)
    bulk.insert(tx, fault_sightings, [{**one._asdict(), "signature_ref": ref} for one, ref in new.items()])


_SHOWING = union(
    select(_seen.ticket_ref).where(bulk.among_given(_seen.signature_ref, "refs")),
    select(moved_tickets.c.ticket_ref).where(bulk.among_given(moved_tickets.c.into_ref, "refs")),
)


def tickets_showing(tx: Connection, signature_refs: Collection[int]) -> set[int]:
    """Those that show the signatures, and those that were moved to them."""
    return set(tx.scalars(_SHOWING, {"refs": signature_refs})) if signature_refs else set()


def bearing_on_banners(tx: Connection, ticket_refs: Collection[int]) -> set[int]:
    """The tickets' parts that show a banner, and for each ticket one that shows only causes."""
    by_part = select(*_seen["ticket_ref", "part_ref"], func.count().filter(_IS_BANNER).label("banners"))
    by_part = by_part.join_from(fault_sightings, signatures, signatures.c.id == _seen.signature_ref)
    part = (
        by_part.where(bulk.among(tx, _seen.ticket_ref, ticket_refs))
        .group_by(*_seen["ticket_ref", "part_ref"])
        .subquery()
        .c
    )
    return set(
        tx.scalars(select(func.min(part.part_ref)).group_by(part.ticket_ref, case((part.banners > 0, part.part_ref))))
    )


class Placed(NamedTuple):
    """What decides which group a sighting counts for."""

    id: int
    ticket_ref: int
    part_ref: int
    start_offset: int
    end_offset: int
    retold: bool
    confirmed: bool
    group_ref: int | None
    signature_ref: int
    own_group: int
    """That of its signature."""
    is_banner: bool


_TO_PLACE = (
    select(*_seen[Placed._fields[:-2]], GROUP_REF, _IS_BANNER.label("is_banner"))
    .join_from(fault_sightings, WITH_GROUP, signatures.c.id == _seen.signature_ref)
    .where(_OF_TICKETS)
    .order_by(*_seen["ticket_ref", "part_ref", "start_offset", "fingerprint"])
)
_TO_PLACE_IN_PARTS = _TO_PLACE.where(bulk.among_given(_seen.part_ref + 0, "parts"))


def to_place(tx: Connection, ticket_refs: Collection[int], part_refs: Collection[int] | None = None) -> list[Placed]:
    """Their sightings in the order of the text."""
    query = _TO_PLACE if part_refs is None else _TO_PLACE_IN_PARTS
    return list(map(Placed._make, tx.execute(query, {"tickets": ticket_refs, "parts": part_refs}).all()))


_MOVES = (
    select(moved_tickets)
    .where(bulk.among_given(moved_tickets.c.ticket_ref, "tickets"))
    .order_by(moved_tickets.c.from_ref)
)


def moves(tx: Connection, ticket_refs: Collection[int]) -> Sequence[Row[Any]]:
    return tx.execute(_MOVES, {"tickets": ticket_refs}).all()


def move(tx: Connection, ticket_ref: int, from_refs: Collection[int], into_ref: int) -> None:
    earlier = (moved_tickets.c.ticket_ref == ticket_ref) & bulk.among(tx, moved_tickets.c.from_ref, from_refs)
    tx.execute(moved_tickets.delete().where(earlier))
    bulk.insert(
        tx, moved_tickets, [{"ticket_ref": ticket_ref, "from_ref": ref, "into_ref": into_ref} for ref in from_refs]
    )


_LEAVING = (
    group_tickets.delete()
    .where(bulk.among_given(group_tickets.c.ticket_ref, "tickets"))
    .returning(group_tickets.c.group_ref)
)
_SOURCE = select(ticket_state.c.source).where(ticket_state.c.id == _seen.ticket_ref).scalar_subquery()
_PRESENT = (
    select(_seen.ticket_ref, _seen.group_ref, func.min(_seen.created_at), func.max(_seen.created_at), _SOURCE)
    .where(_OF_TICKETS, (_seen.group_ref + 0).is_not(None))
    .group_by(_seen.ticket_ref, _seen.group_ref)
)
_JOINING = (
    group_tickets.insert()
    .from_select(["ticket_ref", "group_ref", "first_seen", "last_seen", "source"], _PRESENT)
    .returning(group_tickets.c.group_ref)
)


def place(tx: Connection, groups: Mapping[int, int | None], ticket_refs: Collection[int]) -> Counter[int]:
    """Gives sightings their groups. Returns by how much each group that the tickets are or were in has grown.

    Counts move by differences, so that a batch costs no more when its groups are large.
    """
    bulk.update(tx, fault_sightings, [{"id": one, "group_ref": ref, "regression": None} for one, ref in groups.items()])
    left = Counter(tx.scalars(_LEAVING, {"tickets": ticket_refs}).all())
    growth = Counter(tx.scalars(_JOINING, {"tickets": ticket_refs}).all())
    growth.subtract(left)
    return growth


class Totals(NamedTuple):
    """A group's stored count and true times, and the id of its earliest sighting."""

    id: int
    ticket_count: int
    first_seen: datetime | None
    last_seen: datetime | None
    example: int | None


_IN_GROUP = _seen.group_ref == group_state.c.id
_TOTALS = select(
    *group_state.c["id", "ticket_count"],
    select(func.min(_seen.created_at)).where(_IN_GROUP).scalar_subquery(),
    select(func.max(_seen.created_at)).where(_IN_GROUP).scalar_subquery(),
    select(_seen.id).where(_IN_GROUP).order_by(_seen.created_at, _seen.part_ref).limit(1).scalar_subquery(),
).where(bulk.among_given(group_state.c.id, "refs"))


def totals(tx: Connection, group_refs: Collection[int]) -> list[Totals]:
    return list(map(Totals._make, tx.execute(_TOTALS, {"refs": group_refs}).all()))


_FIRST_OF_SIGNATURES = select(
    group_state.c.id,
    select(_seen.id)
    .where(_seen.signature_ref == group_state.c.id, _seen.group_ref + 0 == GROUP_REF)
    .order_by(_seen.created_at, _seen.message)
    .limit(1)
    .scalar_subquery(),
).where(bulk.among_given(group_state.c.id, "refs"))


def first_of_signatures(tx: Connection, refs: Collection[int]) -> dict[int, int]:
    """The id of each one's earliest sighting that counts for its group."""
    return {ref: first for ref, first in tx.execute(_FIRST_OF_SIGNATURES, {"refs": refs}).all() if first}


_EXAMPLES_BY_ID = _EXAMPLES.where(bulk.among_given(_seen.id, "ids"))


def load(tx: Connection, ids: Collection[int]) -> dict[int, Row[Any]]:
    return {row[0]: row for row in tx.execute(_EXAMPLES_BY_ID, {"ids": ids}).all()}


def earliest(tx: Connection, signature_ref: int, group_ref: int, limit: int) -> Sequence[Row[Any]]:
    query = _EXAMPLES.where(_seen.signature_ref == signature_ref, _seen.group_ref + 0 == group_ref)
    return tx.execute(query.order_by(_seen.created_at, _seen.message).limit(limit)).all()


def save_groups(tx: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    bulk.update(tx, group_state, rows)


def miscounted(tx: Connection) -> Counter[int]:
    """By how much each group's count is too low."""
    count = select(func.count()).where(group_tickets.c.group_ref == group_state.c.id).scalar_subquery()
    wrong = select(group_state.c.id, count - group_state.c.ticket_count).where(group_state.c.ticket_count != count)
    return Counter({row[0]: row[1] for row in tx.execute(wrong)})
