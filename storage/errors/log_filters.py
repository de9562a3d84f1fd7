"""What an analyst can narrow error groups and templates by, and how their lists are cut into pages."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, Generic, TypeVar

from sqlalchemy import BigInteger, ColumnElement, Connection, Integer, Select, Table, func, literal, select, tuple_

from ...schemas.errors import BadInputError
from ..db.dialects import is_postgresql
from ..db.tables import UtcTime
from ..tickets.filters import TicketFilter
from ..tickets.tables import ticket_state

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MANY_TICKETS = 5
_CURSOR = re.compile(r"-?[0-9]{1,18}_(?:[0-9]{1,18}|(?=.*[a-z])[a-z0-9-]{1,40})")


class Order(StrEnum):
    """Always from the greatest down."""

    TICKETS = "tickets"
    FIRST_SEEN = "first-seen"
    LAST_SEEN = "last-seen"

    @property
    def field(self) -> str:
        return "ticket_count" if self is Order.TICKETS else self.value.replace("-", "_")


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFilter(TicketFilter):
    """The fields of `TicketFilter` choose the tickets that count. Times are those of the parts."""

    words: Sequence[str] = ()
    """All of these occur in the title or template, in any case."""

    def of_tickets(self, tx: Connection, table: Table) -> Iterator[ColumnElement[bool]]:
        """On a table with `ticket_ref`, and without the times. Its own `source`, if it has one, spares a join."""
        rest = replace(self, since=None, until=None)
        if self.sources and "source" in table.c:
            yield table.c.source.in_(self.sources)
            rest = replace(rest, sources=())
        if conditions := list(rest.conditions(tx)):
            yield table.c.ticket_ref.in_(select(ticket_state.c.id).where(*conditions).correlate(None))

    def of_times(self, first: ColumnElement[datetime], last: ColumnElement[datetime]) -> Iterator[ColumnElement[bool]]:
        if self.since:
            yield last >= self.since
        if self.until:
            yield first < self.until

    def of_words(self, tx: Connection, text: ColumnElement[Any]) -> Iterator[ColumnElement[bool]]:
        for word in self.words:
            # Folding the case of ASCII alone is several times as fast.
            searched = text.collate("C") if is_postgresql(tx) and word.isascii() else text
            yield func.lower(searched).contains(word.strip("*").lower() or word, autoescape=True)


def at_least(tickets: int, ref: ColumnElement[int], state: Table) -> Iterator[ColumnElement[bool]]:
    """Whether `ref` is a group or template that has so many tickets in all."""
    if tickets > 1:
        # Wrapped, as the planner would join on it and guess that so few groups have few rows.
        yield ref.in_(select(state.c.id).where(state.c.ticket_count >= tickets).correlate(None)).is_(True)


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None
    """Give it as `after`, with the same filter and order, for the next page. None on the last."""


def page(
    tx: Connection,
    query: Select[Any],
    keys: tuple[str, str],
    make: Callable[..., T],
    *,
    limit: int | None,
    after: str | None,
) -> Page[T]:
    """Rows in falling order of two of their columns: a count or a time, then a unique id."""
    value, name = (query.selected_columns[key] for key in keys)
    if after is not None:
        query = query.where(tuple_(value, name) < tuple_(*_position(after, (value, name))))
    query = query.order_by(value.desc(), name.desc()).limit(limit and limit + 1)
    rows = tx.execute(query).mappings().all()
    cursor = None
    if limit and len(rows) > limit:
        last, last_name = (rows[limit - 1][key] for key in keys)
        cursor = f"{(last - _EPOCH) // _MICROSECOND if isinstance(last, datetime) else last}_{last_name}"
    return Page([make(**row) for row in rows[:limit]], cursor)


def counted_page(listing: Callable[[int], Page[T]], order: Order, limit: int | None) -> Page[T]:
    """A page of a list whose tickets have to be counted. `listing` leaves out what has fewer than it is given.

    Most groups and templates are very small. Where the others fill the page, they need not be counted at all.
    """
    if limit and order is Order.TICKETS and (large := listing(_MANY_TICKETS)).next_cursor:
        return large
    return listing(1)


def _position(cursor: str, columns: Sequence[ColumnElement[Any]]) -> Iterator[ColumnElement[Any]]:
    try:
        for text, column in zip(cursor.split("_") if _CURSOR.fullmatch(cursor) else (), columns, strict=True):
            if isinstance(column.type, UtcTime):
                yield literal(_EPOCH + int(text) * _MICROSECOND, UtcTime)
            else:
                yield literal(int(text), BigInteger) if isinstance(column.type, Integer) else literal(text)
    except (ValueError, OverflowError):
        raise BadInputError("the cursor is not one that this list gave") from None
