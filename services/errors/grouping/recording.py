"""Stores what parts show, and keeps what each signature knows of its sightings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from ....analysis.errors.fingerprints import Fault
from ....analysis.errors.grouping import buckets, tellings
from ....analysis.errors.grouping.descriptions import values_of
from ....analysis.errors.sightings import Sighting
from ....storage.errors import sightings
from ....storage.errors.analysed_parts import Part
from ....storage.errors.grouping import known_messages, signatures
from ....storage.errors.grouping.known_messages import Search
from ....storage.errors.grouping.signatures import Stored
from ....storage.errors.sightings import Seen
from . import joining, placing

TERM_SEPARATOR = "\n"


def prepare(found: Iterable[Sighting]) -> None:
    """Fills the caches of what `record` derives from a sighting alone, so that this takes no time under the lock."""
    for one in found:
        _ = one.fault.title
        buckets.buckets_of(one.fault.wording, one.fault.place)
        buckets.lead_and_rest(one.fault.wording)
        for message in tellings.messages_in(one.fault.wording, firm=one.firm):
            tellings.phrases_in(message)
            tellings.lone_words_in(message)


def record(tx: Connection, found: Mapping[Part, Sequence[Sighting]]) -> set[int]:
    """Makes these the only faults of their parts, and regroups. Returns the tickets whose groups may have changed."""
    faults = {one.fault.fingerprint: one.fault for some in found.values() for one in some}
    before = sightings.of_parts(tx, found)
    after = dict.fromkeys(_seen(part, one) for part, some in found.items() for one in some)
    gone, new = before.keys() - after, [one for one in after if one not in before]
    if not (gone or new):
        return set()
    fingerprints = {one.fingerprint for one in (*gone, *new)}
    stored = signatures.find(tx, fingerprints)
    founded = signatures.found(tx, fingerprints - stored.keys())
    old = stored | founded
    sightings.replace(tx, [before[one] for one in gone], {one: old[one.fingerprint].id for one in new})
    elsewhere = sightings.shown_beside(tx, found)
    growth = _tickets(after, elsewhere)
    growth.subtract(_tickets(before, elsewhere))
    lost, gained = _by_fingerprint(gone), _by_fingerprint(new)
    updated = {
        name: _updated(tx, one, faults.get(name), growth[name], lost[name], gained[name]) for name, one in old.items()
    }
    signatures.insert(tx, [updated[name] for name in founded])
    signatures.save(tx, [updated[name] for name in stored])
    changes = [joining.Change(old[name], updated[name]) for name in old]
    if known := {now.id: _messages(now) for was, now in changes if _standing(was) != _standing(now)}:
        changed = (tuple(wording.split(TERM_SEPARATOR)) for wording in known_messages.replace(tx, known))
        known_messages.add_waiting(
            tx, {Search(tellings.phrases_in(one), tellings.lone_words_in(one)) for one in changed}
        )
    regrouped = joining.follow(tx, changes)
    with_others = {ticket_ref for _, ticket_ref in elsewhere}
    only_parts = {one.part_ref: one.ticket_ref for one in (*gone, *new) if one.ticket_ref in with_others}
    ticket_refs = {one.ticket_ref for one in (*gone, *new)} - with_others
    return placing.place(tx, ticket_refs, regrouped, {one.group_ref for one in stored.values()}, only_parts)


def _seen(part: Part, sighting: Sighting) -> Seen:
    fault = sighting.fault
    return Seen(
        ticket_ref=part.ticket_ref,
        part_ref=part.part_ref,
        text_digest=part.text_digest or 0,
        created_at=part.created_at,
        start_offset=sighting.start,
        end_offset=sighting.end,
        fingerprint=fault.fingerprint,
        message=fault.text,
        title=fault.title,
        reason=fault.reason,
        exception=(fault.root_cause.exception if fault.root_cause else fault.exception) or None,
        language=fault.language,
        firm=sighting.firm,
        retold=sighting.retold,
        confirmed=part.corrected_at is not None,
    )


def _tickets(seen: Iterable[Seen], elsewhere: set[tuple[str, int]]) -> Counter[str]:
    return Counter(fingerprint for fingerprint, _ in {(one.fingerprint, one.ticket_ref) for one in seen} - elsewhere)


def _by_fingerprint(seen: Iterable[Seen]) -> defaultdict[str, list[Seen]]:
    grouped: defaultdict[str, list[Seen]] = defaultdict(list)
    for one in seen:
        grouped[one.fingerprint].append(one)
    return grouped


def _updated(
    tx: Connection, old: Stored, fault: Fault | None, growth: int, lost: list[Seen], gained: list[Seen]
) -> Stored:
    if not old.ticket_count + growth:
        return Stored(
            old.id, old.fingerprint, old.group_ref, old.family_ref, merged_with=old.merged_with, apart=old.apart
        )
    new = replace(old, ticket_count=old.ticket_count + growth)
    new.own_count += sum(not one.retold for one in gained) - sum(not one.retold for one in lost)
    new.firm_count += sum(one.firm for one in gained) - sum(one.firm for one in lost)
    if fault and not old.ticket_count:
        new.wording, new.place, new.function, new.in_app = fault.wording, fault.place, fault.function, fault.in_app
        new.generic = fault.generic
        new.whole_key = None if fault.in_app or fault.generic else buckets.whole_of(fault.wording)
        new.lead_key, new.rest_key = buckets.lead_and_rest(fault.wording)
    times = [one.created_at for one in gained] + ([old.first_seen] if old.first_seen else [])
    new.first_seen = signatures.first_seen(tx, old.id) if lost else min(times)
    values = [values_of(one.message) for one in gained] + ([set(old.shared)] if old.shared is not None else [])
    shared = values[0].intersection(*values)
    new.shared = sorted(_shared_again(signatures.messages(tx, old.id), shared) if lost else shared)
    return new


def _shared_again(messages: Iterable[str], at_least: set[str]) -> set[str]:
    """The sightings that are left may have more in common."""
    shared: set[str] | None = None
    for message in messages:
        shared = values_of(message) if shared is None else shared & values_of(message)
        if shared <= at_least:
            break
    return shared or set()


def _standing(signature: Stored) -> tuple[bool, bool]:
    """A retelling makes nothing known, or a message would outlive the last ticket that it is known from."""
    return signature.own_count > 0, signature.firm_count > 0


def _messages(signature: Stored) -> list[known_messages.Message]:
    is_known, firm = _standing(signature)
    found = tellings.messages_in(tuple(signature.wording or ()), firm=firm) if is_known else {}
    return [known_messages.Message(anchor, TERM_SEPARATOR.join(wording), firm) for wording, anchor in found.items()]
