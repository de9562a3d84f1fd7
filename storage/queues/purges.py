"""Notes that removed text may still lie in the bytes of files."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ..db import bulk
from .tables import purges

OVERDUE_SECONDS = 900
"""`TicketsegPurgeOverdue` in the alert rules has the same."""


class Note(NamedTuple):
    id: int
    ticket_ref: int | None
    """None stands for an article."""
    index_only: bool


def add(tx: Connection, ticket_refs: Collection[int | None]) -> None:
    now = time.time()
    bulk.insert(tx, purges, [{"ticket_ref": ref, "noted_at": now} for ref in ticket_refs])


def due(tx: Connection, *, with_index_only: bool = True) -> list[Note]:
    query = select(*purges.c[*Note._fields]).order_by(purges.c.id)
    return [Note(*row) for row in tx.execute(query if with_index_only else query.where(~purges.c.index_only))]


def is_any_due(tx: Connection) -> bool:
    return tx.scalar(select(purges.c.id).limit(1)) is not None


def leave_to_the_index(tx: Connection, ids: Collection[int]) -> None:
    tx.execute(purges.update().where(bulk.among(tx, purges.c.id, ids)).values(index_only=True))


def clear(tx: Connection, ids: Collection[int]) -> None:
    bulk.delete(tx, purges.c.id, ids)


class Due(NamedTuple):
    notes: int
    index_only: int
    oldest_seconds: float


def measure(tx: Connection) -> Due:
    query = select(func.count(), func.count().filter(purges.c.index_only), func.min(purges.c.noted_at))
    count, index_only, oldest = tx.execute(query).one()
    return Due(count, index_only, round(max(0.0, time.time() - oldest), 1) if oldest else 0.0)
