"""A message as it is compared: without the small words that people drop or change when they type it again."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..wording.spelling import sound
from ..wording.terms import Wording, in_singular, is_statement, reports_failure, weight, words_of
from ..wording.tokens import ENDS, Kind
from ..wording.vocabulary import JOINING, LIGHT

OPENING_WEIGHT = 2
_OUTER_READINGS = 2
_INNER_READINGS = 3
_LIGHT = frozenset(Kind.WORD + word for word in LIGHT)
_UNABLE, _NOT = Kind.WORD + "unable", Kind.WORD + "not"


class Reading(NamedTuple):
    """A message, or the rest of it after a clause that may only wrap it."""

    words: Wording
    """Its own words and constants."""
    names: tuple[tuple[int, str], ...]
    """Each with its slot, which is the number of words before it."""
    values: frozenset[int]
    """Their slots."""
    stops: frozenset[int]
    """The slots of values, names and the ends of clauses."""
    breaks: frozenset[int]
    """Those, and the slots of words with which another message could begin."""
    opening: Wording
    wrapped: bool
    """Whether what was left out says anything."""
    innermost: bool
    weight: int


def readings(wording: Wording) -> Iterator[Reading]:
    """The whole message first. A rest counts only if it says enough by itself, and is no mere list of details."""
    starts = [0]
    for at, term in enumerate(wording[:-1], 1):
        ends_clause = term in ENDS or term[0] == Kind.EXCEPTION
        if ends_clause and wording[at] not in ENDS and weight(own(wording[at:])) >= OPENING_WEIGHT:
            # After words that say nothing, the rest is the whole message. Two buckets could disagree on its names.
            if not weight(wording[:at]):
                starts = [at]
            elif is_statement(wording[at:]) or not _names_fault(wording[:at]):
                starts.append(at)
    starts = sorted({*starts[:_OUTER_READINGS], *starts[-_INNER_READINGS:]})
    for start in starts:
        yield _reading(wording[start:], wrapped=bool(weight(wording[:start])), innermost=start == starts[-1])


def own(wording: Wording) -> Wording:
    return tuple(term for term in wording if len(term) > 1 and term[0] != Kind.NAME)


@lru_cache(maxsize=4096)
def opening_of(words: Wording) -> Wording:
    """Long enough to keep buckets small, and short enough for a message that was cut off."""
    for count, word in enumerate(words, 1):
        if weight((word,)) and weight(words[:count]) >= OPENING_WEIGHT:
            return _without_light(words[:count])
    return _without_light(words)


def sound_of(wording: Wording) -> Wording:
    """What stays of its words and names through other capitals, quotes and the usual misspellings."""
    exact = set(words_of(term for term in wording if term[0] not in (Kind.WORD, Kind.NAME) and term[1:3] != "--"))
    return tuple(word if word in exact else sound(word) for word in words_of(wording) if word not in LIGHT)


def _names_fault(lead: Wording) -> bool:
    return reports_failure(lead) and any(term[0] == Kind.CONSTANT for term in lead)


def _without_light(words: Wording) -> Wording:
    return in_singular(_NOT if word == _UNABLE else word for word in words if word not in _LIGHT)


def _reading(wording: Wording, *, wrapped: bool, innermost: bool) -> Reading:
    slot, names, values, ends, joints = 0, dict[int, str](), set[int](), set[int](), set[int]()
    for term in wording:
        if term[0] == Kind.NAME:
            names[slot] = f"{names.get(slot, '')} {term[1:]}".lstrip()
        elif term == Kind.VALUE:
            values.add(slot)
        elif len(term) == 1:
            ends.add(slot)
        elif term[0] == Kind.WORD and term[1:] in JOINING:
            joints.add(slot)
        elif term not in _LIGHT:
            slot += 1
    words = own(wording)
    return Reading(
        words=_without_light(words),
        names=tuple(names.items()),
        values=frozenset(values),
        stops=frozenset(ends.union(values, names)),
        breaks=frozenset(joints.union(ends, values, names)),
        opening=opening_of(words),
        wrapped=wrapped,
        innermost=innermost,
        weight=weight(in_singular(words)),
    )
