"""The buckets that signatures are in, and their labels there."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Executable, func, select

from ...db import bulk
from .tables import signature_buckets, signatures

_entry = signature_buckets.c
_SIZES = select(_entry.key, func.count()).where(bulk.among_given(_entry.key, "values")).group_by(_entry.key)
_IN_BUCKETS = select(signature_buckets).where(bulk.among_given(_entry.key, "values"))
_OF_SIGNATURES = select(signature_buckets).where(bulk.among_given(_entry.signature_ref, "values"))


class Entry(NamedTuple):
    key: int
    signature_ref: int
    label: int | None = None


def sizes(tx: Connection, keys: Collection[int]) -> Counter[int]:
    return Counter(dict(tx.execute(_SIZES, {"values": keys}).all()) if keys else {})


def in_buckets(tx: Connection, keys: Collection[int]) -> list[Entry]:
    return _load(tx, _IN_BUCKETS, keys)


def of_signatures(tx: Connection, refs: Collection[int]) -> list[Entry]:
    return _load(tx, _OF_SIGNATURES, refs)


def holder(tx: Connection, key: int, label: int, *, but: Collection[int]) -> int | None:
    """Any one signature that has this label, and that no analyst has set apart."""
    query = select(_entry.signature_ref).join(signatures, signatures.c.id == _entry.signature_ref)
    query = query.where(_entry.key == key, _entry.label == label, signatures.c.apart.is_(None))
    return tx.scalar(query.where(~bulk.among(tx, _entry.signature_ref, but)).limit(1))


def replace(tx: Connection, refs: Collection[int], entries: Sequence[Entry]) -> None:
    """Deletes all entries of the signatures `refs`, and adds these."""
    bulk.delete(tx, _entry.signature_ref, refs)
    bulk.insert(tx, signature_buckets, [entry._asdict() for entry in entries])


def _load(tx: Connection, query: Executable, values: Collection[int]) -> list[Entry]:
    return list(map(Entry._make, tx.execute(query, {"values": values}).all())) if values else []
