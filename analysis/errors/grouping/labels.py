"""Compares the signatures of one bucket. Those that get the same label are one fault.

The labels depend only on who is in the bucket now, never on who came first. A label is made of what its signatures
share, so that it stays when another one comes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..wording.terms import SPECIFIC_WEIGHT, Wording
from ..wording.tokens import Kind
from ..wording.vocabulary import ABSENCES, FAILURE
from .buckets import Ending, Signature, buckets_of, cause_in_place, is_slip, key_of, site_of
from .endings import by_ending
from .readings import Reading, readings

CROWD = 200
"""In a bucket of more signatures, each is labelled by itself, so that no ticket costs more as the bucket grows."""

_MANY_NAMES = 6
_USUAL_NAME_TICKETS = 4
_UNMISTAKABLE_WEIGHT = 5


class _Member(NamedTuple):
    ref: int
    signature: Signature
    reading: Reading


class _Pattern(NamedTuple):
    words: Wording
    names: tuple[tuple[int, str], ...] = ()
    """Those that do not vary."""
    place: str = ""


# A bucket is labelled again whenever one of its signatures changes, and most of its labels stay.
_label = lru_cache(maxsize=20_000, typed=True)(key_of)


def label_bucket(key: int, signatures: Mapping[int, Signature]) -> dict[int, int | None]:
    """The label of each signature, or None for one that joins no other here."""
    if not signatures:
        return {}
    entries = {ref: buckets_of(one.wording, one.place)[key] for ref, one in signatures.items()}
    labels: Mapping[int, Hashable]
    if "place" in entries.values():
        labels = _by_place(signatures)
    elif endings := {ref: one.reading for ref, one in entries.items() if isinstance(one, Ending)}:
        labels = by_ending(signatures, endings)
    elif members := [_Member(ref, signatures[ref], one) for ref, one in entries.items() if isinstance(one, Reading)]:
        labels = _by_message(members)
    else:
        labels = dict.fromkeys(signatures, ())
    return {ref: _label(key, labels[ref]) if ref in labels else None for ref in signatures}


def label_in_crowd(key: int, signature: Signature) -> int | None:
    """So many signatures open alike only if their names vary."""
    reading = buckets_of(signature.wording, signature.place)[key]
    if not isinstance(reading, Reading):
        return None if reading == "place" or isinstance(reading, Ending) else key_of(key, ())
    if reading.weight < 2 or (reading.wrapped and reading.weight < _UNMISTAKABLE_WEIGHT):
        return None
    return key_of(key, _Pattern(reading.words, (), _site(signature) if _needs_place(signature, reading) else ""))


def _by_place(signatures: Mapping[int, Signature]) -> dict[int, _Pattern]:
    """One function prints few messages, so less is needed to show that two are the same."""
    causes = {ref: cause_in_place(one.wording) for ref, one in signatures.items()}
    known = set(causes.values())
    members = [_Member(ref, one, _whole(_with_value(causes[ref], known))) for ref, one in signatures.items()]
    patterns = [
        pair for alike in _by_words(members) for pair in _patterns(alike, _least_names_in_place(_weightiest(alike)))
    ]
    return _completed(patterns, lambda some, _: some[0].signature.in_app or _weightiest(some).reading.weight > 0)


@lru_cache(maxsize=20_000)
def _whole(wording: Wording) -> Reading:
    return next(readings(wording))


def _least_names_in_place(member: _Member) -> int | None:
    """Where the message says enough by itself, all places together decide on its names."""
    is_weak = member.reading.weight < 2 or is_slip(member.signature.wording)
    return 2 if is_weak and (member.signature.in_app or member.reading.weight) else None


def _with_value(wording: Wording, others: Collection[Wording]) -> Wording:
    """A word is a value where another message has one, such as a host's name."""
    words = (at for at, term in enumerate(wording) if term[0] in (Kind.WORD, Kind.NAME) and term[1:] not in FAILURE)
    guesses = ((*wording[:at], Kind.VALUE, *wording[at + 1 :]) for at in words)
    return next((guess for guess in guesses if guess in others), wording)


def _by_message(members: Sequence[_Member]) -> dict[int, _Pattern]:
    patterns: list[tuple[_Member, _Pattern]] = []
    for alike in _by_words(members):
        telling = _weightiest(alike).reading.weight
        # What two messages wrap is one fault if it was also seen alone, or can hardly be anything else.
        is_lone_guess = len(alike) == 1 and not alike[0].signature.firm  # it may be the start of another
        if telling >= _UNMISTAKABLE_WEIGHT or is_lone_guess or not all(one.reading.wrapped for one in alike):
            patterns += _patterns(alike, _least_names(alike[0].reading.words, telling))
    return _completed(patterns, _says_enough)


def _least_names(words: Wording, telling: int) -> int | None:
    if telling > 1:
        return 2
    return 3 if telling and ABSENCES.isdisjoint(word[1:] for word in words) else None


def _by_words(members: Iterable[_Member]) -> Iterable[list[_Member]]:
    alike: dict[Wording, list[_Member]] = defaultdict(list)
    for member in members:
        alike[member.reading.words].append(member)
    return alike.values()


def _weightiest(alike: Iterable[_Member]) -> _Member:
    """Small words can make a symptom or a banner of the same words."""
    return max(alike, key=lambda one: (one.reading.weight, one.signature.wording))


def _completed(
    pairs: Iterable[tuple[_Member, _Pattern]], says_enough: Callable[[Sequence[_Member], Sequence[_Member]], bool]
) -> dict[int, _Pattern]:
    """A pattern that can be the start of only one other is that one, with less of it pasted."""
    holders: dict[_Pattern, list[_Member]] = defaultdict(list)
    for member, pattern in pairs:
        holders[pattern].append(member)
    whole_of: dict[_Pattern, _Pattern] = {}
    for pattern in sorted(holders, key=lambda one: (-len(one.words), -len(one.names), -len(one.place))):
        names = {name for member in holders[pattern] for name in member.reading.names}
        varying = {slot for slot, _ in names.difference(pattern.names)}
        starts = [other for other in whole_of if _starts(pattern, other)]
        # A name that keeps coming stays apart from those that vary.
        starts = [other for other in starts if varying.isdisjoint(dict(other.names)) or _size(holders[other]) == 1]
        fuller = {whole_of[other] for other in starts}
        # A guess at a message's end must not make the message look like the start of several.
        fuller = {other for other in fuller if any(one.signature.firm for one in holders[other])} or fuller
        is_cut = len(fuller) == 1 and any(says_enough(holders[pattern], holders[other]) for other in starts)
        is_cut = is_cut and not all(_is_whole(holders[pattern], holders[other]) for other in starts)
        whole_of[pattern] = fuller.pop() if is_cut else pattern
    return {member.ref: whole_of[pattern] for pattern, members in holders.items() for member in members}


def _size(members: Iterable[_Member]) -> int:
    return sum(one.signature.size for one in members)


def _is_whole(members: Sequence[_Member], others: Sequence[_Member]) -> bool:
    """People do not cut a message at the same word again and again, unless a clause ends or a value comes there."""
    end = len(members[0].reading.words)
    goes_on = all(len(one.reading.words) > end and end not in one.reading.stops for one in others)
    is_closed = not any(end in one.reading.stops for one in members)
    keeps_coming = all(_size(one for one in some if one.signature.firm) > 1 for some in (members, others))
    return goes_on and is_closed and keeps_coming


def _patterns(alike: Sequence[_Member], least_names: int | None) -> Iterator[tuple[_Member, _Pattern]]:
    """For messages that differ in their names at most. It takes `least_names` to vary, and with None they never do."""
    tickets: dict[int, Counter[str]] = defaultdict(Counter)
    for member in alike:
        for slot, name in member.reading.names:
            tickets[slot][name] += member.signature.size
    varying = {slot for slot, names in tickets.items() if least_names and _vary(names, least_names)}
    placed = any(_needs_place(member.signature, member.reading) for member in alike if member.signature.in_app)
    for member in alike:
        names = tuple(
            one for one in member.reading.names if one[0] not in varying or _is_usual(one[1], tickets[one[0]])
        )
        is_told_by_names = member.reading.names and member.reading.weight > 1 and not is_slip(member.signature.wording)
        yield (
            member,
            _Pattern(member.reading.words, names, _site(member.signature) if placed and not is_told_by_names else ""),
        )


def _vary(tickets: Counter[str], least: int) -> bool:
    """Names vary if they are many, or seldom come again."""
    return len(tickets) >= _MANY_NAMES or (len(tickets) >= least and 2 * len(tickets) > tickets.total())


def _is_usual(name: str, tickets: Counter[str]) -> bool:
    return tickets[name] >= _USUAL_NAME_TICKETS and 5 * tickets[name] >= tickets.total()


def _site(signature: Signature) -> str:
    """A trace that was cut off inside a library tells no more than its message."""
    return site_of(signature.place) if signature.in_app else ""


def _needs_place(signature: Signature, reading: Reading) -> bool:
    return reading.weight < SPECIFIC_WEIGHT or is_slip(signature.wording)


def _starts(pattern: _Pattern, other: _Pattern) -> bool:
    has_its_words = other.words[: len(pattern.words)] == pattern.words
    return has_its_words and pattern.place in ("", other.place) and set(pattern.names) <= set(other.names)


def _says_enough(members: Sequence[_Member], others: Sequence[_Member]) -> bool:
    """Whether it could hardly be the start of a third message that nobody has pasted yet."""
    reading, fuller = _weightiest(members).reading, _weightiest(others).reading
    telling = reading.weight
    if reading.words == fuller.words:
        return telling > 1 or bool(reading.names)
    is_most = telling > 1 and fuller.weight <= telling + 1
    # But for the innermost, its last clause could join one fault, and the whole of it another.
    return is_most or (telling >= SPECIFIC_WEIGHT and all(member.reading.innermost for member in members))
