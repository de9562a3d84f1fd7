"""Finds known messages in any text, whatever the model made of it.

A text is indexed by its phrases, the hashes of each three words in a row. A known message has one of its own as an
anchor. So a new text finds its messages, and a new message the earlier texts, without a look at any others.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from ....schemas.spans import Label, Range, Span, StoredSpan
from ..fingerprints import of_wording
from ..sightings import MAX_FAULTS_PER_PART, Sighting
from ..surroundings import INTRODUCTION
from ..wording.terms import ENDS, SPECIFIC_WEIGHT, Wording, is_statement, reports_failure, weight, words_of
from ..wording.tokens import UNSPACED, Kind, plain_words
from ..wording.vocabulary import FAILURE, FILLER

MAX_CHARS = 20_000
"""Of a part's text, only so much is searched."""

_MAX_OUTPUT_CHARS = 1_000
_MAX_LINE_CHARS = 200
_MAX_VALUE_WORDS = 12
_MAX_SHORT_VALUE_WORDS = 3
_NEIGHBOUR_CHARS = 3
_LEAD_CHARS = 80
_UNUSUAL_WORDS = 5
_PHRASE_WORDS = 3
_LOW_BITS = 2**31 - 1
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")  # a first character outside the repetition is found faster
_NO_WORD = re.compile(rf"[^\w{UNSPACED}]")
_UNSPACED = re.compile(f"([{UNSPACED}])")
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_'" else 32 for byte in range(256))
_CLITIC = re.compile(rb"'(?:(?:s|re|ve|m|ll)(?= ))?")
_NEGATED = {
    f" {verb}{ending}".encode(): f" {verb} not".encode()
    for verb, ending in [("can", "not"), ("can", "t"), *((verb, "nt") for verb in ("could", "does", "did", "is", "do"))]
}
_NEGATION = re.compile(b"(?:" + b"|".join(_NEGATED) + b")(?= )")
_WORD_AS_WRITTEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:['’´](?:t|s|re|ve|m|ll)\b)?", re.IGNORECASE)
_PARAGRAPH = re.compile(r".+(?:\n.+)*")
_SUPPOSITION = re.compile(r"(?i)\b(?:if|unless|whether|in case)(?: \w+){0,2} $")
_CODE_AROUND = re.compile(r"\b(?:throw|raise|assert\w*|print\w*|log\w*\.\w+)\b.{0,60}$", re.IGNORECASE)


class Known(NamedTuple):
    wording: Wording
    firm: bool


class _Word(NamedTuple):
    text: str
    start: int
    end: int


@lru_cache(maxsize=4096)
def messages_in(wording: Wording, *, firm: bool) -> dict[Wording, int]:
    """What others may retell of an error, with its anchor: all of it, and its last clauses that say enough."""
    if Kind.LITERAL in wording:
        return {}
    starts = [at for at, term in enumerate(wording, 1) if term in ENDS or term[0] == Kind.EXCEPTION]
    inner = max((at for at in starts if weight(wording[at:]) >= SPECIFIC_WEIGHT), default=0)
    inner = inner if is_statement(wording[inner:]) else 0
    outer = max((at for at in starts if not weight(wording[:at])), default=0)
    messages = {_trimmed(wording[start:]) for start in (outer, inner)}
    return {
        message: anchor
        for message in messages
        if (firm or (reports_failure(message) and weight(message) >= SPECIFIC_WEIGHT))
        and _is_distinctive(message)
        and (anchor := _anchor(message))
    }


@lru_cache(maxsize=20_000)
def phrases_in(message: Wording) -> frozenset[int]:
    """Those that every text has which holds the message."""
    return frozenset(phrase for run in _runs(message) for phrase in _phrases([word.encode() for word in run]))


def searched_ranges(
    text: str, spans: Iterable[StoredSpan], quotes: Iterable[Range], own: Iterable[Sighting]
) -> list[Range]:
    """All but quotes, the errors that are plain already, and logs and listings, which hold many messages."""
    skipped = [*quotes, *((one.start, one.end) for one in own if one.firm)]
    for span in spans:
        limit = _MAX_OUTPUT_CHARS if span.label in (Label.ERROR, Label.OUTPUT) and not span.is_log else _MAX_LINE_CHARS
        if span.end - span.start > limit or ((span.is_log or span.label is Label.CODE) and "\n" in span.text):
            skipped.append((span.start, span.end))
    ranges: list[Range] = []
    position, room = 0, MAX_CHARS
    for start, end in [*sorted(skipped), (len(text), len(text))]:
        if start > position and room > 0:
            ranges.append((position, min(start, position + room)))
            room -= start - position
        position = max(position, end)
    return ranges


def phrases_of(text: str, ranges: Iterable[Range]) -> set[int]:
    return set(_phrases(_words(" ".join(text[start:end] for start, end in ranges))))


def _words(text: str) -> list[bytes]:
    """As `plain_words` gives them, but for a whole text at once."""
    plain = text.casefold()
    if not plain.isascii():
        plain = _NOT_ASCII.sub(_spaced, plain.replace("’", "'").replace("´", "'"))
    data = plain.encode(errors="replace").translate(_SPACES) + b" "
    if b"'" in data:
        data = _CLITIC.sub(b" ", data.replace(b"can't", b"can not").replace(b"n't", b" not"))
    return (
        _NEGATION.sub(lambda found: _NEGATED[found[0]], b" " + data).split()
        if b"nt " in data or b"nnot " in data
        else data.split()
    )


def _spaced(found: re.Match[str]) -> str:
    """With a space for each sign, and around each character that is a word by itself."""
    return " ".join(_UNSPACED.split(_NO_WORD.sub(" ", found[0])))


def find_retold(
    text: str, ranges: Iterable[Range], known: Iterable[Known], own: Sequence[Sighting], spans: Sequence[Span] = ()
) -> list[Sighting]:
    """The known messages in these ranges. Of two that overlap, a firm one wins, or else the longer."""
    known = sorted(known, key=lambda one: (not one.firm, -len(one.wording), one.wording))
    words = [
        _Word(plain, *found.span())
        for start, end in _near_anchors(text, ranges, known)
        for found in _WORD_AS_WRITTEN.finditer(text, start, end)
        for written in plain_words(found[0].replace("’", "'"))
        for plain in _WORD.findall(written)
    ]
    texts = [word.text for word in words]
    retold: list[Sighting] = []
    for message in known:
        for first, last in _occurrences(_runs(message.wording), texts):
            start, end = words[first].start, words[last].end
            fault = of_wording(message.wording, " ".join(text[start:end].split()))
            overlaps = any(one.start < end and start < one.end for one in retold)
            if (
                not overlaps
                and _is_compact(text[start:end], message.wording)
                and _is_report(text, start, message.wording, spans)
                and _improves_on(own, text, message, start, end)
            ):
                retold.append(Sighting(fault, start, end, firm=False, retold=True))
                break
    return retold[:MAX_FAULTS_PER_PART]


def _near_anchors(text: str, ranges: Iterable[Range], known: Sequence[Known]) -> Iterator[Range]:
    """The paragraphs that hold any of the messages' anchors."""
    anchors = {_anchor(one.wording) for one in known}
    for start, end in ranges:
        for paragraph in _PARAGRAPH.finditer(text, start, end):
            if not anchors.isdisjoint(_phrases(_words(paragraph[0]))):
                yield paragraph.span()


def _trimmed(wording: Wording) -> Wording:
    places = [at for at, term in enumerate(wording) if len(term) > 1 and term[0] != Kind.EXCEPTION]
    return wording[places[0] : places[-1] + 1] if places else ()


def _is_distinctive(message: Wording) -> bool:
    """Whether people would hardly write these words but to tell of this error."""
    message = tuple(term for term in message if len(term) == 1 or _WORD.search(term))  # `$` is not searched for
    is_sentence = len(message) > _PHRASE_WORDS and all(term[0] in (Kind.WORD, Kind.NAME, *ENDS) for term in message)
    return weight(message) > 1 and len(message) > 2 and (is_sentence or reports_failure(message))


@lru_cache(maxsize=4096)
def _runs(message: Wording) -> list[list[str]]:
    """Its words, cut where a value stands, or a term that can be written in several ways."""
    runs: list[list[str]] = [[]]
    for term in message:
        if term[0] in (Kind.VALUE, Kind.EXCEPTION):
            runs.append([])
        elif term[0] in (Kind.CODE, Kind.CONSTANT) and (number := re.fullmatch(r"([a-z]*)(\d+)", term[1:])):
            runs += [[], [f"{number[1]} {number[2]}".strip()], []] if number[1] else [[number[2]]]
        else:
            runs[-1] += _WORD.findall(term)
    return [run for run in runs if run]


@lru_cache(maxsize=4096)
def _anchor(message: Wording) -> int | None:
    """The phrase with the most letters, which is likely to be the rarest."""
    phrases = [run[at : at + _PHRASE_WORDS] for run in _runs(message) for at in range(len(run) - _PHRASE_WORDS + 1)]
    longest = max(phrases, key=lambda phrase: sum(map(len, phrase)), default=list[str]())
    return next(iter(_phrases([word.encode() for word in longest])), None)


def _phrases(words: Sequence[bytes]) -> list[int]:
    """Each fits a signed integer of 32 bits."""
    return [crc32(phrase) & _LOW_BITS for phrase in map(b" ".join, zip(words, words[1:], words[2:], strict=False))]


def _occurrences(runs: Sequence[list[str]], words: list[str]) -> Iterator[tuple[int, int]]:
    """The first and last word of each place where the runs follow each other, with room for a value between them."""
    opening = runs[0][0].partition(" ")[0]
    for first in (at for at, word in enumerate(words) if word.startswith(opening)):
        position = _end_of(runs[0], words, first)
        for run in runs[1:] if position else ():
            ends = (_end_of(run, words, at) for at in range(position, position + _MAX_VALUE_WORDS + 1))
            if not (position := next(filter(None, ends), 0)):
                break
        if position:
            yield first, position - 1


def _end_of(run: list[str], words: list[str], start: int) -> int:
    """0 if the run does not stand there. A code is one word or two: `ORA-00001`, `ora00001`."""
    if " " in run[0]:
        return _end_of(run[0].split(), words, start) or _end_of([run[0].replace(" ", "")], words, start)
    return start + len(run) if words[start : start + len(run)] == run else 0


def _is_compact(told: str, message: Wording) -> bool:
    """The few words of a short message also come in that order in sentences about other things."""
    if weight(message) > SPECIFIC_WEIGHT:
        return True
    return len(told.split()) <= len(words_of(message)) + _MAX_SHORT_VALUE_WORDS * message.count(Kind.VALUE)


def _is_report(text: str, start: int, message: Wording, spans: Sequence[Span]) -> bool:
    """Whether the words tell of the error where they stand. The less they say, the more has to speak for it."""
    before = text[max(0, start - _LEAD_CHARS) : start].rpartition("\n")[2]
    label = next((span.label for span in spans if span.start <= start < span.end), None)
    if before.endswith(('("', "('")) and _CODE_AROUND.search(before):
        return False
    if label is Label.ERROR:
        return True
    # Ordinary output, such as `No rows affected`, that the model once took for an error.
    if label is Label.OUTPUT and not reports_failure(term for term in message if term[1:] not in FILLER):
        return weight(message) > SPECIFIC_WEIGHT + 1
    if not is_statement(message):  # people write such words for other reasons too
        return before[-1:] in tuple("\"'“„‘«") or bool(INTRODUCTION.search(before))
    if weight(message) > SPECIFIC_WEIGHT:
        return True
    is_everyday = weight(message) < SPECIFIC_WEIGHT and len(message) < _UNUSUAL_WORDS  # as `runs out of space` is
    is_marked = text[start].isupper() or before[-1:] in "\"'`“„‘«(" or INTRODUCTION.search(before)
    return not _SUPPOSITION.search(before) and bool(is_marked or not is_everyday)


def _improves_on(own: Sequence[Sighting], text: str, message: Known, start: int, end: int) -> bool:
    """A firm message takes the place of the model's guess at its edges, unless that tells of another failure."""
    for guess in own:
        if guess.firm and 0 <= guess.start - end < _NEIGHBOUR_CHARS:  # a heading above the cause
            return False
        if guess.start < end and start < guess.end:
            rest = _WORD.findall(f"{text[guess.start : start]} {text[end : guess.end]}".casefold())
            is_same = _trimmed(guess.fault.wording) == message.wording
            if is_same or not message.firm or not FAILURE.isdisjoint(set(rest) - {"error", "not", "no"}):
                return False
    return True
