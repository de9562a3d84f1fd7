"""Families and groups. Signatures that share a label are a family, and families that analysts merged are a group.

A family that only gains is joined as a whole, without a look at its members. One that loses is taken apart first.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from ....analysis.errors.grouping.buckets import ways_of_banner
from ....analysis.errors.grouping.components import components
from ....storage.errors.grouping import buckets, families, signatures
from ....storage.errors.grouping.buckets import Entry
from ....storage.errors.grouping.signatures import Stored
from . import inheritance
from .labelling import evidence, relabel


class Change(NamedTuple):
    before: Stored
    after: Stored


@dataclass(frozen=True, slots=True)
class _News:
    """What a batch brings, besides the families that it breaks."""

    stored: Mapping[int, Stored] = field(default_factory=dict[int, Stored])
    entries: Sequence[Entry] = ()
    newcomers: Collection[int] = ()
    earlier: Collection[int] = ()
    """Those that are now known from an earlier time, and so may head their families."""


def follow(tx: Connection, changes: Sequence[Change]) -> set[int]:
    """Returns the signatures whose sightings may now count for another group."""
    relevant = [change for change in changes if evidence(change.before) != evidence(change.after)]
    labelled = relabel(tx, {was.id: was for was, _ in relevant}, {now.id: now for _, now in relevant})
    stored = labelled.signatures | {now.id: now for _, now in changes}
    broken = {stored[ref].family_ref for ref in labelled.loosened}
    newcomers: set[int] = set()
    earlier: set[int] = set()
    for was, now in changes:
        if not was.first_seen:
            newcomers.add(now.id)
        elif not now.first_seen or (now.first_seen > was.first_seen and now.id == now.family_ref):
            broken.add(now.family_ref)
        elif now.first_seen < was.first_seen:
            earlier.add(now.id)
    # One that comes back takes over the family that it left, if that had no tickets.
    former = signatures.load(tx, {stored[ref].family_ref for ref in newcomers} - stored.keys()) | stored
    families_left = {stored[ref].family_ref for ref in newcomers}
    broken |= {family for family in families_left if family in newcomers or not former[family].ticket_count}
    apart = {number for ref in newcomers if (number := stored[ref].apart)}
    broken |= {one.family_ref for one in signatures.set_apart_with(tx, apart).values()}
    return _rejoin(tx, broken, _News(stored, labelled.entries, newcomers, earlier)) | _learn_banners(tx, relevant)


def follow_split(tx: Connection, leaving: Collection[Stored]) -> set[int]:
    """The same for when an analyst has set these apart."""
    return _rejoin(tx, {one.family_ref for one in leaving}, _News(), {one.id for one in leaving})


def _rejoin(tx: Connection, broken: Collection[int], news: _News, leaving: Collection[int] = ()) -> set[int]:
    """Takes the `broken` families apart, and joins their members and the newcomers by their labels."""
    members = signatures.of_families(tx, broken)
    stored = {**news.stored, **members}
    loose = {ref for ref, one in members.items() if one.ticket_count}.union(news.newcomers)
    heads = _heads(tx, stored, loose, news)
    pieces = _pieces(heads, stored, leaving, news.newcomers, families.moved_out(tx, members))
    dormant = (one for one in members.values() if one.id not in loose and one.family_ref in pieces)
    new = {ref: heads[ref] for ref in loose} | {one.id: pieces[one.family_ref][0] for one in dormant}
    renamed = {family for family, head in heads.items() if family not in loose and head != family}
    new |= {ref: heads[family] for ref, family, _ in families.members(tx, renamed) if ref not in loose}
    moved = {ref: head for ref, head in new.items() if ref not in stored or stored[ref].family_ref != head}
    with inheritance.passing_on(tx, pieces):
        families.set_families(tx, moved)
        return regroup(tx, moved, broken)


def _heads(tx: Connection, stored: dict[int, Stored], loose: set[int], news: _News) -> dict[int, int]:
    """The new head of each loose signature and of each whole family that they touch. Adds to `stored` what it loads."""

    def node(ref: int) -> int:
        return ref if ref in loose else stored[ref].family_ref

    links: dict[int, list[Hashable]] = {node(ref): [] for ref in (*loose, *news.earlier)}
    for _, ref, label in [*news.entries, *buckets.of_signatures(tx, loose.difference(news.newcomers))]:
        if label is not None and stored[ref].apart is None:
            links.setdefault(node(ref), []).append(label)
    for ref in loose:
        links[ref] += [("apart", stored[ref].apart)] if stored[ref].apart else []
    stored |= signatures.load(tx, links.keys() - stored.keys())
    candidates: dict[int, list[Stored]] = defaultdict(list)
    for ref in {*links, *news.earlier}:
        candidates[node(ref)].append(stored[ref])
    heads: dict[int, int] = {}
    for nodes in components(links):
        head = min((one for each in nodes for one in candidates[each]), key=attrgetter("first_seen", "fingerprint"))
        heads |= dict.fromkeys(nodes, head.id)
    return heads


def regroup(tx: Connection, moved: Mapping[int, int], changed_families: Collection[int]) -> set[int]:
    """Points signatures at their groups, after they `moved` to these families, or after merges of some have changed."""
    roots = _roots(families.merges(tx))
    present = families.groups_of(tx, {*moved, *moved.values(), *roots, *changed_families})
    wanted = {ref: roots.get(family, family) for ref, family in moved.items()}
    stale = {ref for ref in present.keys() - moved.keys() if present[ref] != roots.get(ref, ref)}
    for ref, family, group in families.members(tx, stale | {family for ref, family in moved.items() if ref == family}):
        present[ref], wanted[ref] = group, roots.get(family, family)
    changed = {ref: group for ref, group in wanted.items() if present[ref] != group}
    families.set_groups(tx, changed)
    return set(changed)


def _pieces(
    heads: Mapping[int, int],
    stored: Mapping[int, Stored],
    leaving: Collection[int],
    newcomers: Collection[int],
    moved_out: Counter[int],
) -> dict[int, list[int]]:
    """For each former family, the heads of those that it has become. The first is its heir: the one with most of it."""
    tickets: dict[int, Counter[int]] = defaultdict(Counter)
    for ref, head in sorted(heads.items(), key=lambda pair: stored[pair[1]].fingerprint):
        one = stored[ref]
        is_bystander = ref in leaving or (ref in newcomers and one.family_ref != ref)
        tickets[one.family_ref][head] += 0 if is_bystander else one.ticket_count - moved_out[ref]
    for family, counts in tickets.items():
        if family not in heads and (family not in stored or stored[family].ticket_count):  # it goes on as it was
            counts[family] = counts.total() + 1
    return {family: [head for head, _ in counts.most_common()] for family, counts in tickets.items()}


def _roots(merges: Iterable[tuple[int, int]]) -> dict[int, int]:
    """For each family in a merge, the one at the end of all its steps."""
    links: dict[int, list[Hashable]] = defaultdict(list)
    merged: set[int] = set()
    for step in merges:
        merged.add(step[0])
        for family in step:
            links[family].append(step)
    return {family: min(some - merged or some) for some in components(links) for family in some}


def _learn_banners(tx: Connection, changes: Iterable[Change]) -> set[int]:
    """A short message is a banner if others open with it and then go on in many ways."""
    keys = {key for change in changes for one in change for key in (one.lead_key, one.whole_key) if key is not None}
    short = signatures.with_whole_key(tx, keys).values()
    ways = signatures.continuations(tx, {one.whole_key or 0 for one in short})
    flipped = [
        one
        for one in short
        if one.generic != (ways.get(one.whole_key or 0, 0) >= ways_of_banner(tuple(one.wording or ())))
    ]
    for one in flipped:
        one.generic = not one.generic
    signatures.save(tx, flipped, "generic")
    return {one.id for one in flipped}
