"""Events that wait to leave. They are written in the transaction of what they state, and go once acknowledged."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, cast

from sqlalchemy import Connection, Select, bindparam, false, func, select

from ...schemas.routed import Message, Stream
from ..db import bulk, wakeups
from . import troubles
from .tables import outbox

_IN_TURN = (outbox.c.stream, outbox.c.set_aside, outbox.c.id)
_FIRST = select(outbox.c.id).where(outbox.c.set_aside == false()).order_by(*_IN_TURN).limit(1)
_FIRST_OF_EACH = select(*(_FIRST.where(outbox.c.stream == stream.value).scalar_subquery() for stream in Stream))
_ROWS = select(*outbox.c["id", "stream", "key", "payload", "ticket_ref", "part_ref"]).order_by(outbox.c.id)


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
        bulk.insert_long_texts(tx, outbox, rows)
        wakeups.notify(tx, "outbox")


def waiting_streams(tx: Connection) -> list[Stream]:
    """Those that have an event which is not set aside."""
    return [stream for stream, waits in zip(Stream, tx.execute(_FIRST_OF_EACH).one(), strict=True) if waits]


def claim(
    tx: Connection, *, stream: Stream | None, set_aside: bool = False, max_messages: int, max_bytes: int
) -> dict[int, Message]:
    """The oldest messages that no other relay holds, by id, locked until the transaction ends.

    There is no cursor, as a slow transaction can commit a low id after a high one has left. Of those that are set
    aside the smallest come first, as they are the likeliest to pass.
    """
    ids = tx.scalars(_next_ids(stream, set_aside), {"max_messages": max_messages, "max_bytes": max_bytes}).all()
    if not ids:
        return {}
    rows = tx.execute(_ROWS.where(bulk.among(tx, outbox.c.id, ids)))
    return {
        row: Message(Stream(name), key, payload.encode(), ticket_ref, part_ref)
        for row, name, key, payload, ticket_ref, part_ref in cast("Iterable[tuple[Any, ...]]", rows)
    }


@cache  # building it costs more than running it
def _next_ids(stream: Stream | None, set_aside: bool) -> Select[Any]:
    order = ("size_bytes", "id") if set_aside else ("id",)
    waiting = select(outbox.c.id, outbox.c.size_bytes).where(outbox.c.set_aside == set_aside)
    if stream:
        waiting = waiting.where(outbox.c.stream == stream.value)
    first = waiting.order_by(*outbox.c[order]).limit(bindparam("max_messages"))
    locked = first.with_for_update(skip_locked=True).subquery()
    bytes_before = func.sum(locked.c.size_bytes).over(order_by=list(locked.c[order])) - locked.c.size_bytes
    sized = select(locked.c.id, bytes_before.label("bytes_before")).subquery()
    return select(sized.c.id).where(sized.c.bytes_before < bindparam("max_bytes"))


def mark_sent(tx: Connection, ids: Collection[int]) -> None:
    bulk.delete(tx, outbox.c.id, ids)


def put_aside(tx: Connection, ids: Collection[int]) -> None:
    if ids:
        tx.execute(outbox.update().where(bulk.among(tx, outbox.c.id, ids)).values(set_aside=True))


def withdraw(tx: Connection, *, part_refs: Collection[int], ticket_refs: Collection[int]) -> None:
    """Takes back what has not left yet of deleted parts and tickets."""
    bulk.delete(tx, outbox.c.part_ref, part_refs)
    if ticket_refs:  # the retraction of a part that was deleted earlier must stay
        tx.execute(outbox.delete().where(bulk.among(tx, outbox.c.ticket_ref, ticket_refs), outbox.c.part_ref.is_(None)))


def withdraw_stream(tx: Connection, stream: Stream, ticket_refs: Collection[int]) -> Sequence[tuple[int, str]]:
    """Takes back the tickets' events of one stream. Returns the ticket and the payload of each."""
    unsent = outbox.delete().where(outbox.c.stream == stream.value, bulk.among(tx, outbox.c.ticket_ref, ticket_refs))
    return tx.execute(unsent.returning(outbox.c.ticket_ref, outbox.c.payload)).all()


def lock_part_events(tx: Connection, ticket_refs: Collection[int]) -> Sequence[tuple[int, int, str]]:
    """The id, ticket and payload of what has not left yet about the tickets' parts."""
    unsent = select(outbox.c.id, outbox.c.ticket_ref, outbox.c.payload).order_by(outbox.c.id).with_for_update()
    unsent = unsent.where(bulk.among(tx, outbox.c.ticket_ref, ticket_refs), outbox.c.part_ref.is_not(None))
    return tx.execute(unsent).all()


def rewrite(tx: Connection, payloads: Mapping[int, bytes]) -> None:
    rows = [{"id": key, "payload": payload.decode(), "size_bytes": len(payload)} for key, payload in payloads.items()]
    bulk.update(tx, outbox, rows)


def size(tx: Connection, *, up_to: int) -> int:
    """How many events count towards the outbox's bound. Counting stops at `up_to`.

    Those that cannot leave do not, or one failing stream would stop the others. But all do once both routed streams
    have stopped, as no stream would then gain from more work.
    """
    stopped = {one.name for one in troubles.present(tx) if one.kind is troubles.Kind.STREAM and one.stopped}
    counted = select(outbox.c.id)
    if not stopped >= {Stream.LOGS, Stream.RETRIEVAL}:
        flowing = [stream.value for stream in Stream if stream not in stopped]
        counted = counted.where(outbox.c.stream.in_(flowing), outbox.c.set_aside == false())
    some = counted.order_by(*_IN_TURN).limit(up_to).subquery()
    return tx.execute(select(func.count()).select_from(some)).scalar_one()
