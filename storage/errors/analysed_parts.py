"""Which parts log analysis has to read, and the locks under which it writes what it found."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select

from ..db import bulk, dialects
from ..tickets.parts import lock_tickets
from ..tickets.tables import corrections, part_spans, part_state
from .tables import analysed_parts

_SENT_TO_LOGS = select(part_state.c.id).where(part_state.c.sent_to_logs).order_by(part_state.c.id)


class Part(NamedTuple):
    """A part as it was at one moment."""

    part_ref: int
    ticket_ref: int
    revision: int
    text_digest: int | None
    model_version: str | None
    created_at: datetime
    corrected_at: datetime | None
    span_chars: int
    stamp: str | None
    """As `mark` last stored it."""


def of_tickets(tx: Connection, ticket_refs: Collection[int]) -> Sequence[int]:
    """The tickets' parts that have, or ever had, an error or a log."""
    return tx.scalars(_SENT_TO_LOGS.where(bulk.among(tx, part_state.c.ticket_ref, ticket_refs))).all()


def following(tx: Connection, part_ref: int, limit: int) -> Sequence[int]:
    """The next parts that have, or ever had, an error or a log."""
    return tx.scalars(_SENT_TO_LOGS.where(part_state.c.id > part_ref).limit(limit)).all()


def load(tx: Connection, part_refs: Collection[int]) -> list[Part]:
    chars = select(func.coalesce(func.sum(part_spans.c.end_offset - part_spans.c.start_offset), 0))
    query = select(
        *part_state.c["id", "ticket_ref", "revision", "text_digest", "model_version", "created_at"],
        select(corrections.c.corrected_at).where(corrections.c.part_ref == part_state.c.id).scalar_subquery(),
        chars.where(part_spans.c.part_ref == part_state.c.id).scalar_subquery(),
        select(analysed_parts.c.stamp).where(analysed_parts.c.part_ref == part_state.c.id).scalar_subquery(),
    )
    query = query.where(bulk.among(tx, part_state.c.id, part_refs)).order_by(part_state.c.id)
    return [Part(*row) for row in tx.execute(query)]


def lock(tx: Connection, ticket_refs: Collection[int] = ()) -> None:
    """Makes this the only writer of groups and templates, and holds off edits and deletions of the tickets.

    Any two batches share the common errors, so finer locks would hardly let more through, and could deadlock.
    """
    dialects.take_turn(tx, "logs")
    if ticket_refs:
        lock_tickets(tx, ticket_refs, shared=True)


def among_parts(tx: Connection, table: Table, parts: Sequence[Part]) -> ColumnElement[bool]:
    """The parts' rows in a table that is indexed by ticket."""
    of_the_tickets = bulk.among(tx, table.c.ticket_ref, {part.ticket_ref for part in parts})
    return of_the_tickets & bulk.among(tx, table.c.part_ref + 0, [part.part_ref for part in parts])


def mark(tx: Connection, stamps: Mapping[int, str]) -> None:
    bulk.delete(tx, analysed_parts.c.part_ref, stamps)
    bulk.insert(tx, analysed_parts, [{"part_ref": part_ref, "stamp": stamp} for part_ref, stamp in stamps.items()])
