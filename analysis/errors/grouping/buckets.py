"""Which signatures are worth comparing: those in one bucket. A signature's buckets depend on nothing but itself."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..wording.terms import ENDS, SPECIFIC_WEIGHT, Wording, banner_name, in_singular, weight, words_of
from ..wording.tokens import Kind
from ..wording.vocabulary import SLIPS

_MAX_BANNER_WEIGHT = 5
_OUTER_READINGS = 2
_INNER_READINGS = 3
_OPENING_WEIGHT = 2
_PACKAGE = re.compile(r"^(?:[a-z]\w*\.){2,}(?=[A-Z])")
_MISSING_CLASS = ("!classnotfoundexception", "!noclassdeffounderror")


class Signature(NamedTuple):
    wording: Wording
    place: str
    in_app: bool
    size: int
    """Its tickets, rounded down to a power of two, so that most tickets change nothing."""
    firm: bool
    """Whether any ticket shows where the message begins and ends."""


class Reading(NamedTuple):
    """A message, or the rest of it after a clause that may only wrap it."""

    words: Wording
    """Its own words and constants."""
    names: tuple[tuple[int, str], ...]
    """Each with the number of words before it."""
    wrapped: bool
    """Whether what was left out says anything."""
    innermost: bool
    weight: int


def key_of(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=20_000)
def buckets_of(wording: Wording, place: str) -> dict[int, Reading | str]:
    """For each key, the reading that opens with its words, or else what the bucket's signatures share."""
    if Kind.LITERAL in wording:
        return {}
    buckets: dict[int, Reading | str] = {key_of("opening", _opening(one.words)): one for one in readings(wording)}
    whole = words_of(wording)
    # Capitals and quotes decide what is a name, and people leave them out.
    if len(whole) > 2:
        buckets[key_of("words", whole, place)] = "words"
    if not place and (banner := banner_name(wording)):
        buckets[key_of("banner", banner)] = "banner"
    if codes := sorted({term for term in wording if term[0] == Kind.CODE}):
        # `ERR_MODULE_NOT_FOUND` is a kind of fault, and the module's name is the fault.
        is_kind = all("_" in code for code in codes)
        details = [term for term in wording if term[0] == Kind.CONSTANT and not term[1].isdigit()] if is_kind else []
        buckets[key_of("code", codes, details)] = "code"
    if place:
        cause = innermost_exception(wording)
        buckets[key_of("place", [term for term in cause[:1] if term[0] == Kind.EXCEPTION], site_of(place))] = "place"
    cause = _own(innermost_exception(wording))
    if len(cause) > 1 and cause[0] in _MISSING_CLASS and cause[1][0] == Kind.CONSTANT:
        buckets[key_of("missing class", cause[1])] = "missing class"
    return buckets


def site_of(place: str) -> str:
    """Its last frame, without a package, as those are renamed."""
    return _PACKAGE.sub("", place.rpartition(", called from ")[2])


def innermost_exception(wording: Wording) -> Wording:
    """From the last exception that it names, as a wrapper's message mostly ends in its cause's."""
    return wording[max((at for at, term in enumerate(wording) if term[0] == Kind.EXCEPTION), default=0) :]


@lru_cache(maxsize=4096)
def lead_and_rest(wording: Wording) -> tuple[int | None, int | None]:
    """The keys of its first clause, which is the `whole_of` a message that ends there, and of how it goes on."""
    end = next((at for at, term in enumerate(wording) if term in ENDS and weight(wording[:at])), len(wording))
    rest = _own(wording[end:])
    return (key_of("lead", _own(wording[:end])), key_of(_opening(rest))) if weight(rest) else (None, None)


def whole_of(wording: Wording) -> int | None:
    """None if it says too much to be a mere banner."""
    is_short = 0 < weight(wording) <= _MAX_BANNER_WEIGHT and Kind.LITERAL not in wording
    return key_of("lead", _own(wording)) if is_short else None


def ways_of_banner(wording: Wording) -> int:
    """A short message is a banner if others open with it and go on in this many ways."""
    return 3 if weight(wording) <= SPECIFIC_WEIGHT else 6


def is_slip(wording: Wording) -> bool:
    return any(term[1:] in SLIPS for term in wording)


def readings(wording: Wording) -> Iterator[Reading]:
    """The whole message first. A rest counts only if it says enough by itself."""
    starts = [0]
    for at, term in enumerate(wording[:-1], 1):
        ends_clause = term in ENDS or term[0] == Kind.EXCEPTION
        if ends_clause and wording[at] not in ENDS and weight(_own(wording[at:])) >= _OPENING_WEIGHT:
            # After words that say nothing, the rest is the whole message. Two buckets could disagree on its names.
            starts = [*starts, at] if weight(wording[:at]) else [at]
    starts = sorted({*starts[:_OUTER_READINGS], *starts[-_INNER_READINGS:]})
    for start in starts:
        words: list[str] = []
        names: dict[int, str] = {}
        for term in wording[start:]:
            if term[0] == Kind.NAME:
                names[len(words)] = f"{names.get(len(words), '')} {term[1:]}".lstrip()
            elif len(term) > 1:
                words.append(term)
        wrapped = bool(weight(wording[:start]))
        yield Reading(in_singular(words), tuple(names.items()), wrapped, start == starts[-1], weight(tuple(words)))


def _own(wording: Wording) -> Wording:
    return tuple(term for term in wording if len(term) > 1 and term[0] != Kind.NAME)


@lru_cache(maxsize=4096)
def _opening(words: Wording) -> Wording:
    """Long enough to keep buckets small, and short enough for a message that was cut off."""
    for count, word in enumerate(words, 1):
        if weight((word,)) and weight(words[:count]) >= _OPENING_WEIGHT:
            return words[:count]
    return words
