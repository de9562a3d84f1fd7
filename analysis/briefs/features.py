"""What the classifier reads of sentences: their words, and a few facts about where each stands."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...schemas.spans import Label
from .sentences import MARKERS, Sentence

FACTS = 8
_MAX_HEADING_CHARS = 32

_ITEM, _LINE, _RUN_ON = _OPENERS = "\ue010\ue011\ue012"
_BLOCK_MARKERS = {label: chr(0xE020 + number) for number, label in enumerate(Label)}
_ENDINGS = ("ed", "ing", "ly", "n't", "ion", "s")
_UNKNOWN, _NUMBER, _NAME = "<unknown>", "<number>", "<name>"
SPECIAL_WORDS = (
    *(*_OPENERS, _UNKNOWN, _NUMBER, _NAME, *MARKERS.values(), *_BLOCK_MARKERS.values()),
    *(f"-{ending}" for ending in _ENDINGS),
    *'?!:,.()">¿？',
)
"""Every vocabulary starts with these."""

_TOKEN = re.compile(r"\w++(?:['./-]\w++)*+|[?!:,.()\">¿？\ue000-\ue02f]")
_TOPIC_WORD = re.compile(r"\w[\w'./-]{2,}\w")
_TO_PLAIN = (("’", "'"), ("´", "'"), ("“", '"'), ("”", '"'))


class Vocabulary(dict[str, int]):
    """Numbers any word. One that it lacks goes by its shape."""

    def __init__(self, words: Sequence[str]) -> None:
        super().__init__(zip(words, range(len(words)), strict=True))

    def __missing__(self, word: str) -> int:
        if word[0].isdigit():
            return self[_NUMBER]
        if not (word.isalpha() or "'" in word):
            known = "-" in word and (self.get(word.replace("-", "")) or self.get(word.rpartition("-")[2]))
            return known or self[_NAME]
        return self.get(f"-{word[-3:]}") or self.get(f"-{word[-2:]}") or self.get(f"-{word[-1]}") or self[_UNKNOWN]


class Passage(NamedTuple):
    """The sentences of one part."""

    sentences: Sequence[Sentence]
    subject: str
    """Of its ticket."""
    is_reply: bool = False


class Features(NamedTuple):
    words: NDArray[np.intp]
    """The numbers of the words of all sentences."""
    starts: NDArray[np.intp]
    """Where in `words` each sentence starts."""
    context: NDArray[np.intp]
    """[sentence, 3]: itself, the one before it, and the heading that it stands under. -1 is none."""
    facts: NDArray[np.float32]
    """[sentence, FACTS]"""


def words_of(text: str) -> list[str]:
    text = text.lower()
    for character, plain in () if text.isascii() else _TO_PLAIN:
        text = text.replace(character, plain)
    return _TOKEN.findall(text)


def features_of(passages: Sequence[Passage], vocabulary: Vocabulary) -> Features:
    """There must be a sentence."""
    tokens: list[str] = []
    for passage in passages:  # one by one, as a single accent would slow the reading of all
        tokens += words_of(" ".join(map(_framed, passage.sentences)))
    words = np.fromiter(map(vocabulary.__getitem__, tokens), np.intp, len(tokens))
    starts = (words < len(_OPENERS)).nonzero()[0]
    topics = {subject: set(_TOPIC_WORD.findall(subject.lower())) for subject in {one.subject for one in passages}}
    stretches = pairwise([*starts.tolist(), len(tokens)])
    context: list[int] = []
    facts: list[float] = []
    number = 0
    for sentences, subject, is_reply in passages:
        heading, count, topic = -1, len(sentences), topics[subject]
        for place, (sentence, (start, end)) in enumerate(zip(sentences, stretches, strict=False)):
            context += number, number - 1 if place else -1, heading
            shared = len(topic.intersection(tokens[start:end])) / (len(topic) + 1)
            nearness = 0.0 if heading < 0 else 1 / (number - heading)
            facts += 1 / (place + 1), 1 / (count - place), 1 / count
            facts += nearness, shared, float(bool(topic)), 4 / (end - start + 3), float(is_reply)
            if _is_heading(sentence):
                heading = number
            number += 1
    as_rows = np.array(context, np.intp).reshape(-1, 3), np.array(facts, np.float32).reshape(-1, FACTS)
    return Features(words, starts, *as_rows)


def _framed(sentence: Sentence) -> str:
    opener = _ITEM if sentence.is_item else _LINE if sentence.opens_line else _RUN_ON
    return f"{opener} {sentence.words} {_BLOCK_MARKERS[sentence.block.label] if sentence.block else ''}"


def _is_heading(sentence: Sentence) -> bool:
    """Such as "Steps to reproduce", "Actual: it fails" or "I have tried these things:"."""
    words = sentence.words
    if words[-1] == ":":
        return sentence.block is None
    if sentence.is_item or not sentence.opens_line:
        return False
    return ": " in words[:_MAX_HEADING_CHARS] or (len(words) <= _MAX_HEADING_CHARS and words[-1] not in ".!,")
