"""Statements over many rows that cost one round trip, whatever their number."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from operator import itemgetter
from typing import Any

from pydantic_core import to_json
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Dialect,
    Table,
    Text,
    TextClause,
    TypeDecorator,
    any_,
    bindparam,
    func,
    literal,
    select,
    text,
    tuple_,
)
from sqlalchemy.exc import StatementError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from .dialects import is_postgresql

Row = Mapping[str, Any]


class _JsonValues(FunctionElement[Any]):
    """Building this subquery with `select` would cost more than most statements do."""

    inherit_cache = True


@compiles(_JsonValues)
def _json_values(element: _JsonValues, compiler: SQLCompiler, **options: Any) -> str:  # pyright: ignore[reportUnusedFunction]
    return f"(SELECT value FROM json_each({compiler.process(element.clauses, **options)}))"


def among(tx: Connection, column: ColumnElement[Any], values: Collection[int] | Collection[str]) -> ColumnElement[bool]:
    """`column IN values` with a single parameter, so that there is no limit to them."""
    if is_postgresql(tx):
        return column == any_(literal(list(values), ARRAY(column.type)))
    return column.bool_op("IN")(_JsonValues(to_json(list(values)).decode()))


class _JsonList(TypeDecorator[Collection[Any]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Collection[Any] | None, dialect: Dialect) -> str:
        return to_json(list(value or ())).decode()


class _Among(FunctionElement[Any]):
    inherit_cache = True


@compiles(_Among)
def _among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:  # pyright: ignore[reportUnusedFunction]
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "postgresql":
        return f"({column} = ANY ({values}))"
    return f"({column} IN (SELECT value FROM json_each({values})))"


def among_given(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`among` for a statement that is built once, and is given the values under this name when it is run.

    For those of every batch, as building a statement costs several times as much as running it.
    """
    return _Among(column, bindparam(parameter, type_=_JsonList().with_variant(ARRAY(column.type), "postgresql")))


def among_pairs(
    tx: Connection,
    columns: Sequence[ColumnElement[Any]],
    pairs: Collection[tuple[int, int]] | Collection[tuple[int, str]],
) -> ColumnElement[bool]:
    """The same for two columns. An index on both is probed once for each pair."""
    if is_postgresql(tx):
        arrays = [literal([pair[place] for pair in pairs], ARRAY(column.type)) for place, column in enumerate(columns)]
        return tuple_(*columns).in_(select(func.unnest(*arrays).table_valued("first", "second").render_derived()))
    pair = func.json_each(to_json(list(pairs)).decode()).table_valued("value").c.value
    return tuple_(*columns).in_(select(func.json_extract(pair, "$[0]"), func.json_extract(pair, "$[1]")))


def insert(tx: Connection, table: Table, rows: Sequence[Row]) -> None:
    """All rows have the same keys."""
    if rows and is_postgresql(tx):
        tx.execute(_insert_from_json(table.name, tuple(rows[0])), {"rows": to_json(rows).decode()})
    elif rows:
        _for_each(tx, _insert_one(table, rows[0]), table, list(rows[0]), rows)


def insert_long_texts(tx: Connection, table: Table, rows: Sequence[Row]) -> None:
    """`insert` for rows of numbers and storable texts. Long texts cost half as much as they do inside JSON.

    COPY would cost less still, but no timeout frees the locks of a worker that freezes in the middle of one.
    """
    if rows and is_postgresql(tx):
        columns = [table.c[name] for name in rows[0]]
        arrays = (f"CAST(%{'b' if isinstance(one.type, Text) else 's'} AS {one.type}[])" for one in columns)
        statement = f"INSERT INTO {table.name} ({_quoted(rows[0])}) SELECT * FROM unnest({', '.join(arrays)})"
        tx.exec_driver_sql(statement, tuple([row[name] for row in rows] for name in rows[0]))
    else:
        insert(tx, table, rows)


def put(tx: Connection, table: Table, rows: Sequence[Row]) -> None:
    """`insert`, in this order, but a row whose primary key is there already is updated."""
    if not rows:
        return
    names, keys = list(rows[0]), table.primary_key.columns.keys()
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in names if name not in keys)
    or_update = f" ON CONFLICT ({_quoted(keys)}) DO UPDATE SET {changes}"
    if is_postgresql(tx):
        tx.execute(text(_insert_from_json(table.name, tuple(names)).text + or_update), {"rows": to_json(rows).decode()})
    else:
        _for_each(tx, _insert_one(table, names) + or_update, table, names, rows)


def update(tx: Connection, table: Table, rows: Sequence[Row]) -> None:
    """Sets the given columns of the rows with these ids. All rows have the same keys."""
    if rows and is_postgresql(tx):
        statement = _update_from_json(table.name, tuple(rows[0]))
        tx.execute(statement, {"rows": to_json(rows).decode(), "ids": [row["id"] for row in rows]})
    elif rows:
        names = [name for name in rows[0] if name != "id"]
        changes = ", ".join(f'"{name}" = ?' for name in names)
        _for_each(tx, f"UPDATE {table.name} SET {changes} WHERE id = ?", table, [*names, "id"], rows)


def delete(tx: Connection, column: ColumnElement[Any], values: Collection[int] | Collection[str]) -> None:
    """Deletes the rows of the column's table that have one of the values."""
    if values:
        tx.execute(column.table.delete().where(among(tx, column, values)))


def new_ids(tx: Connection, table: Table, needed: int) -> Iterator[int]:
    """Ids in rising order for rows that this transaction will insert, so that other rows can refer to them."""
    if not needed:
        return iter(())
    if is_postgresql(tx):
        statement = text(f"SELECT array(SELECT nextval('{table.name}_id_seq') FROM generate_series(1, :needed))")
        return iter(tx.execute(statement, {"needed": needed}).scalar_one())
    return count((tx.scalar(select(func.max(table.c.id))) or 0) + 1)


def _for_each(tx: Connection, statement: str, table: Table, names: Sequence[str], rows: Sequence[Row]) -> None:
    """On SQLite. SQLAlchemy would prepare the values row by row, which takes longer than storing them."""
    columns: list[Iterable[Any]] = []
    for name in names:
        values = map(itemgetter(name), rows)
        convert = table.c[name].type.dialect_impl(tx.dialect).bind_processor(tx.dialect)
        columns.append(map(convert, values) if convert else values)
    try:
        parameters = list(zip(*columns, strict=True))
    except ValueError as error:
        raise StatementError("a value cannot be stored", statement, None, error) from None
    tx.exec_driver_sql(statement, parameters)


def _insert_one(table: Table, names: Collection[str]) -> str:
    return f"INSERT INTO {table.name} ({_quoted(names)}) VALUES ({', '.join('?' * len(names))})"


@cache
def _insert_from_json(table: str, columns: tuple[str, ...]) -> TextClause:
    names = _quoted(columns)
    return text(f"INSERT INTO {table} ({names}) SELECT {names} FROM {_records(table)}")


@cache
def _update_from_json(table: str, columns: tuple[str, ...]) -> TextClause:
    changes = ", ".join(f'"{column}" = given."{column}"' for column in columns if column != "id")
    # The planner cannot count the records: naming their ids as well keeps it on the primary key.
    matching = f"{table}.id = given.id AND {table}.id = ANY(CAST(:ids AS bigint[]))"
    return text(f"UPDATE {table} SET {changes} FROM {_records(table)} AS given WHERE {matching}")


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _records(table: str) -> str:
    return f"json_populate_recordset(CAST(NULL AS {table}), CAST(:rows AS json))"
