"""Which signatures are worth comparing: those in one bucket. A signature's buckets depend on nothing but itself."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

from ..wording.terms import SPECIFIC_WEIGHT, Wording, banner_name, is_result, is_statement, weight, words_of
from ..wording.tokens import ENDS, Kind
from ..wording.vocabulary import ASSERTIONS, SLIPS
from .readings import OPENING_WEIGHT, Reading, opening_of, own, readings, sound_of

_MAX_BANNER_WEIGHT = 5
_PACKAGE = re.compile(r"^(?:[a-z]\w*\.){2,}(?=[A-Z])")
_SIGNAL = re.compile(r"!(?:sig[a-z]{3,4}|exc_\w+)")
_FULL_HEAP = re.compile("java heap space|gc overhead limit exceeded")  # which of them comes is chance
_MISSING_CLASS = ("!classnotfoundexception", "!noclassdeffounderror")


class Signature(NamedTuple):
    wording: Wording
    place: str
    in_app: bool
    size: int
    """Its tickets, rounded down to a power of two, so that most tickets change nothing."""
    firm: bool
    """Whether any ticket shows where the message begins and ends."""


class Ending(NamedTuple):
    """A whole message, in the bucket of its last words."""

    reading: Reading


def key_of(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=20_000)
def buckets_of(wording: Wording, place: str) -> dict[int, Reading | Ending | str]:
    """For each key, the reading that opens or ends with its words, or else what the bucket's signatures share."""
    if Kind.LITERAL in wording:
        return {}
    whole, *rests = readings(wording)
    buckets: dict[int, Reading | Ending | str] = {key_of("opening", one.opening): one for one in (whole, *rests)}
    if whole.weight >= SPECIFIC_WEIGHT and is_statement(wording) and not is_slip(wording):
        buckets[key_of("ending", _ending(whole.words))] = Ending(whole)
    # Capitals and quotes decide what is a name, and people leave them out.
    if len(words_of(wording)) > 2 and len(sound := sound_of(wording)) > 1:
        buckets[key_of("words", sound, place)] = "words"
    if not place and (banner := banner_name(wording)):
        buckets[key_of("banner", banner)] = "banner"
    if codes := sorted({term for term in wording if term[0] == Kind.CODE}):
        # `ERR_MODULE_NOT_FOUND` is a kind of fault, and the module's name is the fault.
        is_kind = all("_" in code for code in codes)
        details = [term for term in wording if term[0] == Kind.CONSTANT and not term[1].isdigit()] if is_kind else []
        buckets[key_of("code", codes, details)] = "code"
    elif whole.weight <= SPECIFIC_WEIGHT and (results := [one for one in wording if is_result(one)]):
        # Many faults share it, but it is all that these messages say.
        buckets[key_of("result", results)] = "code"
    if place:
        thrown = [term for term in cause_in_place(wording)[:1] if term[0] == Kind.EXCEPTION]
        thrown = [term for term in thrown if not _SIGNAL.fullmatch(term)]  # a stack is also pasted without it
        buckets[key_of("place", thrown, site_of(place))] = "place"
    innermost = innermost_exception(wording)
    cause = own(innermost)
    if len(cause) > 1 and cause[0] in _MISSING_CLASS and cause[1][0] == Kind.CONSTANT:
        buckets[key_of("missing class", cause[1])] = "missing class"
    if cause[:1] == ("!outofmemoryerror",) and _FULL_HEAP.match(" ".join(words_of(innermost[1:]))):
        buckets[key_of("full heap")] = "full heap"
    return buckets


def site_of(place: str) -> str:
    """Its last frame, without a package, as those are renamed."""
    return _PACKAGE.sub("", place.rpartition(", called from ")[2])


def innermost_exception(wording: Wording) -> Wording:
    """From the last exception that it names, as a wrapper's message mostly ends in its cause's."""
    return wording[max((at for at, term in enumerate(wording) if term[0] == Kind.EXCEPTION), default=0) :]


def cause_in_place(wording: Wording) -> Wording:
    """Without the name of a failed assertion, which depends on the test runner and is often left out."""
    cause = innermost_exception(wording)
    return cause[1:] if cause and cause[0][1:] in ASSERTIONS else cause


@lru_cache(maxsize=4096)
def lead_and_rest(wording: Wording) -> tuple[int | None, int | None]:
    """The keys of its first clause, which is the `whole_of` a message that ends there, and of how it goes on."""
    end = next((at for at, term in enumerate(wording) if term in ENDS and weight(wording[:at])), len(wording))
    rest = own(wording[end:])
    return (key_of("lead", own(wording[:end])), key_of(opening_of(rest))) if weight(rest) else (None, None)


def whole_of(wording: Wording) -> int | None:
    """None if it says too much to be a mere banner."""
    is_short = 0 < weight(wording) <= _MAX_BANNER_WEIGHT and Kind.LITERAL not in wording
    return key_of("lead", own(wording)) if is_short else None


def ways_of_banner(wording: Wording) -> int:
    """A short message is a banner if others open with it and go on in this many ways."""
    return 3 if weight(wording) <= SPECIFIC_WEIGHT else 6


def is_slip(wording: Wording) -> bool:
    return any(term[1:] in SLIPS for term in wording)


def _ending(words: Wording) -> Wording:
    return tuple(word for word in words if weight((word,)))[-OPENING_WEIGHT:]
