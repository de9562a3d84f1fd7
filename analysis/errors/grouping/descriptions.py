"""The title of a group, and the reason for it: what is true of its tickets, and not only of the first."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..wording import titles
from ..wording.terms import SPECIFIC_WEIGHT, Wording, has_code, in_singular, weight, wording_of, words_of
from ..wording.tokeniser import tokenise
from ..wording.tokens import ENDS, Kind, Token

# They are one ticket's own, so it takes a second to show that they belong to the fault.
_PERSONAL = frozenset(["user", "time", "id", "arn"])
_HOME = re.compile(r"[/\\](?:home|users)[/\\]")


class Variant(NamedTuple):
    """One signature of a group."""

    wording: Wording
    place: str
    function: str
    in_app: bool
    tickets: int
    firm: bool
    shared: Collection[str]
    """The values that all its sightings have."""


def values_of(text: str) -> set[str]:
    return {token.text for token in tokenise(text) if token.kind == Kind.VALUE}


def reads_well(message: str) -> bool:
    """Not so one that a customer has typed in capitals, or without any."""
    return not (message.isupper() or message.islower())


def has_one_subject(variant: Variant) -> bool:
    """`Permission denied` is one fault after all if it always names the same path."""
    return (
        variant.tickets > 1 and weight(variant.wording) > 0 and any("/" in one or "\\" in one for one in variant.shared)
    )


def ranked(variants: Sequence[Variant]) -> list[int]:
    """Their places, from the one that is fittest to speak for all."""
    holders = _Holders(variants)
    is_coded = 2 * sum(one.tickets for one in variants if has_code(one.wording)) > sum(one.tickets for one in variants)

    def fitness(at: int) -> tuple[object, ...]:
        one = variants[at]
        share = holders.share(one.wording)
        # A bare code is true of all, and tells nobody anything.
        has_words = not has_code(one.wording) or weight(one.wording) > SPECIFIC_WEIGHT + 1
        return (
            has_words,
            2 * share >= 1,
            is_coded and has_code(one.wording),  # what is true of the others then stands before its details
            one.firm,
            one.tickets,
            bool(one.place),
            holders.echoes(one.wording) if has_code(one.wording) else 0,  # the language that most have
            share,
            -len(one.wording),
            one.wording,
            one.place,
        )

    return sorted(range(len(variants)), key=fitness, reverse=True)


def describe(speaker: Variant, text: str, exception: str, variants: Sequence[Variant]) -> tuple[str, str]:
    """The title and the reason. `text` is a message of the `speaker`, and the title has no other words than its."""
    if Kind.LITERAL in speaker.wording:
        return titles.shorten(text, titles.TITLE_CHARS), titles.reason(speaker.wording)
    tickets = sum(one.tickets for one in variants)

    def varies(token: Token) -> bool:
        if token.kind == Kind.NAME:
            return not _is_common_name(token.text, speaker, variants)
        is_personal = token.placeholder in _PERSONAL or bool(_HOME.search(token.text))
        # A message that was retold without its value says nothing against it.
        told = (one for one in variants if Kind.VALUE in one.wording or (one.firm and _has_particulars(one)))
        is_everywhere = token.text in speaker.shared and all(token.text in _contents(one) for one in told)
        return not is_everywhere or (is_personal and tickets < 2)

    placed = [one for one in variants if one.place]
    is_one_place = {one.function for one in placed} == {speaker.function} and 2 * sum(
        one.tickets for one in placed
    ) >= tickets
    # A library's function adds nothing to a message that says enough.
    is_telling = is_one_place and (speaker.in_app or weight(speaker.wording) < SPECIFIC_WEIGHT)
    title = titles.title(_common_clauses(text, variants), speaker.function if is_telling else "", varies)
    if len(variants) == 1:
        return title, titles.reason(speaker.wording, speaker.place, exception)
    return title, _reason(speaker, variants, speaker.place if is_one_place else "")


class _Holders:
    def __init__(self, variants: Sequence[Variant]) -> None:
        self._words = [(set(in_singular(one.wording)), one.tickets) for one in variants]

    def share(self, wording: Wording) -> float:
        """Of the tickets, those that have all its telling words."""
        telling = {term for term in in_singular(wording) if term[0] != Kind.NAME and weight((term,))}
        return sum(tickets for words, tickets in self._words if telling <= words) / sum(one[1] for one in self._words)

    def echoes(self, wording: Wording) -> int:
        """The tickets that have any of its words."""
        own = {term for term in wording if term[0] == Kind.WORD}
        return sum(tickets for words, tickets in self._words if not own.isdisjoint(words))


def _is_common_name(name: str, speaker: Variant, variants: Sequence[Variant]) -> bool:
    """Whether no ticket has another in its place, and most have it of those that go so far."""
    words = set(words_of([name]))  # without its quotes, a name is so many words
    lacking = [one for one in variants if not (name in (held := _contents(one)) or (words and words <= held))]
    before = next((first for first, term in pairwise(("", *speaker.wording)) if term == Kind.NAME + name), "")
    after = [[term for first, term in pairwise(("", *one.wording)) if first == before] for one in lacking]
    if any(term[0] in (Kind.NAME, Kind.CONSTANT) for terms in after for term in terms):
        return False
    against = sum(
        one.tickets for one, terms in zip(lacking, after, strict=True) if _has_particulars(one) or (before and terms)
    )
    return against < sum(one.tickets for one in variants if one not in lacking)


def _contents(variant: Variant) -> set[str]:
    return {*variant.shared, *(term[1:] for term in variant.wording), *words_of(variant.wording)}


def _has_particulars(variant: Variant) -> bool:
    return any(term[0] in (Kind.VALUE, Kind.NAME) for term in variant.wording)


def _common_clauses(text: str, variants: Sequence[Variant]) -> str:
    """Without a wrapper that not all have, and without the details that most have otherwise."""
    if len(variants) == 1:
        return text
    tokens, holders = tokenise(text), _Holders([one for one in variants if one.firm] or variants)
    ends = [at for at, token in enumerate(tokens) if token.kind in ENDS]
    first = 0
    for end in ends:
        lead, rest = wording_of(tokens[first:end]), wording_of(tokens[end:])
        is_bare_code = has_code(rest) and weight(rest) <= SPECIFIC_WEIGHT + 1
        is_wrapper = not has_code(lead) and (weight(lead) < 2 or not is_bare_code)
        if is_wrapper and weight(rest) > 1 and holders.share(lead) < holders.share(rest):
            first = end + 1
    last = len(tokens)
    for end in reversed([end for end in ends if end > first]):
        if 2 * holders.share(wording_of(tokens[first:last])) < 1 and weight(wording_of(tokens[first:end])) > 1:
            last = end
    return text[tokens[first - 1].end if first else 0 : tokens[last].start if last < len(tokens) else None]


def _reason(speaker: Variant, variants: Sequence[Variant], place: str) -> str:
    if any(all(term in one.wording for one in variants) for term in speaker.wording if term[0] == Kind.CODE):
        return "Same error code"
    return "Same message, apart from names, values and how much was pasted" + (
        f"; same top frame {place}" if place else ""
    )
