"""Single parts: their texts, and the state that their routed events tell."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, RowMapping, case, func, select

from ...schemas.routed import MAX_SUBJECT_CHARS
from ...schemas.updates import PartText
from ..db import bulk
from .names import TICKET_NAME, Name, among, refs
from .records import AFTER_ALL_TIMES
from .tables import part_state, ticket_state

WITH_TICKET = part_state.join(ticket_state, ticket_state.c.id == part_state.c.ticket_ref)

_ROUTED_OF_TICKET = (
    *ticket_state.c["source", "ticket_id", "ticket_key", "status"],
    func.substr(ticket_state.c.subject, 1, MAX_SUBJECT_CHARS).label("subject"),
)
_TICKET_REMOVAL = case(
    (~ticket_state.c.deleted, None),
    (ticket_state.c.expired, "expired"),
    (ticket_state.c.field_times["deleted"].as_numeric(20, 0, asdecimal=False) >= float(AFTER_ALL_TIMES), "erased"),
    else_="deleted",
).label("ticket_removal")
_ROUTED_OF_PART = (
    *part_state.c["id", "ticket_ref", "part_id", "revision", "created_at", "updated_at"],
    *part_state.c["internal", "author_role", "model_version", "sent_to_logs"],
)


PartName = tuple[str, str, str]
"""Source, ticket id and part id."""


class StoredPart(NamedTuple):
    part_ref: int
    ticket_ref: int
    source: str
    ticket_id: str
    part_id: str
    text_digest: int
    text: PartText


def has_more_parts_than(count: int) -> ColumnElement[bool]:
    """A condition on `ticket_state` that reads no more than so many entries of an index."""
    its = part_state.alias("counted").c
    beyond = select(its.part_id).where(its.ticket_ref == ticket_state.c.id).order_by(its.part_id).offset(count).limit(1)
    return beyond.scalar_subquery().is_not(None)


def find(tx: Connection, names: Collection[PartName]) -> dict[PartName, int]:
    """The refs of those parts that exist."""
    tickets = refs(tx, {name[:2] for name in names})
    wanted = {(tickets[name[:2]], name[2]): name for name in names if name[:2] in tickets}
    key = tuple(part_state.c["ticket_ref", "part_id"])
    rows = tx.execute(select(*key, part_state.c.id).where(bulk.among_pairs(tx, key, wanted)))
    return {wanted[row.ticket_ref, row.part_id]: row.id for row in rows}


def internal_ids(tx: Connection, tickets: Collection[Name]) -> Sequence[Row[str, str, str, str | None]]:
    """The `source`, `ticket_id`, `part_id` and `alias` of the tickets' internal parts that have text."""
    query = select(*TICKET_NAME, *part_state.c["part_id", "alias"]).select_from(WITH_TICKET)
    return tx.execute(query.where(among(tx, tickets), part_state.c.internal, part_state.c.text.is_not(None))).all()


def load(tx: Connection, part_refs: Collection[int]) -> list[StoredPart]:
    """Those that have text."""
    return _load(tx, bulk.among(tx, part_state.c.id, part_refs))


def lock(tx: Connection, source: str, ticket_id: str, part_id: str) -> StoredPart | None:
    """Locks its ticket, as every change of a part does first. None unless the part has text."""
    ticket = select(ticket_state.c.id).filter_by(source=source, ticket_id=ticket_id)
    ticket_ref = tx.scalar(ticket.with_for_update())
    return next(iter(_load(tx, (part_state.c.ticket_ref == ticket_ref) & (part_state.c.part_id == part_id))), None)


def of_tickets(tx: Connection, ticket_refs: Collection[int]) -> list[StoredPart]:
    """Those that have text."""
    return _load(tx, bulk.among(tx, part_state.c.ticket_ref, ticket_refs))


def _load(tx: Connection, which: ColumnElement[bool]) -> list[StoredPart]:
    query = select(
        *part_state.c["id", "ticket_ref"],
        *ticket_state.c["source", "ticket_id"],
        *part_state.c["part_id", "text_digest", "text", "markup"],
    ).select_from(WITH_TICKET)
    rows = tx.execute(query.where(which, part_state.c.text.is_not(None)).order_by(part_state.c.id))
    return [StoredPart._make((*row[:-2], part_text(row.text, row.markup))) for row in rows]


def part_text(text: str, markup: dict[str, Any] | None) -> PartText:
    if markup is None:
        return PartText(text)
    return PartText(text, **{name: tuple((start, end) for start, end in ranges) for name, ranges in markup.items()})


def lock_tickets(tx: Connection, ticket_refs: Collection[int]) -> dict[int, RowMapping]:
    """Holds off every change to their parts. Returns what routed events tell of each ticket."""
    query = select(ticket_state.c.id, *_ROUTED_OF_TICKET).where(bulk.among(tx, ticket_state.c.id, ticket_refs))
    rows = tx.execute(query.order_by(ticket_state.c.id).with_for_update())
    return {row["id"]: row for row in rows.mappings()}


def routed_states(tx: Connection, part_refs: Collection[int]) -> Sequence[RowMapping]:
    """What routed events tell of each part and of its ticket, with the `text`."""
    query = select(*_ROUTED_OF_TICKET, *_ROUTED_OF_PART, part_state.c.text, _TICKET_REMOVAL).select_from(WITH_TICKET)
    query = query.where(bulk.among(tx, part_state.c.id, part_refs))
    return tx.execute(query.order_by(part_state.c.id)).mappings().all()


def set_revisions(tx: Connection, revisions: Mapping[int, int]) -> None:
    bulk.update(tx, part_state, [{"id": ref, "revision": revision} for ref, revision in revisions.items()])


def note_sent_to_logs(tx: Connection, part_refs: Collection[int]) -> None:
    bulk.update(tx, part_state, [{"id": ref, "sent_to_logs": True} for ref in part_refs])


def note_new_spans(
    tx: Connection, part_refs: Collection[int], *, revised: Collection[int], for_logs: Collection[int], **values: str
) -> Sequence[Mapping[Any, Any]]:
    """Raises the revisions of the `revised`, and sets the `values` of all. Returns what routed events tell of them."""
    part = part_state.c
    marking = part_state.update().where(bulk.among(tx, part.id, part_refs))
    marking = marking.values(
        sent_to_logs=part.sent_to_logs | bulk.among(tx, part.id, for_logs),
        revision=part.revision + case((bulk.among(tx, part.id, revised), 1), else_=0),
        **values,
    )
    return tx.execute(marking.returning(*_ROUTED_OF_PART)).mappings().all()
