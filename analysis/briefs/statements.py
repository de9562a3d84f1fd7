"""Picks the sentences that say what goes wrong, what was tried and what is wanted."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...schemas.briefs import Excerpt
from ...schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ...schemas.spans import Label
from .boilerplate import is_all_clear, is_courtesy, is_pointer
from .classifier import Classifier
from .features import Passage
from .parts import Part, Reading
from .sentences import Sentence, wording

MAX_SENTENCES = 400
"""Of a ticket, only so many are classified."""
MAX_SYMPTOMS, MAX_ATTEMPTS, MAX_ASKS = 4, 10, 6

_LIKELY = 0.5
_LIKELY_FIRST_SYMPTOM = 0.35
_POSSIBLE = 0.2
_LIKELY_SUBJECT, _SURE_SUBJECT = 0.6, 0.8
_MAX_COMMAND_CHARS = 300
_FOLLOW_UP_WEIGHT = 0.5
_LATER_WEIGHT = 0.92  # people state the main thing first
_FRAGMENT_WORDS, _FULL_SENTENCE_WORDS = 2, 6
_THREE_WORDS = re.compile(r"(?:\b[^\W\d_]{2,}+\b.*?){3}", re.DOTALL)


class Statements(NamedTuple):
    symptom: list[Excerpt]
    tried: list[Excerpt]
    ask: list[Excerpt]


class _Scored(NamedTuple):
    part: Part
    sentence: Sentence
    symptom: float
    tried: float
    ask: float

    @property
    def says_nothing(self) -> bool:
        words = self.sentence.words
        return is_courtesy(words) or is_pointer(words) or (self.part.is_reply and is_all_clear(words))

    @property
    def may_be_symptom(self) -> bool:
        """Not a heading, and if in doubt neither a lead-in nor the likes of "v2.1 on Win10"."""
        words = self.sentence.words
        if words[-1] == ":" and self.is_fragment:
            return False
        return self.symptom >= _LIKELY or not (self.is_lead_in or (words.isascii() and not _THREE_WORDS.search(words)))

    @property
    def is_fragment(self) -> bool:
        return self.sentence.words.isascii() and len(self.sentence.words.split()) <= _FRAGMENT_WORDS

    @property
    def is_lead_in(self) -> bool:
        """Such as "and it ends with:"."""
        return self.sentence.block is not None and self.sentence.words.count(" ") < _FULL_SENTENCE_WORDS - 1

    @property
    def excerpt(self) -> Excerpt:
        return self.part.excerpt(self.sentence.start, self.sentence.end)


def find_statements(tickets: Sequence[Sequence[Reading]], classifier: Classifier) -> list[Statements]:
    """Of each ticket. The classifier reads many at once for much less than it reads each alone."""
    passages = [_passages(readings) for readings in tickets]
    chances = iter(classifier.chances([passage for some in passages for _, passage in some]).tolist())
    return [
        _picked(
            [
                _Scored(part, sentence, *its_chances)
                for part, passage in some
                for sentence, its_chances in zip(passage.sentences, chances, strict=False)
                if max(its_chances) >= _POSSIBLE
            ]
        )
        for some in passages
    ]


def _passages(readings: Sequence[Reading]) -> list[tuple[Part, Passage]]:
    passages: list[tuple[Part, Passage]] = []
    subject, room = "", MAX_SENTENCES
    for part, _, sentences, _ in readings:
        if part.states_problem:
            tail = room // 4  # a request mostly comes last
            is_whole = len(sentences) <= room
            kept = sentences if is_whole else [*sentences[: room - tail], *sentences[len(sentences) - tail :]]
            passages.append((part, Passage(kept, subject, part.is_reply)))
            room -= len(kept)
            if part.part_id == SUBJECT_PART:  # it comes first, and is not compared with itself
                subject = part.text
    return passages


def _picked(scored: Sequence[_Scored]) -> Statements:
    """The subject stands in where the rest has no symptom or no request."""
    subject = [one for one in scored if one.part.part_id == SUBJECT_PART]
    body = [one for one in scored[len(subject) :] if not one.says_nothing]
    tried = _distinct([one for one in body if one.tried >= _LIKELY])
    ask = _asks(body) or [one for one in subject if one.ask >= _LIKELY_SUBJECT]
    titled = [one for one in subject if one.symptom >= (_SURE_SUBJECT if ask else _LIKELY_SUBJECT)]
    has_fault = bool(titled) or not ask  # and then a weak guess will do
    symptom = _symptoms(body, _POSSIBLE if has_fault else _LIKELY_FIRST_SYMPTOM) or titled
    return Statements(
        [one.excerpt for one in symptom[:MAX_SYMPTOMS]],
        [_with_commands(one) for one in tried[:MAX_ATTEMPTS]],
        [one.excerpt for one in ask[:MAX_ASKS]],
    )


def _symptoms(body: Sequence[_Scored], least: float) -> list[_Scored]:
    """The one that tells most, then the others in their order."""
    likely = [one for one in body if one.symptom >= least and one.may_be_symptom]
    if len(likely) < 2:
        return likely
    _, best = max(enumerate(likely), key=lambda pair: _telling(pair[1]) * _LATER_WEIGHT ** pair[0])
    others = [one for one in likely if one is not best and one.symptom >= _LIKELY]
    return _distinct([best, *(one for one in others if not (one.is_fragment or one.is_lead_in))])


def _asks(body: Sequence[_Scored]) -> list[_Scored]:
    """A "Thoughts?" or "Seriously?" adds nothing to a real request."""
    asks = _distinct([one for one in body if one.ask >= _LIKELY])
    return [one for one in asks if one.sentence.is_item or not one.is_fragment] or asks[:1]


def _telling(one: _Scored) -> float:
    """A bare "It fails:" is a sure symptom, but says little. So does a later "It still fails"."""
    words = min(one.sentence.words.count(" ") + 1, _FULL_SENTENCE_WORDS)
    weight = 1 if one.part.part_id == DESCRIPTION_PART else _FOLLOW_UP_WEIGHT
    return one.symptom * weight * (0.7 + 0.3 * words / _FULL_SENTENCE_WORDS)


def _distinct(some: list[_Scored]) -> list[_Scored]:
    if len(some) < 2:
        return some
    first: dict[str | tuple[str, int], _Scored] = {}
    for one in some:
        start, end, *_, block = one.sentence
        first.setdefault(wording(one.part.text[start:end]) if block is None else (one.part.part_id, start), one)
    return list(first.values())


def _with_commands(attempt: _Scored) -> Excerpt:
    """With the block of code that the sentence leads into, or with its first lines."""
    part, sentence = attempt.part, attempt.sentence
    block = sentence.block
    if block is None or block.label not in (Label.CODE, Label.FILE_CONTENT):
        return attempt.excerpt
    if sentence.words[-1] in ".!?" and "\n" in block.text:  # most likely the program that the ticket is about
        return attempt.excerpt
    shown = block.text
    if len(shown) > _MAX_COMMAND_CHARS:
        shown = shown[:_MAX_COMMAND_CHARS].rpartition("\n")[0].rstrip() or shown[:_MAX_COMMAND_CHARS].rstrip()
    return part.excerpt(sentence.start, block.start + len(shown))
