"""Which family a signature is in, which families analysts have merged, and so which group each counts for."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from ...db import bulk
from ..tables import fault_sightings, group_state
from .signatures import GROUP_REF, WITH_GROUP
from .tables import moved_tickets, signatures

_seen, _target = fault_sightings.c, signatures.alias("target")
_MERGES = (
    select(signatures.c.family_ref, _target.c.family_ref)
    .join_from(signatures, _target, _target.c.id == signatures.c.merged_with)
    .where(signatures.c.merged_with.is_not(None), signatures.c.family_ref != _target.c.family_ref)
)


def merges(tx: Connection) -> list[tuple[int, int]]:
    """Each merged family, with the one that it was merged into."""
    # With DISTINCT, SQLite would read all signatures in the order of their families.
    return sorted({(row[0], row[1]) for row in tx.execute(_MERGES)})


def merge(tx: Connection, family_refs: Collection[int], into: int | None) -> None:
    """On every signature, so that it holds for all of them if the family comes apart. None undoes it."""
    tx.execute(signatures.update().where(bulk.among(tx, signatures.c.family_ref, family_refs)).values(merged_with=into))


def set_apart(tx: Connection, refs: Collection[int]) -> None:
    number = (tx.scalar(select(func.max(signatures.c.apart)).where(signatures.c.apart.is_not(None))) or 0) + 1
    tx.execute(signatures.update().where(bulk.among(tx, signatures.c.id, refs)).values(apart=number, merged_with=None))


def redirect(tx: Connection, refs: Collection[int], into: int) -> None:
    """What was merged or moved into these signatures counts for that one instead."""
    tx.execute(signatures.update().where(bulk.among(tx, signatures.c.merged_with, refs)).values(merged_with=into))
    tx.execute(moved_tickets.update().where(bulk.among(tx, moved_tickets.c.into_ref, refs)).values(into_ref=into))


_MOVED_OUT = (
    select(_seen.signature_ref, func.count(_seen.ticket_ref.distinct()))
    .join_from(fault_sightings, group_state, group_state.c.id == _seen.signature_ref)
    .where(_seen.ticket_ref.in_(select(moved_tickets.c.ticket_ref)), _seen.group_ref + 0 != GROUP_REF)
    .where(bulk.among_given(_seen.signature_ref + 0, "refs"))
    .group_by(_seen.signature_ref)
)


def moved_out(tx: Connection, refs: Collection[int]) -> Counter[int]:
    """How many tickets of each signature count for another group than its own."""
    return Counter(dict(tx.execute(_MOVED_OUT, {"refs": refs}).all()) if refs else {})


_MEMBERS = (
    select(signatures.c.id, signatures.c.family_ref, GROUP_REF)
    .select_from(WITH_GROUP)
    .where(bulk.among_given(signatures.c.family_ref, "refs"))
)


def members(tx: Connection, family_refs: Collection[int]) -> Sequence[tuple[int, int, int]]:
    """Each signature with its family and its present group."""
    return tx.execute(_MEMBERS, {"refs": family_refs}).all() if family_refs else []


_GROUPS = select(group_state.c.id, GROUP_REF).where(bulk.among_given(group_state.c.id, "refs"))


def groups_of(tx: Connection, refs: Collection[int]) -> dict[int, int]:
    return dict(tx.execute(_GROUPS, {"refs": refs}).all()) if refs else {}


def set_families(tx: Connection, families: Mapping[int, int]) -> None:
    bulk.update(tx, signatures, [{"id": ref, "family_ref": family} for ref, family in families.items()])


def set_groups(tx: Connection, groups: Mapping[int, int]) -> None:
    rows = [{"id": ref, "merged_into": None if group == ref else group} for ref, group in groups.items()]
    bulk.update(tx, group_state, rows)


def load_choices(tx: Connection, refs: Collection[int], columns: Sequence[str]) -> dict[int, dict[str, Any]]:
    query = select(*group_state.c["id", *columns]).where(bulk.among(tx, group_state.c.id, refs))
    return {row["id"]: dict(row) for row in tx.execute(query).mappings()}


def save_choices(tx: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    bulk.update(tx, group_state, rows)
