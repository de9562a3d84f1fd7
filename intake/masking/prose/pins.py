"""PINs and one-time codes."""

import re
from collections.abc import Iterator

from ..finding import Finding
from ..lexicon.grammar import Role
from ..shapes import Shape, shape_of
from .links import FIRM, Candidate, Link, Surroundings

_PIN = re.compile(r"(?:\d{4,10}|\d{3,4}[ -]\d{3,4}|\d\d[ -]\d\d[ -]\d\d|\d(?:[ -]\d){3,7}|[A-Z]-\d{6})[!?#]?")
_LETTERED_PIN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]{3,10}(?:-[A-Za-z\d]{3,5})?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(
    r" ?(?:sec|ms\b|milli|min|hour|day|time|attempt|user|digit|char|bit|byte"
    r"|sek|seg|сек|eur|usd|rs\b|[秒位回次件년年€$%])"
)
_PREDICATE = re.compile(r" (?:is|was|does|did|gets|ist|wird|est|es)(?:n['’]t)? (?!the |my |our |an? )")
_POSTAL = re.compile(r"address|deliver|postal|shipping|\broad\b|street|nagar|\bcity\b|\barea\b|serviceable|district")

CUES = frozenset(("code", "código", "codice", "kod", "код", "authenticator"))
_UP_TO_CODE = r"(?:(?: [^\W\d]{1,6})?:?|(?: [^\W\d]{1,14}+){1,5}(?:[:,]|(?= \()| is| was| ist| war| est| es| era)) \(?"
_BARE_CODE = {cue: re.compile(rf"{cue}{_UP_TO_CODE}(\d{{3}} ?\d{{3}})(?![\w-]|[.,:]\d| \d)") for cue in CUES}
_LOGGING_IN = re.compile(r"sms|смс|texted|2fa|mfa|two.factor|authenticator|verif|expired|receiv|reçu|erhalten|recib")
_FAULT = re.compile(
    r"(?:error|fail|status|exit|return|response|promo|discount|coupon|voucher|post|zip|product|item|order|parcel|tracking|sort"
    r"|booking|customer|ref|fehler|erreur|ошибк|pin|number|ticket|case|account|\bid\b|ending| to )[^.\n]{0,12}\Z"
)


def find_bare_codes(_text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    """Six digits that are called just "the code", in a text about logging in."""
    for cue in cues & CUES:
        for match in _BARE_CODE[cue].finditer(lowered):
            before = lowered[max(match.start() - 100, 0) : match.start()]
            if _FAULT.search(before) or _FAULT.search(lowered, match.start(), match.start(1)):
                continue
            if _LOGGING_IN.search(before + lowered[match.start() : match.end() + 100]):
                yield Finding(*match.span(1), "pin")


def end_of_pin(candidate: Candidate, around: Surroundings, follows_one: bool) -> int | None:
    judge = _accepts_digits if _PIN.fullmatch(candidate.term.text) else _accepts_other
    return candidate.term.end if judge(candidate, around, follows_one) else None


def _accepts_digits(candidate: Candidate, around: Surroundings, follows_one: bool) -> bool:
    term, link = candidate.term, candidate.link
    if _UNIT.match(around.lowered, term.end) or (link not in FIRM and _YEAR.fullmatch(term.text)):
        return False
    nearby = around.lowered[max(around.mention.start - 80, 0) : term.end + 40]
    if around.name.startswith("pin") and len(term.text) == 6 and _POSTAL.search(nearby):
        return False  # India's postal codes are called PIN too
    if link in (Link.NEAR, Link.FAR) and len(term.text) <= 8 and is_tried(candidate, around):
        return True
    if link is Link.NEAR:
        is_labelled = candidate.previous in (":", "：") and len(term.text) in (6, 7)
        return is_labelled or (follows_one and around.is_alternative(candidate))
    if candidate.previous in ("to", "on") and re.search("kod|koodi", around.lead[-4:] + around.name):
        return True  # "is" in Polish and Finnish
    return link is not Link.FAR and (link is not Link.WITHIN or len(term.text) <= 7)


def is_tried(candidate: Candidate, around: Surroundings) -> bool:
    """As in "I typed X" and "but X is refused"."""
    if around.is_entered(candidate.term):
        return True
    is_subject = _PREDICATE.match(around.lowered, candidate.term.end) is not None
    return is_subject and Role.CONJUNCTION in around.roles_of(candidate.previous)


def _accepts_other(candidate: Candidate, around: Surroundings, follows_one: bool) -> bool:
    """A code with letters, or a card's three digits."""
    term, link, name = candidate.term, candidate.link, around.name
    is_adjacent = link is Link.ADJACENT
    if not (link in FIRM or link is Link.QUALIFIED or is_adjacent or (follows_one and candidate.previous == ",")):
        return False
    if name.startswith("confirmation") or (is_adjacent and name in ("pin", "pins", "tan")):
        return False  # a booking's reference, or a chip's pin
    if name == "passcode":
        return shape_of(term.text) in (Shape.STRONG, Shape.MIXED, Shape.NON_WORD)
    if term.text.isdigit():
        return len(term.text) == 3 and " " in name and not is_adjacent and not _UNIT.match(around.lowered, term.end)
    is_code = len(term.text) >= 5 and bool(_LETTERED_PIN.fullmatch(term.text))
    return is_code and shape_of(term.text) is not Shape.NONE and (term.text.isupper() or not is_adjacent)
