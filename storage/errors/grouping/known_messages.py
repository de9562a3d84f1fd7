"""The messages that tickets may retell."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from ...db import bulk
from .tables import known_messages, waiting_searches

_known = known_messages.c


class Message(NamedTuple):
    anchor: int
    wording: str
    firm: bool


class Search(NamedTuple):
    """The hashes that every text has which holds a message."""

    phrases: frozenset[int]
    words: frozenset[int]


_AFTER = select(_known.id, _known.anchor).where(_known.id > bindparam("last_id"))
_WITH_ANCHORS = select(*_known[*Message._fields]).distinct().where(bulk.among_given(_known.anchor, "anchors"))
_FORGETTING = known_messages.delete().where(bulk.among_given(_known.signature_ref, "refs"))
_ANCHORS = select(_known.anchor).where(bulk.among_given(_known.signature_ref, "refs"))
_WAITING = select(waiting_searches).order_by(waiting_searches.c.id).limit(bindparam("limit"))


def anchors_after(tx: Connection, last_id: int) -> dict[int, int]:
    """By their messages' ids, which rise in the order of the commits."""
    return dict(tx.execute(_AFTER, {"last_id": last_id}).all())


def with_anchors(tx: Connection, anchors: Collection[int]) -> set[Message]:
    return set(map(Message._make, tx.execute(_WITH_ANCHORS, {"anchors": anchors}).all())) if anchors else set()


def replace(tx: Connection, messages: dict[int, list[Message]]) -> set[str]:
    """Makes these the only messages of their signatures. Returns the wordings for which that changes what is known."""
    anchors = {one.anchor for some in messages.values() for one in some}
    anchors.update(tx.scalars(_ANCHORS, {"refs": messages}))
    before = with_anchors(tx, anchors)
    tx.execute(_FORGETTING, {"refs": messages})
    rows = [{"signature_ref": ref, **one._asdict()} for ref, some in messages.items() for one in some]
    bulk.insert(tx, known_messages, rows)
    return {one.wording for one in before ^ with_anchors(tx, anchors)}


def add_waiting(tx: Connection, searches: Iterable[Search]) -> None:
    bulk.insert(
        tx, waiting_searches, [{"phrases": sorted(one.phrases), "words": sorted(one.words)} for one in searches]
    )


def waiting(tx: Connection, limit: int) -> dict[int, Search]:
    """By their ids."""
    rows = tx.execute(_WAITING, {"limit": limit}).all()
    return {row.id: Search(frozenset(row.phrases), frozenset(row.words or ())) for row in rows}


def clear_waiting(tx: Connection, ids: Collection[int]) -> None:
    bulk.delete(tx, waiting_searches.c.id, ids)
