"""Finds known messages in any text, whatever the model made of it.

A text is indexed by its phrases, and a known message has one of its own as an anchor. So a new text finds its messages,
and a new message the earlier texts, without a look at any others.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice, pairwise, takewhile
from typing import NamedTuple

from ....schemas.spans import Label, Range, Span, StoredSpan
from ..fingerprints import of_wording
from ..sightings import MAX_FAULTS_PER_PART, Sighting
from ..surroundings import INTRODUCTION
from ..wording.spelling import sound
from ..wording.terms import (
    ENDS,
    SPECIFIC_WEIGHT,
    Wording,
    has_code,
    is_headless,
    is_statement,
    reports_failure,
    weight,
    words_of,
)
from ..wording.tokens import UNSPACED, Kind, plain_words
from ..wording.vocabulary import FAILURE, FILLER, LIGHT
from . import phrases

MAX_CHARS = 20_000
"""Of a part's text, only so much is searched."""

_MAX_OUTPUT_CHARS = 1_000
_MAX_LINE_CHARS = 200
_MAX_VALUE_WORDS = 12
_MAX_SHORT_VALUE_WORDS = 3
_NEIGHBOUR_CHARS = 3
_LEAD_CHARS = 80
_UNUSUAL_WORDS = 5
_LEAST_WORDS_BESIDE_NAMES = 3
_UNMISTAKABLE_WORDS = 5
_MAX_OCCURRENCES = 20
_LEAST_WORDS_IN_A_ROW = 3
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_WORD_AS_WRITTEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:['’´](?:t|s|re|ve|m|ll)\b)?", re.IGNORECASE)
_ARTICLES = frozenset(["the", "a", "an", "this", "your"])
_PARAGRAPH = re.compile(r".+(?:\n.+)*")
_SUPPOSITION = re.compile(r"(?i)\b(?:if|unless|whether|in case)(?: \w+){0,2} $")
_CODE_AROUND = re.compile(r"\b(?:throw|raise|assert\w*|print\w*|log\w*\.\w+)\b.{0,60}$", re.IGNORECASE)


class Known(NamedTuple):
    wording: Wording
    firm: bool


class _Match(NamedTuple):
    message: Known
    start: int
    end: int
    exact: bool
    """Whether it has the message's very words."""


class _Word(NamedTuple):
    text: str
    start: int
    end: int


@lru_cache(maxsize=4096)
def messages_in(wording: Wording, *, firm: bool) -> dict[Wording, int]:
    """What others may retell of an error, each with its anchor.

    That is all of it, its last clauses, either of these with other names, and its code.
    """
    if Kind.LITERAL in wording:
        return {}
    starts = [at for at, term in enumerate(wording, 1) if term in ENDS or term[0] == Kind.EXCEPTION]
    inner = max((at for at in starts if weight(wording[at:]) >= SPECIFIC_WEIGHT), default=0)
    inner = inner if is_statement(wording[inner:]) else 0
    outer = max((at for at in starts if not weight(wording[:at])), default=0)
    messages = {_trimmed(wording[start:]) for start in (outer, inner)}
    messages |= {
        other
        for one in messages
        if _length(other := _with_any_names(one)) >= _LEAST_WORDS_BESIDE_NAMES and weight(other) >= SPECIFIC_WEIGHT
    }
    is_reliable = firm or reports_failure(wording) or weight(wording) >= _UNMISTAKABLE_WORDS
    messages = {one for one in messages if is_reliable and (firm or weight(one) >= SPECIFIC_WEIGHT)}
    messages = set(filter(_is_distinctive, messages))
    if code := phrases.indexed_code(wording):
        messages.add((Kind.CODE + code,))
    return {message: anchor for message in messages if (anchor := _anchor(message))}


@lru_cache(maxsize=20_000)
def phrases_in(message: Wording) -> frozenset[int]:
    """Those that every text has which holds the message."""
    if _is_code(message):
        return frozenset([phrases.of_code(message[0][1:])])
    return frozenset(phrase for run in _runs(message) for phrase in _phrases(run))


@lru_cache(maxsize=4096)
def lone_words_in(message: Wording) -> frozenset[int]:
    """Those that are in none of its phrases. But for `table`, `Table * does not exist` could be in many texts."""
    lone = (word for run in _runs(message) if not _phrases(run) for word in run)
    return frozenset(phrases.of_word(word.encode()) for word in lone if word.isalpha() and word not in LIGHT)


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
    return phrases.in_text(" ".join(text[start:end] for start, end in ranges))


def find_retold(
    text: str, ranges: Sequence[Range], known: Iterable[Known], own: Sequence[Sighting], spans: Sequence[Span] = ()
) -> list[Sighting]:
    """The known messages in these ranges. Of two that overlap, a firm one wins, or else the longer."""
    known = list(known)
    if any(lone_words_in(one.wording) for one in known):
        held = phrases.words_in(" ".join(text[start:end] for start, end in ranges))
        known = [one for one in known if lone_words_in(one.wording) <= held]
    if not known:
        return []
    words = [
        _Word(plain, *found.span())
        for start, end in _near_anchors(text, ranges, known)
        for found in _WORD_AS_WRITTEN.finditer(text, start, end)
        for written in plain_words(found[0].replace("’", "'"))
        for plain in _WORD.findall(written)
    ]
    places = [at for at, word in enumerate(words) if word.text not in LIGHT]
    sounds = [sound(words[at].text) for at in places]
    matches = [
        _Match(message, told[0].start, told[-1].end, _is_exact(told, message.wording))
        for message in known
        for first, last in islice(_occurrences(_sounds(message.wording), sounds), _MAX_OCCURRENCES)
        if (told := _with_small_words(words, places[first], places[last], message.wording))
    ]
    retold: dict[Wording, Sighting] = {}
    taken: list[Range] = []
    for (wording, firm), start, end, exact in sorted(matches, key=_precedence):
        if (
            wording not in retold
            and not any(other_start < end and start < other_end for other_start, other_end in taken)
            and _is_compact(text[start:end], wording)
            and _is_report(text, start, wording, spans, exact=exact)
        ):
            if _improves_on(own, text, Known(wording, firm), start, end):
                fault = of_wording(wording, " ".join(text[start:end].split()))
                retold[wording] = Sighting(fault, start, end, firm=False, retold=True)
            # Nor does a shorter message take the place of this one, where the model has found it itself.
            if wording in retold or (firm and any(_trimmed(one.fault.wording) == wording for one in own)):
                taken.append((start, end))
    return list(retold.values())[:MAX_FAULTS_PER_PART]


def _precedence(match: _Match) -> tuple[object, ...]:
    wording = match.message.wording
    return not match.message.firm, -_length(wording), not match.exact, -len(wording), wording, match.start


def _length(message: Wording) -> int:
    return sum(map(len, _sounds(message)))


def _is_code(message: Wording) -> bool:
    return len(message) == 1 and has_code(message)


def _with_small_words(words: Sequence[_Word], first: int, last: int, message: Wording) -> Sequence[_Word]:
    """With those that the message begins and ends with, as far as the text has them."""
    runs = _runs(message)
    for word in reversed(list(takewhile(LIGHT.__contains__, runs[0]))):
        first -= first > 0 and words[first - 1].text == word
    for word in reversed(list(takewhile(LIGHT.__contains__, reversed(runs[-1])))):
        last += last + 1 < len(words) and words[last + 1].text == word
    return words[first : last + 1]


def _is_exact(told: Sequence[_Word], message: Wording) -> bool:
    written = f" {' '.join(word.text for word in told)} "
    first, *others = _runs(message)
    first = first[1:] if first[0] in _ARTICLES and weight(message) >= SPECIFIC_WEIGHT else first
    return all(f" {' '.join(run)} " in written for run in (first, *others))


def _near_anchors(text: str, ranges: Iterable[Range], known: Sequence[Known]) -> Iterator[Range]:
    """The paragraphs that hold any of the messages' anchors."""
    anchors = {_anchor(one.wording) for one in known}
    for start, end in ranges:
        for paragraph in _PARAGRAPH.finditer(text, start, end):
            if not anchors.isdisjoint(phrases_of(text, [paragraph.span()])):
                yield paragraph.span()


def _trimmed(wording: Wording) -> Wording:
    places = [at for at, term in enumerate(wording) if len(term) > 1 and term[0] != Kind.EXCEPTION]
    return wording[places[0] : places[-1] + 1] if places else ()


def _with_any_names(message: Wording) -> Wording:
    terms = (Kind.VALUE if term[0] == Kind.NAME else term for term in message)
    message = tuple(term for term, _ in groupby(terms))
    return _trimmed(message[1:] if message[1:2] == (Kind.VALUE,) and message[0][1:] in _ARTICLES else message)


def _is_distinctive(message: Wording) -> bool:
    """Whether people would hardly write these words but to tell of this error."""
    message = tuple(term for term in message if len(term) == 1 or _WORD.search(term))  # `$` is not searched for
    is_sentence = len(message) > _LEAST_WORDS_IN_A_ROW and all(
        term[0] in (Kind.WORD, Kind.NAME, *ENDS) for term in message
    )
    least = SPECIFIC_WEIGHT if is_headless(message) else 2
    return weight(message) >= least and len(message) > 2 and (is_sentence or reports_failure(message))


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
def _sounds(message: Wording) -> list[list[str]]:
    runs = ([sound(word) for word in run if word not in LIGHT] for run in _runs(message))
    return [run for run in runs if run]


@lru_cache(maxsize=4096)
def _anchor(message: Wording) -> int | None:
    """The phrase with the most letters, which is likely to be the rarest."""
    if _is_code(message):
        return phrases.of_code(message[0][1:])
    runs = [run for run in _runs(message) if len(run) >= _LEAST_WORDS_IN_A_ROW]
    pairs = [pair for run in runs for pair in pairwise(word for word in run if word not in LIGHT)]
    return next(iter(_phrases(max(pairs, key=lambda pair: sum(map(len, pair)), default=()))), None)


def _phrases(run: Sequence[str]) -> list[int]:
    return phrases.of_words([word.encode() for word in run])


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
    return len(told.split()) <= len(words_of(message)) + 1 + _MAX_SHORT_VALUE_WORDS * message.count(Kind.VALUE)


def _is_report(text: str, start: int, message: Wording, spans: Sequence[Span], *, exact: bool) -> bool:
    """Whether the words tell of the error where they stand. The less they say, the more has to speak for it."""
    before = text[max(0, start - _LEAD_CHARS) : start].rpartition("\n")[2]
    label = next((span.label for span in spans if span.start <= start < span.end), None)
    if before.endswith(('("', "('")) and _CODE_AROUND.search(before):
        return False
    if _is_code(message):
        return label is not Label.CODE and not _SUPPOSITION.search(before)
    is_introduced = before[-1:] in tuple("\"'“„‘«") or bool(INTRODUCTION.search(before))
    if not exact and _length(message) < _UNMISTAKABLE_WORDS:
        return _length(message) > 2 and (label is Label.ERROR or (is_introduced and weight(message) >= SPECIFIC_WEIGHT))
    if label is Label.ERROR:
        return True
    # Ordinary output, such as `No rows affected`, that the model once took for an error.
    if label is Label.OUTPUT and not reports_failure(term for term in message if term[1:] not in FILLER):
        return weight(message) > SPECIFIC_WEIGHT + 1
    if not is_statement(message):  # people write such words for other reasons too
        return is_introduced
    if weight(message) > SPECIFIC_WEIGHT:
        return True
    is_everyday = weight(message) < SPECIFIC_WEIGHT and len(message) < _UNUSUAL_WORDS  # as `runs out of space` is
    is_marked = is_introduced or text[start].isupper() or before[-1:] in "`("
    return not _SUPPOSITION.search(before) and (is_marked or not is_everyday)


def _improves_on(own: Sequence[Sighting], text: str, message: Known, start: int, end: int) -> bool:
    """A firm message takes the place of the model's guess at its edges, unless that tells of another failure."""
    for guess in own:
        is_heading = guess.firm and 0 <= guess.start - end < _NEIGHBOUR_CHARS  # above the cause
        if is_heading and not _is_code(message.wording):
            return False
        if guess.start < end and start < guess.end:
            if _is_code(message.wording):
                return not has_code(guess.fault.wording)
            rest = _WORD.findall(f"{text[guess.start : start]} {text[end : guess.end]}".casefold())
            is_same = message.wording in (_trimmed(guess.fault.wording), _with_any_names(guess.fault.wording))
            if is_same or not message.firm or not FAILURE.isdisjoint(set(rest) - {"error", "not", "no"}):
                return False
    return True
