"""Filters on a ticket's name and status."""

from typing import Annotated, Literal

from sqlalchemy import ColumnElement, Connection

from ...schemas.parameters import Flag
from ..tickets import names
from ..tickets.tables import ticket_state


def source(_: Connection, sources: Annotated[list[str], Flag("NAME")]) -> ColumnElement[bool]:
    """Only tickets from this helpdesk account."""
    return ticket_state.c.source.in_(sources)


def ticket(tx: Connection, words: Annotated[list[str], Flag("ID")]) -> ColumnElement[bool]:
    """Only the ticket with this id, key or SOURCE:ID."""
    return names.called(tx, words)


def status(_: Connection, wanted: Literal["open", "resolved"]) -> ColumnElement[bool]:
    """Only tickets with this status."""
    return ticket_state.c.status == wanted
