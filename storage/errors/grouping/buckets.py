"""The buckets that signatures are in, and their labels there."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, Text, cast, func, select

from ...db import bulk
from .tables import signature_buckets, signatures

_entry = signature_buckets.c
_SIZES = select(_entry.key, func.count()).where(bulk.among_given(_entry.key, "values")).group_by(_entry.key)
_MEMBERS = (
    select(
        signature_buckets,
        cast(signatures.c.wording, Text),
        *signatures.c["place", "in_app", "ticket_count", "firm_count"],
    )
    .join(signatures, signatures.c.id == _entry.signature_ref)
    .where(bulk.among_given(_entry.key, "values"))
)
_OF_SIGNATURES = select(signature_buckets).where(bulk.among_given(_entry.signature_ref, "values"))


class Entry(NamedTuple):
    key: int
    signature_ref: int
    label: int | None = None


class Member(NamedTuple):
    """An entry, with what labels depend on."""

    key: int
    signature_ref: int
    label: int | None
    wording: tuple[str, ...] | None
    place: str
    in_app: bool
    ticket_count: int
    firm_count: int


def sizes(tx: Connection, keys: Collection[int]) -> Counter[int]:
    return Counter(dict(tx.execute(_SIZES, {"values": keys}).all()) if keys else {})


def members(tx: Connection, keys: Collection[int]) -> list[Member]:
    rows = tx.execute(_MEMBERS, {"values": keys}).all() if keys else ()
    return [Member(key, ref, label, text and _wording(text), *others) for key, ref, label, text, *others in rows]


def of_signatures(tx: Connection, refs: Collection[int]) -> list[Entry]:
    return list(map(Entry._make, tx.execute(_OF_SIGNATURES, {"values": refs}).all())) if refs else []


def holder(tx: Connection, key: int, label: int, *, but: Collection[int]) -> int | None:
    """Any one signature that has this label, and that no analyst has set apart."""
    query = select(_entry.signature_ref).join(signatures, signatures.c.id == _entry.signature_ref)
    query = query.where(_entry.key == key, _entry.label == label, signatures.c.apart.is_(None))
    return tx.scalar(query.where(~bulk.among(tx, _entry.signature_ref, but)).limit(1))


def replace(tx: Connection, refs: Collection[int], entries: Sequence[Entry]) -> None:
    """Deletes all entries of the signatures `refs`, and adds these."""
    bulk.delete(tx, _entry.signature_ref, refs)
    bulk.insert(tx, signature_buckets, [entry._asdict() for entry in entries])


@lru_cache(maxsize=20_000)  # the large buckets are read for most batches
def _wording(text: str) -> tuple[str, ...]:
    return tuple(from_json(text))
