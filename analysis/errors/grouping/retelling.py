"""Finds known messages in any text, whatever the model made of it.

A text is indexed by its phrases, and a known message has one of its own as an anchor. So a new text finds its messages,
and a new message the earlier texts, without a look at any others.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from ....schemas.spans import Label, Range, Span, StoredSpan
from ..fingerprints import of_wording
from ..sightings import MAX_FAULTS_PER_PART, Sighting
from ..surroundings import INTRODUCTION
from ..wording.spelling import sound
from ..wording.terms import (
    SPECIFIC_WEIGHT,
    Wording,
    has_code,
    is_statement,
    reports_failure,
    weight,
    words_of,
)
from ..wording.tokens import UNSPACED, Kind, plain_words
from ..wording.vocabulary import FAILURE, FILLER, LIGHT
from . import phrases
from .tellings import (
    ARTICLES,
    UNMISTAKABLE_WORDS,
    WORD,
    anchor_of,
    is_code,
    length_of,
    lone_words_in,
    runs_of,
    sounds_of,
    trimmed,
    with_any_names,
)

MAX_CHARS = 20_000
"""Of a part's text, only so much is searched."""

_MAX_OUTPUT_CHARS = 1_000
_MAX_LINE_CHARS = 200
_MAX_VALUE_WORDS = 12
_MAX_SHORT_VALUE_WORDS = 3
_NEIGHBOUR_CHARS = 3
_LEAD_CHARS = 80
_UNUSUAL_WORDS = 5
_MAX_OCCURRENCES = 20
_WORD_AS_WRITTEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:['’´](?:t|s|re|ve|m|ll)\b)?", re.IGNORECASE)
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
        for plain in WORD.findall(written)
    ]
    places = [at for at, word in enumerate(words) if word.text not in LIGHT]
    sounds = [sound(words[at].text) for at in places]
    matches = [
        _Match(message, told[0].start, told[-1].end, _is_exact(told, message.wording))
        for message in known
        for first, last in islice(_occurrences(sounds_of(message.wording), sounds), _MAX_OCCURRENCES)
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
            if wording in retold or (firm and any(trimmed(one.fault.wording) == wording for one in own)):
                taken.append((start, end))
    return list(retold.values())[:MAX_FAULTS_PER_PART]


def _precedence(match: _Match) -> tuple[object, ...]:
    wording = match.message.wording
    return not match.message.firm, -length_of(wording), not match.exact, -len(wording), wording, match.start


def _with_small_words(words: Sequence[_Word], first: int, last: int, message: Wording) -> Sequence[_Word]:
    """With those that the message begins and ends with, as far as the text has them."""
    runs = runs_of(message)
    for word in reversed(list(takewhile(LIGHT.__contains__, runs[0]))):
        first -= first > 0 and words[first - 1].text == word
    for word in reversed(list(takewhile(LIGHT.__contains__, reversed(runs[-1])))):
        last += last + 1 < len(words) and words[last + 1].text == word
    return words[first : last + 1]


def _is_exact(told: Sequence[_Word], message: Wording) -> bool:
    written = f" {' '.join(word.text for word in told)} "
    first, *others = runs_of(message)
    first = first[1:] if first[0] in ARTICLES and weight(message) >= SPECIFIC_WEIGHT else first
    return all(f" {' '.join(run)} " in written for run in (first, *others))


def _near_anchors(text: str, ranges: Iterable[Range], known: Sequence[Known]) -> Iterator[Range]:
    """The paragraphs that hold any of the messages' anchors."""
    anchors = {anchor_of(one.wording) for one in known}
    for start, end in ranges:
        for paragraph in _PARAGRAPH.finditer(text, start, end):
            if not anchors.isdisjoint(phrases_of(text, [paragraph.span()])):
                yield paragraph.span()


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
    if is_code(message):
        return label is not Label.CODE and not _SUPPOSITION.search(before)
    is_introduced = before[-1:] in tuple("\"'“„‘«") or bool(INTRODUCTION.search(before))
    if not exact and length_of(message) < UNMISTAKABLE_WORDS:
        return length_of(message) > 2 and (
            label is Label.ERROR or (is_introduced and weight(message) >= SPECIFIC_WEIGHT)
        )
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
        if is_heading and not is_code(message.wording):
            return False
        if guess.start < end and start < guess.end:
            if is_code(message.wording):
                return not has_code(guess.fault.wording)
            rest = WORD.findall(f"{text[guess.start : start]} {text[end : guess.end]}".casefold())
            is_same = message.wording in (trimmed(guess.fault.wording), with_any_names(guess.fault.wording))
            is_cut = message.wording[-1] == Kind.VALUE
            if is_same or is_cut or not message.firm or not FAILURE.isdisjoint(set(rest) - {"error", "not", "no"}):
                return False
    return True
