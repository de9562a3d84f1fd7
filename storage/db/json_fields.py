"""Looking into JSON columns: by containment on PostgreSQL, which its index serves, and by `json_each` on SQLite."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, case, exists, func, or_, type_coerce
from sqlalchemy.dialects.postgresql import JSONB

from .dialects import is_postgresql


def list_has(tx: Connection, column: ColumnElement[Any], values: Sequence[str]) -> ColumnElement[bool]:
    """Whether the list has one of the values."""
    if is_postgresql(tx):
        return or_(*(type_coerce(column, JSONB).contains([one]) for one in values))
    return exists().where(func.json_each(column).table_valued("value").c.value.in_(values))


def field_has(tx: Connection, column: ColumnElement[Any], name: str, values: Sequence[Any]) -> ColumnElement[bool]:
    """Whether the object's field is one of the values, or is a list with one. A truth value needs its spelling too."""
    if is_postgresql(tx):
        fields = type_coerce(column, JSONB)
        return or_(*(fields.contains({name: shape}) for value in values for shape in (value, [value])))
    field = func.json_each(column).table_valued("key", "type", "atom", "value")
    items = func.json_each(case((field.c.type == "array", field.c.value), else_="[]")).table_valued("type", "atom")

    def is_wanted(node: Any) -> ColumnElement[bool]:
        is_truth = node.c.type.in_(["true", "false"])  # whose atoms are 1 and 0
        atom = case((is_truth, type_coerce(node.c.type, Text)), else_=node.c.atom)
        return or_(*(atom == value for value in values if not isinstance(value, bool)))

    return exists().where(field.c.key == name, is_wanted(field) | exists().where(is_wanted(items)).correlate(field))
