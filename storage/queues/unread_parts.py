"""Changed parts that have no error or log. No event tells log analysis of them, but they may retell a known message."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from ..db import bulk
from .tables import unread_parts

_CLAIMING = select(unread_parts).order_by(unread_parts.c.id).limit(bindparam("limit")).with_for_update(skip_locked=True)


def add(tx: Connection, live: Mapping[int, bool]) -> None:
    bulk.insert(tx, unread_parts, [{"part_ref": part_ref, "live": is_live} for part_ref, is_live in live.items()])


class Unread(NamedTuple):
    id: int
    part_ref: int
    live: bool


def claim(tx: Connection, limit: int) -> list[Unread]:
    """The oldest that no other transaction has claimed."""
    return list(map(Unread._make, tx.execute(_CLAIMING, {"limit": limit}).all()))


def clear(tx: Connection, ids: Collection[int]) -> None:
    bulk.delete(tx, unread_parts.c.id, ids)
