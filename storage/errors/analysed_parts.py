"""Which parts log analysis has to read, and the locks under which it writes what it found."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select

from ...schemas.spans import Range
from ..db import bulk, dialects
from ..tickets.tables import corrections, part_state, ticket_state
from .tables import analysed_parts

_PART_REFS = select(part_state.c.id).order_by(part_state.c.id)


class Part(NamedTuple):
    """A part as it was at one moment."""

    part_ref: int
    ticket_ref: int
    revision: int
    text_digest: int | None
    model_version: str | None
    created_at: datetime
    corrected_at: datetime | None
    sent_to_logs: bool
    chars: int
    stamp: str | None
    """As `mark` last stored it."""


def of_tickets(tx: Connection, ticket_refs: Collection[int]) -> Sequence[int]:
    return tx.scalars(_PART_REFS.where(bulk.among(tx, part_state.c.ticket_ref, ticket_refs))).all()


def following(tx: Connection, part_ref: int, limit: int) -> Sequence[int]:
    return tx.scalars(_PART_REFS.where(part_state.c.id > part_ref).limit(limit)).all()


_PARTS = (
    select(
        *part_state.c["id", "ticket_ref", "revision", "text_digest", "model_version", "created_at"],
        select(corrections.c.corrected_at).where(corrections.c.part_ref == part_state.c.id).scalar_subquery(),
        part_state.c.sent_to_logs,
        func.coalesce(func.length(part_state.c.text), 0),
        select(analysed_parts.c.stamp).where(analysed_parts.c.part_ref == part_state.c.id).scalar_subquery(),
    )
    .where(bulk.among_given(part_state.c.id, "refs"))
    .order_by(part_state.c.id)
)


def load(tx: Connection, part_refs: Collection[int]) -> list[Part]:
    return list(map(Part._make, tx.execute(_PARTS, {"refs": part_refs}).all()))


_TEXTS = select(*part_state.c["id", "text", "markup"]).where(bulk.among_given(part_state.c.id, "refs"))


def texts(tx: Connection, part_refs: Collection[int]) -> dict[int, tuple[str, list[Range]]]:
    """Of those that have one, each with the ranges that repeat an earlier message."""
    rows: Sequence[Any] = tx.execute(_TEXTS, {"refs": part_refs}).all()
    return {
        ref: (text, [(start, end) for start, end in markup.get("quotes", ())] if markup else [])
        for ref, text, markup in rows
        if text is not None
    }


_HOLDING = (
    select(ticket_state.c.id)
    .where(bulk.among_given(ticket_state.c.id, "refs"))
    .order_by(ticket_state.c.id)
    .with_for_update(read=True)
)


def hold_tickets(tx: Connection, ticket_refs: Collection[int]) -> None:
    """Holds off edits and deletions."""
    dialects.lock_rows(tx, _HOLDING, refs=ticket_refs)


def lock(tx: Connection, ticket_refs: Collection[int] = (), *, of: Literal["logs", "templates"] = "logs") -> None:
    """Holds off edits and deletions of the tickets, and makes this the only writer of groups, or else of templates.

    Any two batches share the common errors, so finer locks would hardly let more through, and could deadlock.
    """
    if ticket_refs:
        hold_tickets(tx, ticket_refs)
    dialects.take_turn(tx, of)


def in_given_parts(table: Table) -> ColumnElement[bool]:
    """The rows of the parts that are `given`, in a table that is indexed by ticket."""
    return bulk.among_given(table.c.ticket_ref, "tickets") & bulk.among_given(table.c.part_ref + 0, "parts")


def given(parts: Collection[Part]) -> dict[str, Collection[int]]:
    return {"tickets": {part.ticket_ref for part in parts}, "parts": [part.part_ref for part in parts]}


def mark(tx: Connection, stamps: Mapping[int, str]) -> None:
    """Another transaction that marks one of these parts waits for this one."""
    bulk.put(tx, analysed_parts, [{"part_ref": ref, "stamp": stamp} for ref, stamp in sorted(stamps.items())])
