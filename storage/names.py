"""Finding tickets by what events and people call them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, false, or_, select

from ..schemas.routed import ticket_name
from . import bulk
from .tables import ticket_state

Name = tuple[str, str]
"""A source, and an id within it."""

TICKET_NAME = ticket_state.c["source", "ticket_id"]


class Named(NamedTuple):
    ref: int
    source: str
    ticket_id: str
    ticket_key: str | None
    deleted: bool


def among(
    tx: Connection, names: Collection[Name], columns: Sequence[ColumnElement[Any]] = tuple(TICKET_NAME)
) -> ColumnElement[bool]:
    """Whether a pair of columns, for source and id, holds one of the names."""
    source_column, id_column = columns
    ids_by_source: dict[str, list[str]] = defaultdict(list)
    for source, identifier in names:
        ids_by_source[source].append(identifier)
    matching = ((source_column == key) & bulk.among(tx, id_column, ids) for key, ids in ids_by_source.items())
    return or_(false(), *matching)


def refs(tx: Connection, names: Collection[Name]) -> dict[Name, int]:
    """Those that are stored, deleted or not."""
    rows = tx.execute(select(*TICKET_NAME, ticket_state.c.id).where(among(tx, names)))
    return {(source, ticket_id): ref for source, ticket_id, ref in rows}


def look_up(tx: Connection, given: Collection[str], sources: Sequence[str] = ()) -> dict[str, list[Named]]:
    """The tickets that each word can mean: as an id, failing that as a key, and failing that as `SOURCE:ID`."""
    columns = ticket_state.c
    qualified = [word.partition(":")[2] for word in given if ":" in word]
    query = select(*columns["id", "source", "ticket_id", "ticket_key", "deleted"]).order_by(columns.id)
    query = query.where(
        bulk.among(tx, columns.ticket_id, [*given, *qualified]) | bulk.among(tx, columns.ticket_key, given)
    )
    meanings: dict[tuple[str, str | None], list[Named]] = defaultdict(list)
    for row in tx.execute(query.where(columns.source.in_(sources)) if sources else query):
        named = Named(*row)
        meanings["id", named.ticket_id].append(named)
        meanings["key", named.ticket_key].append(named)
        meanings["name", ticket_name(named.source, named.ticket_id)].append(named)
    return {word: meanings["id", word] or meanings["key", word] or meanings["name", word] for word in given}
