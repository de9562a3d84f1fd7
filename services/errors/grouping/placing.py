"""Says which group each sighting counts for, and describes the groups that this changes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row

from ....analysis.errors.grouping.catch_alls import is_catch_all
from ....analysis.errors.grouping.descriptions import Variant, describe, has_one_subject, ranked, reads_well
from ....storage.errors import sightings
from ....storage.errors.grouping import families, signatures
from ....storage.errors.grouping.signatures import Stored
from ....storage.errors.sightings import Placed

_MAX_VARIANTS = 60
_MAX_EXAMPLES = 20
_NO_WORDS = dict.fromkeys(["title", "reason", "exception", "language", "title_ref"]) | {"generic": False}


def place(
    tx: Connection,
    ticket_refs: Collection[int],
    signature_refs: Collection[int] = (),
    also: Collection[int] = (),
    only_parts: Mapping[int, int] | None = None,
) -> set[int]:
    """For these tickets, and for those that show these signatures. Returns all those tickets.

    The groups that they are or were in are described again, and `also` these. `only_parts` has further parts, each
    with its ticket, whose other parts have not changed: a thread may show an error in each of thousands of comments.
    """
    ticket_refs = {*ticket_refs, *sightings.tickets_showing(tx, signature_refs)}
    only_parts = {part: ticket for part, ticket in (only_parts or {}).items() if ticket not in ticket_refs}
    in_part = set(only_parts.values())
    if not (ticket_refs or in_part):
        return set()
    growth = _place(tx, ticket_refs) if ticket_refs else Counter[int]()
    if in_part:
        growth.update(_place(tx, in_part, only_parts.keys() | sightings.bearing_on_banners(tx, in_part)))
    growth.update(dict.fromkeys(also, 0))
    describe_groups(tx, growth)
    return ticket_refs | in_part


def _place(tx: Connection, ticket_refs: Collection[int], part_refs: Collection[int] | None = None) -> Counter[int]:
    """Returns by how much each group that may need other words has grown."""
    moves = sightings.moves(tx, ticket_refs)
    group_of = families.groups_of(tx, {ref for move in moves for ref in (move.from_ref, move.into_ref)})
    moved = {(move.ticket_ref, group_of[move.from_ref]): group_of[move.into_ref] for move in moves}
    changed: dict[int, int | None] = {}
    placed = sightings.to_place(tx, ticket_refs, part_refs)
    for _, rows in groupby(placed, key=lambda row: row.ticket_ref):
        of_ticket = list(rows)
        groups = _groups(of_ticket, moved)
        changed |= {row.id: groups.get(row.id) for row in of_ticket if row.group_ref != groups.get(row.id)}
    growth = sightings.place(tx, changed, ticket_refs)
    if part_refs is None:
        return growth
    touched = {*moved.values(), *changed.values(), *(row.group_ref for row in placed)}
    return Counter({ref: count for ref, count in growth.items() if count or ref in touched})


def _groups(of_ticket: Sequence[Placed], moved: Mapping[tuple[int, int], int]) -> dict[int, int]:
    """A retold message stands in for a guess at its edges, and a cause for a banner. A part shows a group once."""
    retold: dict[int, list[Placed]] = defaultdict(list)
    for row in of_ticket:
        retold[row.part_ref] += [row] if row.retold else []
    shown = [row for row in of_ticket if row.retold or not any(_overlap(row, one) for one in retold[row.part_ref])]
    has_cause = not all(row.is_banner for row in shown)
    first: dict[tuple[int, int], int] = {}
    for row in sorted(shown, key=lambda row: row.retold):
        target = moved.get((row.ticket_ref, row.own_group))
        if target or row.confirmed or not (row.is_banner and has_cause):
            first.setdefault((row.part_ref, target or row.own_group), row.id)
    return {sighting: group for (_, group), sighting in first.items()}


def _overlap(one: Placed, other: Placed) -> bool:
    return one.start_offset < other.end_offset and other.start_offset < one.end_offset


def describe_groups(tx: Connection, growth: Counter[int]) -> None:
    """A group takes its words from sightings that count for it now, so it keeps none of a ticket that has left."""
    if not growth:
        return
    totals = sightings.totals(tx, growth)
    stored = signatures.of_groups(tx, [group.id for group in totals if group.example], _MAX_VARIANTS)
    example_ids = sightings.first_of_signatures(tx, stored)
    shown: dict[int, list[Stored]] = defaultdict(list)
    for ref in example_ids:
        shown[stored[ref].group_ref].append(stored[ref])
    speakers = {ref: _speaker(ref, some) for ref, some in shown.items()}
    wanted = (example_ids[speakers[group.id].id] if group.id in shown else group.example for group in totals)
    examples = sightings.load(tx, set(filter(None, wanted)))
    rows: list[dict[str, Any]] = []
    for group in totals:
        row = {"id": group.id, "ticket_count": group.ticket_count + growth[group.id], **_NO_WORDS}
        row |= {"first_seen": group.first_seen, "last_seen": group.last_seen}
        if speaker := speakers.get(group.id):
            row |= _words(_fittest(tx, speaker, examples[example_ids[speaker.id]]), speaker, shown[group.id])
        elif example := examples.get(group.example or 0):
            row |= _words_of(example) | {"title": example.title, "reason": "An analyst moved these tickets here"}
        rows.append(row)
    sightings.save_groups(tx, rows)


def _fittest(tx: Connection, speaker: Stored, first: Row[Any]) -> Row[Any]:
    """The first sighting as the program wrote it, rather than as a customer did."""
    if speaker.ticket_count == 1 or (reads_well(first.message) and not first.retold):
        return first
    some = sightings.earliest(tx, speaker.id, speaker.group_ref, _MAX_EXAMPLES)
    return max(some, key=lambda one: (not one.retold, reads_well(one.message)))


def _words(example: Row[Any], speaker: Stored, shown: Sequence[Stored]) -> dict[str, Any]:
    family = [_variant(one) for one in shown if one.family_ref == speaker.family_ref]
    title, reason = describe(_variant(speaker), example.message, example.exception or "", family)
    generic_tickets = sum(one.ticket_count for one in shown if one.generic and not has_one_subject(_variant(one)))
    generic = 2 * generic_tickets > sum(one.ticket_count for one in shown)
    generic = generic or is_catch_all(_variant(speaker), example.message, family)
    return _words_of(example) | {"title": title, "reason": reason, "generic": generic}


def _words_of(example: Row[Any]) -> dict[str, Any]:
    return {"exception": example.exception, "language": example.language, "title_ref": example.id}


def _speaker(group_ref: int, shown: Sequence[Stored]) -> Stored:
    """One of the group's own family, rather than of one that was merged into it."""
    own = [one for one in shown if one.family_ref == group_ref] or shown
    return own[ranked([_variant(one) for one in own])[0]] if len(own) > 1 else own[0]


def _variant(one: Stored) -> Variant:
    wording = tuple(one.wording or ())
    return Variant(wording, one.place, one.function, one.in_app, one.ticket_count, one.firm_count > 0, one.shared or ())
