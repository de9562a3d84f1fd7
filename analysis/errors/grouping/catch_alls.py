"""Tells the groups that have one message and many causes. They are listed with the banners."""

from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from ..wording.terms import SPECIFIC_WEIGHT, ends_in_status, has_code, is_failed_step, is_headless, weight, words_of
from ..wording.tokens import Kind
from ..wording.vocabulary import EMPTY, EXHAUSTION, MISUSES, NAMELESS
from .descriptions import Variant

_MANY_FUNCTIONS = 3
_MANY_DETAILS = 8
_MANY_DETAILS_IN_ONE_LANGUAGE = 5
_ERRNO = ("os error", "[errno", "[winerror")


def is_catch_all(speaker: Variant, text: str, variants: Sequence[Variant]) -> bool:
    """`speaker` is the variant that the title is from, and `text` a message of it."""
    if EXHAUSTION.search(" ".join(words_of(speaker.wording))):
        return _is_scattered([(one.function, one.tickets) for one in variants if one.place], _MANY_FUNCTIONS)
    if _are_misuses(variants) and _is_scattered(
        [(one.function, one.tickets) for one in variants if one.in_app], _MANY_FUNCTIONS, most=2 / 3
    ):
        return True
    details = [(_details(one), one.tickets) for one in variants if one.firm and has_code(one.wording)]
    # Translations do not begin with the same word.
    is_one_language = len({words.partition(" ")[0] for words, _ in details if words}) == 1
    if _is_scattered(details, _MANY_DETAILS_IN_ONE_LANGUAGE if is_one_language else _MANY_DETAILS):
        return True
    is_step = is_failed_step(speaker.wording) and all(is_failed_step(one.wording) for one in variants if one.firm)
    is_piece = is_headless(speaker.wording) and weight(speaker.wording) < SPECIFIC_WEIGHT
    return is_step or is_piece or ends_in_status(text, speaker.wording) or _names_nothing(speaker, variants)


def _are_misuses(variants: Sequence[Variant]) -> bool:
    """Whether most of their exceptions are those of a runtime or a framework that was used wrongly."""
    tickets = Counter[bool]()
    for one in variants:
        if thrown := [term[1:].rpartition("$")[2] for term in one.wording if term[0] == Kind.EXCEPTION]:
            tickets[not MISUSES.isdisjoint(thrown)] += one.tickets
    return tickets[True] > tickets[False]


def _is_scattered(counts: Sequence[tuple[str, int]], least: int, most: float = 1 / 2) -> bool:
    tickets = Counter[str]()
    for key, count in counts:
        tickets[key] += count
    return len(tickets) >= least and max(tickets.values()) < most * tickets.total()


def _details(variant: Variant) -> str:
    """The words after its code. A code that stands for one fault has the same ones, in a few languages."""
    after = dropwhile(lambda term: term[0] != Kind.CODE, variant.wording)
    return " ".join(term for term in after if term[0] == Kind.WORD)


def _names_nothing(speaker: Variant, variants: Sequence[Variant]) -> bool:
    """As `table not found` does, where the fault is in a name that the tickets lack or do not share."""
    common = (
        term
        for term in speaker.wording
        if term[0] not in (Kind.EXCEPTION, Kind.CODE)
        and not (term[0] == Kind.WORD and term[1:] in EMPTY)
        and (term[0] != Kind.NAME or all(term in one.wording for one in variants))
    )
    if not NAMELESS.fullmatch(" ".join(words_of(common)).removeprefix("e ")):
        return False
    named = [one for one in variants if Kind.VALUE in one.wording]
    if 2 * sum(one.tickets for one in named) <= sum(one.tickets for one in variants if one.firm):
        return True
    return all(value.startswith(_ERRNO) for value in set(named[0].shared).intersection(*(one.shared for one in named)))
