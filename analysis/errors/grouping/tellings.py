"""What a ticket may retell of an error that another has shown, and the phrases by which that is looked up."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise, takewhile

from ..wording.spelling import sound
from ..wording.terms import (
    SPECIFIC_WEIGHT,
    Wording,
    has_code,
    is_headless,
    is_statement,
    reports_failure,
    weight,
)
from ..wording.tokens import ENDS, UNSPACED, Kind
from ..wording.vocabulary import LIGHT
from . import phrases

UNMISTAKABLE_WORDS = 5
ARTICLES = frozenset(["the", "a", "an", "this", "your"])
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_LEAST_WORDS_IN_A_ROW = 3
_LEAST_WORDS_BESIDE_NAMES = 3


@lru_cache(maxsize=4096)
def messages_in(wording: Wording, *, firm: bool) -> dict[Wording, int]:
    """What others may retell of an error, each with its anchor.

    That is all of it, its last clauses, either of these with other names or cut short, and its code.
    """
    if Kind.LITERAL in wording:
        return {}
    starts = [at for at, term in enumerate(wording, 1) if term in ENDS or term[0] == Kind.EXCEPTION]
    inner = max((at for at in starts if weight(wording[at:]) >= SPECIFIC_WEIGHT), default=0)
    inner = inner if is_statement(wording[inner:]) else 0
    outer = max((at for at in starts if not weight(wording[:at])), default=0)
    messages = {trimmed(wording[start:]) for start in (outer, inner)}
    messages |= {
        other
        for one in messages
        if length_of(other := with_any_names(one)) >= _LEAST_WORDS_BESIDE_NAMES and weight(other) >= SPECIFIC_WEIGHT
    }
    is_reliable = firm or reports_failure(wording) or weight(wording) >= UNMISTAKABLE_WORDS
    messages = {one for one in messages if is_reliable and (firm or weight(one) >= SPECIFIC_WEIGHT)}
    messages = set(filter(_is_distinctive, messages))
    messages.update([opening for one in messages if firm and (opening := _opening(one))])
    if code := phrases.indexed_code(wording):
        messages.add((Kind.CODE + code,))
    return {message: anchor for message in messages if (anchor := anchor_of(message))}


@lru_cache(maxsize=20_000)
def phrases_in(message: Wording) -> frozenset[int]:
    """Those that every text has which holds the message."""
    if is_code(message):
        return frozenset([phrases.of_code(message[0][1:])])
    return frozenset(phrase for run in runs_of(message) for phrase in _phrases(run))


@lru_cache(maxsize=4096)
def lone_words_in(message: Wording) -> frozenset[int]:
    """Those that are in none of its phrases. But for `table`, `Table * does not exist` could be in many texts."""
    lone = (word for run in runs_of(message) if not _phrases(run) for word in run)
    return frozenset(phrases.of_word(word.encode()) for word in lone if word.isalpha() and word not in LIGHT)


@lru_cache(maxsize=4096)
def anchor_of(message: Wording) -> int | None:
    """The phrase with the most letters, which is likely to be the rarest."""
    if is_code(message):
        return phrases.of_code(message[0][1:])
    runs = [run for run in runs_of(message) if len(run) >= _LEAST_WORDS_IN_A_ROW]
    pairs = [pair for run in runs for pair in pairwise(word for word in run if word not in LIGHT)]
    return next(iter(_phrases(max(pairs, key=lambda pair: sum(map(len, pair)), default=()))), None)


@lru_cache(maxsize=4096)
def runs_of(message: Wording) -> list[list[str]]:
    """Its words, cut where a value stands, or a term that can be written in several ways."""
    runs: list[list[str]] = [[]]
    for term in message:
        if term[0] in (Kind.VALUE, Kind.EXCEPTION):
            runs.append([])
        elif term[0] in (Kind.CODE, Kind.CONSTANT) and (number := re.fullmatch(r"([a-z]*)(\d+)", term[1:])):
            runs += [[], [f"{number[1]} {number[2]}".strip()], []] if number[1] else [[number[2]]]
        else:
            runs[-1] += WORD.findall(term)
    return [run for run in runs if run]


@lru_cache(maxsize=4096)
def sounds_of(message: Wording) -> list[list[str]]:
    runs = ([sound(word) for word in run if word not in LIGHT] for run in runs_of(message))
    return [run for run in runs if run]


def length_of(message: Wording) -> int:
    return sum(map(len, sounds_of(message)))


def is_code(message: Wording) -> bool:
    return len(message) == 1 and has_code(message)


def trimmed(wording: Wording) -> Wording:
    places = [at for at, term in enumerate(wording) if len(term) > 1 and term[0] != Kind.EXCEPTION]
    return wording[places[0] : places[-1] + 1] if places else ()


def with_any_names(message: Wording) -> Wording:
    terms = (Kind.VALUE if term[0] == Kind.NAME else term for term in message)
    message = tuple(term for term, _ in groupby(terms))
    return trimmed(message[1:] if message[1:2] == (Kind.VALUE,) and message[0][1:] in ARTICLES else message)


def _opening(message: Wording) -> Wording:
    """The first words of a long one, if they are enough to know it by. It ends in a value, as any that was cut does."""
    words = tuple(takewhile(lambda term: term[0] == Kind.WORD, message))
    end = next((at for at in range(len(words)) if weight(words[:at]) >= UNMISTAKABLE_WORDS), 0)
    return (*words[:end], Kind.VALUE) if end and length_of(message[end:]) > 1 else ()


def _is_distinctive(message: Wording) -> bool:
    """Whether people would hardly write these words but to tell of this error."""
    message = tuple(term for term in message if len(term) == 1 or WORD.search(term))  # `$` is not searched for
    is_sentence = len(message) > _LEAST_WORDS_IN_A_ROW and all(
        term[0] in (Kind.WORD, Kind.NAME, *ENDS) for term in message
    )
    least = SPECIFIC_WEIGHT if is_headless(message) else 2
    return weight(message) >= least and len(message) > 2 and (is_sentence or reports_failure(message))


def _phrases(run: Sequence[str]) -> list[int]:
    return phrases.of_words([word.encode() for word in run])
