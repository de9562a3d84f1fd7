"""Cuts a long thread into runs, so that those which have come before need not be converted and masked again."""

import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from pydantic_core import PydanticSerializationError, to_json

from ..schemas.errors import BadInputError
from .changes import Change, Changes, Ignored, Unreadable
from .options import ReadOptions
from .values.characters import storable

_LEAST_CHANGES = 12
_ONE_IN = 8  # of the part ids ends a run: after a comment that is added or removed, the runs are soon the same again


@dataclass(frozen=True, slots=True)
class Run:
    """Changes to parts of one ticket, each with its time and each worth one event. Their secrets are not masked."""

    ticket: tuple[str, str]
    """Its source and its id."""
    digest: bytes
    """Of the changes, and of how they would be read."""
    changes: list[Change]


def in_runs(changes: Changes, options: ReadOptions) -> Iterator[Change | Ignored | Unreadable | Run]:
    """The same changes in the same order.

    A thread's first run is left as it is. So its ticket's name is always checked, and a short thread has no runs.
    """
    held: list[Change] = []
    ticket, is_first = None, True
    try:
        for change in changes:
            its_ticket = _thread_of(change, options) if isinstance(change, dict) else None
            if its_ticket != ticket:
                yield from held
                held, ticket, is_first = [], its_ticket, True
            if ticket is None or not isinstance(change, dict):
                yield change
                continue
            held.append(change)
            if len(held) >= _LEAST_CHANGES and zlib.crc32(ascii(change["part_id"]).encode()) % _ONE_IN == 0:
                digest = None if is_first else _digest(held, options)
                yield from [Run((storable(ticket[0]), storable(ticket[1])), digest, held)] if digest else held
                held, is_first = [], False
    except BadInputError:
        yield from held
        raise
    yield from held


def _thread_of(change: Change, options: ReadOptions) -> tuple[str, str] | None:
    """None unless the change is known by its content alone, and has no bearing on which others are."""
    if change.get("part_id") is None or change.get("updated_at") is None or "restored" in change:
        return None
    return str(change.get("source") or options.source), str(change.get("ticket_id"))


def _digest(changes: list[Change], options: ReadOptions) -> bytes | None:
    try:
        return hashlib.sha256(to_json([_release(), options, changes])).digest()
    except PydanticSerializationError:  # a lone surrogate
        return None


@cache
def _release() -> str:
    """Another may mask more."""
    from importlib.metadata import version  # slow to import, and few messages have a run

    return version("ticketseg")
