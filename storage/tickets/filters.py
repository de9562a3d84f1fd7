"""What an analyst can narrow tickets and spans by, and the indexes that serve it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Index, Text, case, exists, false, func, or_, type_coerce
from sqlalchemy.dialects.postgresql import JSONB

from ...schemas.spans import Label
from ..db.dialects import is_postgresql
from ..filters import words
from .tables import part_spans, part_state, ticket_state

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")

Index("part_spans_label", part_spans.c.label, part_spans.c.confidence)
Index("ticket_state_created", ticket_state.c.created_at)
Index("ticket_state_fields", *ticket_state.c["tags", "attributes"], postgresql_using="gin", sqlite_where=false())


@dataclass(frozen=True, slots=True, kw_only=True)
class TicketFilter:
    """A ticket has to meet every field that is given, and one of a field's values."""

    sources: Sequence[str] = ()
    tickets: Sequence[str] = ()
    """Ids or keys."""
    status: str | None = None
    tags: Sequence[str] = ()
    attributes: Sequence[tuple[str, str]] = ()
    """Names with values. Each name counts as a field."""
    since: datetime | None = None
    until: datetime | None = None

    def conditions(self, tx: Connection) -> Iterator[ColumnElement[bool]]:
        yield from self._of_ticket(tx)
        yield from self._within(ticket_state.c.created_at)

    def _of_ticket(self, tx: Connection) -> Iterator[ColumnElement[bool]]:
        if self.sources:
            yield ticket_state.c.source.in_(self.sources)
        if self.tickets:
            yield ticket_state.c.ticket_id.in_(self.tickets) | ticket_state.c.ticket_key.in_(self.tickets)
        if self.status:
            yield ticket_state.c.status == self.status
        if self.tags:
            yield _has_tag(tx, self.tags)
        for name in dict(self.attributes):
            yield _has_attribute(tx, name, [value for its_name, value in self.attributes if its_name == name])

    def _within(self, time: ColumnElement[datetime]) -> Iterator[ColumnElement[bool]]:
        if self.since:
            yield time >= self.since
        if self.until:
            yield time < self.until


@dataclass(frozen=True, slots=True, kw_only=True)
class SegmentFilter(TicketFilter):
    """The same for spans. Their time is the part's `created_at`."""

    labels: Sequence[Label] = ()
    min_confidence: float | None = None
    max_confidence: float | None = None
    is_log: bool | None = None
    internal: bool | None = None
    words: Sequence[str] = ()
    """All of these."""

    def conditions(self, tx: Connection) -> Iterator[ColumnElement[bool]]:
        yield from self._of_ticket(tx)
        yield from self._within(part_state.c.created_at)
        if self.labels or self.min_confidence is not None or self.max_confidence is not None:
            # The index on confidence starts with the label.
            yield part_spans.c.label.in_([label.value for label in self.labels or Label])
        if self.min_confidence is not None:
            yield part_spans.c.confidence >= self.min_confidence
        if self.max_confidence is not None:
            yield part_spans.c.confidence <= self.max_confidence
        if self.is_log is not None:
            yield part_spans.c.is_log == self.is_log
        if self.internal is not None:
            yield part_state.c.internal == self.internal
        yield from words.holding(tx, self.words, indexed=not self.tickets)


def _has_tag(tx: Connection, tags: Sequence[str]) -> ColumnElement[bool]:
    if is_postgresql(tx):
        return or_(*(type_coerce(ticket_state.c.tags, JSONB).contains([tag]) for tag in tags))
    return exists().where(func.json_each(ticket_state.c.tags).table_valued("value").c.value.in_(tags))


def _has_attribute(tx: Connection, name: str, spellings: Sequence[str]) -> ColumnElement[bool]:
    """A spelling also stands for the number or truth value that it spells, and for an item of a list."""
    values: list[Any] = [*spellings, *(from_json(one) for one in spellings if _JSON_SCALAR.fullmatch(one))]
    if is_postgresql(tx):
        attributes = type_coerce(ticket_state.c.attributes, JSONB)
        return or_(*(attributes.contains({name: shape}) for value in values for shape in (value, [value])))
    field = func.json_each(ticket_state.c.attributes).table_valued("key", "type", "atom", "value")
    items = func.json_each(case((field.c.type == "array", field.c.value), else_="[]")).table_valued("type", "atom")

    def is_wanted(node: Any) -> ColumnElement[bool]:
        is_truth = node.c.type.in_(["true", "false"])  # whose atoms are 1 and 0
        atom = case((is_truth, type_coerce(node.c.type, Text)), else_=node.c.atom)
        return or_(*(atom == value for value in values if not isinstance(value, bool)))

    return exists().where(field.c.key == name, is_wanted(field) | exists().where(is_wanted(items)).correlate(field))
