"""Signatures: what the sightings with one fingerprint have in common."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from ...db import bulk
from ..tables import fault_sightings, group_state
from .tables import signatures


@dataclass(slots=True)
class Stored:
    id: int
    fingerprint: str
    group_ref: int
    family_ref: int
    ticket_count: int = 0
    own_count: int = 0
    firm_count: int = 0
    first_seen: datetime | None = None
    wording: Sequence[str] | None = None
    place: str = ""
    function: str = ""
    in_app: bool = False
    shared: Sequence[str] | None = None
    generic: bool = False
    whole_key: int | None = None
    lead_key: int | None = None
    rest_key: int | None = None
    merged_with: int | None = None
    apart: int | None = None


GROUP_REF = func.coalesce(group_state.c.merged_into, group_state.c.id)
WITH_GROUP = signatures.join(group_state, group_state.c.id == signatures.c.id)

_COLUMNS = [field.name for field in fields(Stored) if field.name in signatures.c]
_STORED = select(signatures.c.id, group_state.c.fingerprint, GROUP_REF, *signatures.c[*_COLUMNS[1:]]).select_from(
    WITH_GROUP
)
_HAVING = {
    column.name: _STORED.where(bulk.among_given(column, "values"))
    for column in (*signatures.c["id", "family_ref", "whole_key", "apart"], group_state.c.fingerprint)
}


def load(tx: Connection, refs: Collection[int]) -> dict[int, Stored]:
    return _load(tx, "id", refs)


def of_families(tx: Connection, family_refs: Collection[int]) -> dict[int, Stored]:
    return _load(tx, "family_ref", family_refs)


def with_whole_key(tx: Connection, keys: Collection[int]) -> dict[int, Stored]:
    return _load(tx, "whole_key", keys)


def set_apart_with(tx: Connection, numbers: Collection[int]) -> dict[int, Stored]:
    return _load(tx, "apart", numbers)


_PLACE_IN_GROUP = func.row_number().over(
    partition_by=group_state.c.merged_into, order_by=(signatures.c.ticket_count.desc(), group_state.c.fingerprint)
)
_OTHERS = (
    select(signatures.c.id, _PLACE_IN_GROUP.label("place"))
    .select_from(WITH_GROUP)
    .where(bulk.among_given(group_state.c.merged_into, "refs"))
    .subquery()
)
_LARGEST_OTHERS = select(_OTHERS.c.id).where(_OTHERS.c.place <= bindparam("limit"))


def of_groups(tx: Connection, group_refs: Collection[int], limit: int = 2**31 - 1) -> dict[int, Stored]:
    """Those that have tickets: of each group its own, and up to `limit` of the largest others."""
    others = tx.scalars(_LARGEST_OTHERS, {"refs": group_refs, "limit": limit})
    return {ref: one for ref, one in load(tx, [*group_refs, *others]).items() if one.ticket_count > 0}


def find(tx: Connection, fingerprints: Collection[str]) -> dict[str, Stored]:
    return {one.fingerprint: one for one in _load(tx, "fingerprint", fingerprints).values()}


def found(tx: Connection, fingerprints: Collection[str]) -> dict[str, Stored]:
    """New ones, each a group of its own. The caller fills them in, and then calls `insert`."""
    refs = dict(zip(sorted(fingerprints), bulk.new_ids(tx, group_state, len(fingerprints)), strict=False))
    blank = {"ticket_count": 0, "muted": False, "announced": False}
    bulk.insert(tx, group_state, [{"id": ref, "fingerprint": name, **blank} for name, ref in refs.items()])
    return {name: Stored(ref, name, ref, ref) for name, ref in refs.items()}


def insert(tx: Connection, new: Collection[Stored]) -> None:
    bulk.insert(tx, signatures, [_row(one, _COLUMNS) for one in new])


def save(tx: Connection, changed: Collection[Stored], *columns: str) -> None:
    """All columns, unless some are named."""
    bulk.update(tx, signatures, [_row(one, ("id", *columns) if columns else _COLUMNS) for one in changed])


_CONTINUATIONS = (
    select(signatures.c.lead_key, func.count(signatures.c.rest_key.distinct()))
    .where(bulk.among_given(signatures.c.lead_key, "keys"))
    .group_by(signatures.c.lead_key)
)


def continuations(tx: Connection, lead_keys: Collection[int]) -> dict[int, int]:
    """In how many ways messages go on after each of these first clauses."""
    return dict(tx.execute(_CONTINUATIONS, {"keys": lead_keys}).all()) if lead_keys else {}


def first_seen(tx: Connection, ref: int) -> datetime | None:
    return tx.scalar(select(func.min(fault_sightings.c.created_at)).where(fault_sightings.c.signature_ref == ref))


def messages(tx: Connection, ref: int) -> Iterator[str]:
    """Of all its sightings, fetched in ever larger pages, as the first few mostly settle the question."""
    seen = fault_sightings.c
    query = select(seen.message).where(seen.signature_ref == ref).order_by(seen.created_at, seen.id)
    done = 0
    while page := tx.scalars(query.offset(done).limit(done + 20)).all():
        yield from page
        done += len(page)


def _load(tx: Connection, column: str, values: Collection[int] | Collection[str]) -> dict[int, Stored]:
    return {row[0]: Stored(*row) for row in tx.execute(_HAVING[column], {"values": values}).all()} if values else {}


def _row(one: Stored, columns: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(one, name) for name in columns}
