"""Labels the signatures again in the buckets that have changed."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from ....analysis.errors.grouping.buckets import Signature, buckets_of
from ....analysis.errors.grouping.labels import CROWD, label_bucket, label_in_crowd
from ....storage.errors.grouping import buckets, signatures
from ....storage.errors.grouping.buckets import Entry, Member
from ....storage.errors.grouping.signatures import Stored


class Labelled(NamedTuple):
    signatures: dict[int, Stored]
    """All that the entries name, and the loosened ones."""
    entries: list[Entry]
    """Of each label that a signature has gained, all of its holders or, in a crowd, enough of them."""
    loosened: set[int]
    """The signatures that have lost a label."""


def evidence(stored: Stored | Member) -> Signature | None:
    """What labels depend on. None for a dormant one."""
    if stored.wording is None:
        return None
    size = 1 << (stored.ticket_count.bit_length() - 1)
    return Signature(tuple(stored.wording), stored.place, stored.in_app, size, stored.firm_count > 0)


def relabel(tx: Connection, before: Mapping[int, Stored], after: Mapping[int, Stored]) -> Labelled:
    """For the signatures whose evidence has changed."""
    was, now = _by_bucket(before.values()), _by_bucket(after.values())
    sizes = buckets.sizes(tx, was.keys() | now.keys())
    crowds = {key for key, size in sizes.items() if min(size, size - len(was[key]) + len(now[key])) > CROWD}
    old: dict[tuple[int, int], int | None] = {}
    for one in buckets.members(tx, sizes.keys() - crowds):
        old[one.key, one.signature_ref] = one.label
        signature = None if one.signature_ref in after else evidence(one)
        # Other word lists may have filed it under a key that it has no longer.
        if signature and one.key in buckets_of(signature.wording, signature.place):
            now[one.key][one.signature_ref] = signature
    old |= {
        (one.key, one.signature_ref): one.label
        for one in buckets.of_signatures(tx, [ref for ref in before if evidence(before[ref])])
    }
    new: dict[tuple[int, int], int | None] = {}
    for key, members in now.items():
        if key in crowds or len(members) > CROWD:
            new |= {(key, ref): label_in_crowd(key, signature) for ref, signature in members.items()}
        elif len(members) == 1:  # as most are, with nothing to compare
            new |= {(key, ref): None for ref in members}
        else:
            new |= {(key, ref): label for ref, label in label_bucket(key, members).items()}
    changed = {ref for (key, ref), label in old.items() if new.get((key, ref), 0) != label}
    kept = [one for one in buckets.of_signatures(tx, changed) if (one.key, one.signature_ref) not in old]
    written = [Entry(key, ref, label) for (key, ref), label in new.items() if ref in changed or (key, ref) not in old]
    buckets.replace(tx, changed, kept + written)
    gained = {(key, label) for (key, ref), label in new.items() if label is not None and old.get((key, ref)) != label}
    entries = [Entry(key, ref, label) for (key, ref), label in new.items() if (key, label) in gained]
    for key, label in gained:
        if key in crowds and (holder := buckets.holder(tx, key, label, but=now[key])):
            entries.append(Entry(key, holder, label))
    loosened = {ref for (key, ref), label in old.items() if label is not None and new.get((key, ref)) != label}
    stored = signatures.load(tx, loosened.union(one.signature_ref for one in entries) - after.keys()) | dict(after)
    return Labelled(stored, entries, loosened)


def _by_bucket(stored: Collection[Stored]) -> defaultdict[int, dict[int, Signature]]:
    members: defaultdict[int, dict[int, Signature]] = defaultdict(dict)
    for one in stored:
        if signature := evidence(one):
            for key in buckets_of(signature.wording, signature.place):
                members[key][one.id] = signature
    return members
