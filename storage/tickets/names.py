"""Finding tickets by what events and people call them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, false, func, or_, select

from ...schemas.routed import MAX_SUBJECT_CHARS, ticket_name
from ..db import bulk
from ..queues.tables import dead_letters
from .tables import ticket_state

Name = tuple[str, str]
"""A source, and an id within it."""

TICKET_NAME = ticket_state.c["source", "ticket_id"]
_NAMED = select(
    *ticket_state.c["id", "source", "ticket_id", "ticket_key", "deleted"],
    func.substr(ticket_state.c.subject, 1, MAX_SUBJECT_CHARS),
).order_by(ticket_state.c.id)


class Named(NamedTuple):
    ref: int
    source: str
    ticket_id: str
    ticket_key: str | None
    deleted: bool
    subject: str | None

    @property
    def name(self) -> Name:
        return self.source, self.ticket_id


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
    return {(row.source, row.ticket_id): row.id for row in rows}


def named(tx: Connection, names: Collection[Name]) -> list[Named]:
    """Those that are stored, in the order in which they were."""
    return [Named(*row) for row in tx.execute(_NAMED.where(among(tx, names)))]


def look_up(tx: Connection, given: Collection[str], sources: Sequence[str] = ()) -> dict[str, list[Named]]:
    """The tickets that each word can mean: as an id, failing that as a key, and failing that as `SOURCE:ID`."""
    columns = ticket_state.c
    qualified = [word[place + 1 :] for word in given for place, character in enumerate(word) if character == ":"]
    query = _NAMED.where(
        bulk.among(tx, columns.ticket_id, [*given, *qualified]) | bulk.among(tx, columns.ticket_key, given)
    )
    meanings: dict[tuple[str, str | None], list[Named]] = defaultdict(list)
    for row in tx.execute(query.where(columns.source.in_(sources)) if sources else query):
        ticket = Named(*row)
        meanings["id", ticket.ticket_id].append(ticket)
        meanings["key", ticket.ticket_key].append(ticket)
        meanings["name", ticket_name(*ticket.name)].append(ticket)
    return {word: meanings["id", word] or meanings["key", word] or meanings["name", word] for word in given}


def only_refused(tx: Connection, given: Collection[str], sources: Sequence[str] = ()) -> dict[str, list[Name]]:
    """The same among dead letters: a ticket whose every event was refused has no row of its own."""
    query = select(*dead_letters.c["source", "ticket_id"]).distinct()
    rows = tx.execute(query.where(dead_letters.c.source.in_(sources)) if sources else query) if given else ()
    refused = [(row.source, row.ticket_id) for row in rows if row.source and row.ticket_id]
    return {word: [name for name in refused if word in {name[1], ticket_name(*name)}] for word in given}
