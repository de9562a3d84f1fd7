"""Filters on a ticket's tags and attributes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Index, Text, and_, case, exists, false, func, or_, type_coerce
from sqlalchemy.dialects.postgresql import JSONB

from ...schemas.parameters import Flag
from ..db.dialects import is_postgresql
from ..tickets.tables import ticket_state

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")

Index("ticket_state_fields", *ticket_state.c["tags", "attributes"], postgresql_using="gin", sqlite_where=false())


def _pair(text: str) -> str:
    if "=" not in text:
        raise ValueError("give an attribute as NAME=VALUE")
    return text


Pair = Annotated[str, AfterValidator(_pair)]


def tag(tx: Connection, tags: Annotated[list[str], Flag("NAME")]) -> ColumnElement[bool]:
    """Only tickets with this tag."""
    if is_postgresql(tx):
        return or_(*(type_coerce(ticket_state.c.tags, JSONB).contains([one]) for one in tags))
    return exists().where(func.json_each(ticket_state.c.tags).table_valued("value").c.value.in_(tags))


def attribute(tx: Connection, pairs: Annotated[list[Pair], Flag("NAME=VALUE")]) -> ColumnElement[bool]:
    """Only tickets whose attribute has this value, given as NAME=VALUE. Different names must all match."""
    values: dict[str, list[str]] = defaultdict(list)
    for name, _, value in (pair.partition("=") for pair in pairs):
        values[name].append(value)
    return and_(*(_has_attribute(tx, name, spellings) for name, spellings in values.items()))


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
