"""Events that wait to leave. They are written in the transaction of what they state, and go once acknowledged."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ..schemas.routed import Stream
from . import bulk, wakeups
from .tables import outbox


class Message(NamedTuple):
    stream: Stream
    key: str
    payload: bytes
    """JSON."""
    ticket_ref: int | None = None
    """With it, the message is withdrawn if the ticket is deleted before it has left."""
    part_ref: int | None = None


def add(tx: Connection, messages: Sequence[Message]) -> None:
    rows = [
        {
            "stream": message.stream.value,
            "key": message.key,
            "payload": message.payload.decode(),
            "size_bytes": len(message.payload),
            "ticket_ref": message.ticket_ref,
            "part_ref": message.part_ref,
        }
        for message in messages
    ]
    if rows:
        bulk.insert(tx, outbox, rows)
        wakeups.notify(tx, "outbox")


def claim(tx: Connection, *, max_messages: int, max_bytes: int) -> dict[int, Message]:
    """The oldest messages that no other relay holds, by id, locked until the transaction ends.

    There is no cursor, as a slow transaction can commit a low id after a high one has left.
    """
    oldest = select(outbox.c.id, outbox.c.size_bytes).order_by(outbox.c.id).limit(max_messages)
    locked = oldest.with_for_update(skip_locked=True).subquery()
    bytes_before = func.sum(locked.c.size_bytes).over(order_by=locked.c.id) - locked.c.size_bytes
    sized = select(locked.c.id, bytes_before.label("bytes_before")).subquery()
    ids = tx.scalars(select(sized.c.id).where(sized.c.bytes_before < max_bytes)).all()
    if not ids:
        return {}
    columns = outbox.c["id", "stream", "key", "payload", "ticket_ref", "part_ref"]
    rows = tx.execute(select(*columns).where(bulk.among(tx, outbox.c.id, ids)).order_by(outbox.c.id))
    return {
        row.id: Message(Stream(row.stream), row.key, row.payload.encode(), row.ticket_ref, row.part_ref) for row in rows
    }


def mark_sent(tx: Connection, ids: Collection[int]) -> None:
    bulk.delete(tx, outbox.c.id, ids)


def withdraw(tx: Connection, *, part_refs: Collection[int], ticket_refs: Collection[int]) -> None:
    """Takes back what has not left yet of deleted parts and tickets. The outbox is bounded, so this needs no index."""
    bulk.delete(tx, outbox.c.part_ref, part_refs)
    if ticket_refs:  # the retraction of a part that was deleted earlier must stay
        tx.execute(outbox.delete().where(bulk.among(tx, outbox.c.ticket_ref, ticket_refs), outbox.c.part_ref.is_(None)))


def size(tx: Connection, *, up_to: int) -> int:
    some = select(outbox.c.id).order_by(outbox.c.id).limit(up_to).subquery()
    return tx.execute(select(func.count()).select_from(some)).scalar_one()
