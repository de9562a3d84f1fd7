"""Compares messages that end alike, and differ in what was pasted before them or in a name that looks like a word."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..wording.terms import Wording
from ..wording.tokens import Kind
from ..wording.vocabulary import FAILURE, FILLER
from .buckets import Signature
from .components import components
from .readings import Reading

_MAX_NAME_WORDS = 3


class _Message(NamedTuple):
    ref: int
    reading: Reading
    firm: bool
    rare: bool

    @property
    def begins(self) -> bool:
        """Whether its start is more than a guess."""
        return self.firm or 0 in self.reading.values

    @property
    def pattern(self) -> tuple[Wording, tuple[tuple[int, str], ...]]:
        return self.reading.words, self.reading.names


def by_ending(signatures: Mapping[int, Signature], readings: Mapping[int, Reading]) -> dict[int, object]:
    """A label for each that joins another: the shortest message among them."""
    messages = {ref: _Message(ref, readings[ref], one.firm, one.size == 1) for ref, one in signatures.items()}
    links: dict[int, list[object]] = defaultdict(list)
    for one, other in (*_with_lead(list(messages.values())), *_with_plain_name(list(messages.values()))):
        links[one.ref].append(other.pattern)
        links[other.ref].append(other.pattern)
    labels: dict[int, object] = {}
    for refs in components(links):
        labels |= dict.fromkeys(refs, min((len(messages[ref].reading.words), messages[ref].pattern) for ref in refs))
    return labels


def _with_lead(messages: Sequence[_Message]) -> Iterator[tuple[_Message, _Message]]:
    """A message joins the one that it ends in. A guess at a message's start joins the only one that ends in it."""
    alike: dict[Wording, list[_Message]] = defaultdict(list)
    for one in messages:
        alike[one.reading.words].append(one)
    fuller: dict[_Message, list[_Message]] = defaultdict(list)
    for one in messages:
        words = one.reading.words
        ends = [(at, end) for at in range(1, len(words)) for end in alike.get(words[at:], ()) if _has(one, end, at)]
        for end in (end for _, end in ends if not end.begins):
            fuller[end].append(one)
        firm = [(at, end) for at, end in ends if end.begins and _may_begin(one, at)]
        yield from ((one, end) for at, end in firm if at == firm[0][0])
    for end, others in fuller.items():
        others = [one for one in others if one.firm] or others
        if len({one.pattern for one in others}) == 1:
            yield from ((end, one) for one in others)


def _may_begin(message: _Message, at: int) -> bool:
    """In a program's text, the word before may tell faults apart: `client certificate`, `server certificate`."""
    return at in message.reading.breaks or (not message.firm and message.reading.words[at - 1][0] == Kind.WORD)


def _has(message: _Message, end: _Message, at: int) -> bool:
    """Whether it has the names of its end. Those of single tickets vary, and one at the very start may be a typo."""
    names = dict(message.reading.names)
    return (end.rare and message.rare) or all(
        names.get(at + slot, "").endswith(name) or (end.rare and not slot) for slot, name in end.reading.names
    )


def _with_plain_name(messages: Sequence[_Message]) -> Iterator[tuple[_Message, _Message]]:
    """Words are a name where another message has one. One ticket alone cannot join those that keep coming."""
    openings: dict[Wording, list[_Message]] = defaultdict(list)
    for one in messages:
        openings[one.reading.words[:1]].append(one)
    for alike in openings.values():
        forms = [(one, slots) for one in alike if (slots := {*dict(one.reading.names), *one.reading.values} - {0})]
        fitting: dict[_Message, list[_Message]] = defaultdict(list)
        for one in alike:
            fits = [form for form, slots in forms if _fills(one.reading.words, form.reading.words, slots)]
            if fits and one.rare:
                best = min((not form.rare, form.pattern) for form in fits)
                yield from ((one, form) for form in fits if (not form.rare, form.pattern) == best)
            for form in () if one.rare else fits:
                fitting[form].append(one)
        for form, others in fitting.items():
            if form.rare and len({one.pattern for one in others}) == 1:
                yield from ((form, one) for one in others)


def _fills(words: Wording, form: Wording, slots: set[int]) -> bool:
    """Whether it is the form with a few harmless words in its slots."""
    if not 0 < len(words) - len(form) <= _MAX_NAME_WORDS * len(slots):
        return False
    at = 0
    for slot, word in enumerate(form):
        limit = min(at + _MAX_NAME_WORDS * (slot in slots), len(words) - 1)
        while at < limit and words[at] != word and _is_harmless(words[at]):
            at += 1
        if words[at : at + 1] != (word,):
            return False
        at += 1
    return at == len(words)


def _is_harmless(term: str) -> bool:
    return term[0] == Kind.WORD and term[1:] not in FAILURE and term[1:] not in FILLER
