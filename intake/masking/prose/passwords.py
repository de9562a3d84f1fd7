"""Which value beside the word "password" is one. The less a value looks like it, the firmer its link must be."""

import re
from collections.abc import Iterator

from ..finding import Finding
from ..lexicon.grammar import UNSPACED, Role, roles_of
from ..shapes import (
    CODE,
    RANDOM,
    Shape,
    describes_state,
    is_form_label,
    is_plain,
    is_unlike_a_name,
    looks_chosen,
    shape_of,
)
from . import word_passwords
from .links import FIRM, STATED, TIED, Candidate, Link, Surroundings
from .mentions import Mention
from .terms import TermType

_ASSIGNED_NAMES = ("pass", "pw", "ps")
_OTHER_PASS = re.compile(
    r"(?:\b(?:boarding|parking|season|day|bus|rail|game|battle|first|second|third|next|last|one|single|to|will|can|we"
    r"|i|you|not|must|should|tests?|please|they|\w+ly)|---) \Z"
)
_NEXT_WORD = re.compile(r" ++([a-z']++)(?![^\s.,])")
_RESET_FOR = re.compile(r" (?:reset|change|zurücksetzen|ändern) ?[:-]")  # a user's name follows
_WORD_AND_DIGITS = re.compile(r"[A-Z]?[a-z]{2}[\w.-]*?(?:\d\d|(?<=[a-z]{6})\d)!?")
_BEFORE_NAME = re.compile(
    r"\b(?:by|as|am|soy|called|named|under|since|after|via|hi|dear|open|(?:the|my|our|an?|by|in|on|for|of) \w++) \Z"
)
_NO_ARTICLES = ("it", "one", "now", "just", "also", "nun", "noch", "nu", "nyt", "ora")
_TICKET = re.compile(r"[A-Z]{1,3}-?\d[\d-]*+")
_UNIT = re.compile(r" ?(?:char|digit|day|time|sec|min|hour|bit|byte|iter|round|zeichen|carac|символ|[位文자回次])")
_NO_FIELD_VALUE = re.compile(
    r"://|^[/~]|\|.*:|^0x|^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./](?:20|\d\d\Z)"
    r"|^\d{1,3}(?:[-+]\d*+|-?[a-z]++)\Z|^(?:SHA|MD|AES)"
)
_IN_CALL = re.compile(r"\w\([^)]*+\Z")
_SYNTAX = re.compile(r"[\"'`]|\w=|^[/~\[{.]|\w\||::")
_ODD_BUT_CHOSEN = re.compile(r"(?=.*[A-Z])(?=.*\d)[^\W_]++(?:[^\w\s\"`][^\W_]*+){1,3}")


def find_passwords(around: Surroundings) -> Iterator[Finding]:
    # An assignment has rules of its own.
    if not (around.after and around.after[0].text.startswith("=") and around.name.startswith(_ASSIGNED_NAMES)):
        yield from around.find("password", _end_of_password)


def is_other_pass(lowered: str, mention: Mention) -> bool:
    """Whether "pass" is the verb, or a thing such as a boarding pass."""
    if lowered[mention.start : mention.end] != "pass":
        return False
    word = _NEXT_WORD.match(lowered, mention.end)
    is_verb = word and word[1] != "for" and roles_of(word[1], mention.language) & {Role.FILLER, Role.OWNER}
    return bool(is_verb or _OTHER_PASS.search(lowered, max(mention.start - 24, 0), mention.start))


def _end_of_password(candidate: Candidate, around: Surroundings, follows_one: bool) -> int | None:
    term, link = candidate.term, candidate.link
    if term.text.isalpha() and link not in TIED and link is not Link.APPOSITION and candidate.previous != ":":
        return None
    is_pass_number = around.name == "pass" and _TICKET.fullmatch(term.text) and not around.follows_user()
    if is_pass_number or UNSPACED.match(term.text):
        return None
    shape = shape_of(term.text)
    if shape is not Shape.HIDDEN and _fills_field(candidate, around):
        return term.end
    if term.type is TermType.QUOTED and " " in term.text and shape is not Shape.DIGITS:
        return term.end if shape is not Shape.HIDDEN and word_passwords.is_quoted_phrase(candidate, around) else None
    is_loose = link not in STATED or candidate.on_next_line
    if is_loose and not is_plain(term.text) and shape not in (Shape.DIGITS, Shape.WORD):
        return None
    if candidate.on_next_line and shape is not Shape.STRONG and (not candidate.ends_line or "[sudo]" in around.lead):
        return None  # what follows a prompt is the command's output
    if shape in (Shape.WORD, Shape.NON_WORD):
        return word_passwords.end_of_password(candidate, around, shape)
    return term.end if _is_password(candidate, around, shape, follows_one) else None


def _fills_field(candidate: Candidate, around: Surroundings) -> bool:
    """Whether it is all that follows "password:", where a value with a digit counts whatever else it resembles."""
    value = candidate.term.text
    if candidate.previous not in (":", "：") or candidate.link is not Link.LABEL or candidate.on_next_line:
        return False
    if around.is_ambiguous or around.after[1:2] != [candidate.term] or not candidate.ends_line:
        return False
    if len(value) < 3 or " " in value or not any(map(str.isdigit, value)) or _NO_FIELD_VALUE.search(value):
        return False
    return not CODE.match(value) or (value[0].isupper() and value.count(".") < 2)


def _is_password(candidate: Candidate, around: Surroundings, shape: Shape, follows_one: bool) -> bool:
    term, link = candidate.term, candidate.link
    if around.is_ambiguous and link not in STATED and not (link is Link.ADJACENT and _is_noun(around, shape)):
        return follows_one and shape is Shape.STRONG
    match shape:
        case Shape.STRONG:
            return ":" not in term.text or link in FIRM
        case Shape.MIXED:
            return _accepts_mixed(candidate, around, follows_one)
        case Shape.DIGITS:
            return _accepts_digits(candidate, around)
        case Shape.NAME:
            return _accepts_name(candidate, around)
        case _:
            return False


def _is_noun(around: Surroundings, shape: Shape) -> bool:
    """Whether the name is a noun, and not the verb of "pass utf8String to it"."""
    if shape is Shape.STRONG or around.name != "pass":
        return True
    return around.follows_user() or around.lead.endswith(("my ", "temp ", "new ", "wifi ", "admin ", "> "))


def _accepts_mixed(candidate: Candidate, around: Surroundings, follows_one: bool) -> bool:
    value, link = candidate.term.text, candidate.link
    if link is Link.APPOSITION and _IN_CALL.search(around.lead):
        return False
    if looks_chosen(value) and link is not Link.FAR:
        return True
    if link in TIED:
        return not (link is Link.LABEL and _RESET_FOR.match(around.lowered, around.mention.end))
    if follows_one and link is not Link.FAR and around.is_alternative(candidate):
        return True
    if around.lowered.startswith((" and my ", " and the ", " and pass"), candidate.term.end, around.mention.end):
        return False  # the user's name
    if _is_presented(candidate, around):
        resembles = RANDOM.fullmatch(value) or _WORD_AND_DIGITS.fullmatch(value)
        return bool(resembles) or looks_chosen(value) or is_unlike_a_name(value)
    return is_unlike_a_name(value) and not _names_something_else(candidate, around)


def _names_something_else(candidate: Candidate, around: Surroundings) -> bool:
    """As in "on X", "my X", "the X server" and "X forgot her password"."""
    previous, start = candidate.previous, candidate.term.start
    if not previous or (previous == "," and candidate.link is Link.FAR):  # or a greeting's name
        return True
    if any(Role.OTHER_THING in around.roles(term) for term in candidate.following[:1]):
        return True
    roles = around.roles_of(previous)
    if Role.FILLER in roles:
        return len(previous) <= 4 and previous not in _NO_ARTICLES
    return bool(roles & {Role.OWNER, Role.TARGET} or _BEFORE_NAME.search(around.lowered, max(start - 24, 0), start))


def _accepts_digits(candidate: Candidate, around: Surroundings) -> bool:
    term, link = candidate.term, candidate.link
    is_count = _UNIT.match(around.lowered, term.end) or (around.name == "pass" and not around.follows_user())
    if is_count or link not in TIED or link is Link.RESUMED:
        return False
    may_be_short = link in FIRM or (link is Link.ADJACENT and not term.text.startswith(("19", "20")))
    return len(term.text) >= (4 if may_be_short else 5)


def _accepts_name(candidate: Candidate, around: Surroundings) -> bool:
    value, link = candidate.term.text, candidate.link
    if len(value) < 3 or value.count("/") > 1 or is_form_label(value) or around.is_in_code(candidate):
        return False
    if _SYNTAX.search(value):  # it takes a firm link, a capital and a digit to outweigh these
        return link in FIRM and bool(_ODD_BUT_CHOSEN.fullmatch(value))
    has_digit = any(map(str.isdigit, value))
    if link is Link.LABEL and (not around.is_ambiguous or around.follows_user()):
        return has_digit or candidate.ends_line
    if has_digit:
        return len(value) >= 4 if link in FIRM else link in STATED and len(value) >= 5 and "/" not in value
    parts = re.split(r"[_.]", value)
    if len(parts) == 1 or value.isupper() or any(describes_state(part, around.language) for part in parts):
        return False
    return link is Link.STATEMENT and around.ends_clause(candidate)


def _is_presented(candidate: Candidate, around: Surroundings) -> bool:
    """Whether a loosely tied value is put forward as one, as after "is" or "tried"."""
    term, link, previous = candidate.term, candidate.link, candidate.previous
    if around.is_entered(term) or previous == "like":
        return link is not Link.FAR or previous != "with"
    if link is Link.WITHIN:  # Russian needs no verb: "пароль от почты X"
        return not around.name.isascii() and not term.text.islower()
    if link in (Link.FAR, Link.APPOSITION):
        return link is Link.APPOSITION
    if previous == ",":
        return not term.text.islower() and around.ends_clause(candidate)
    return Role.COPULA in around.roles_of(previous) or previous in (":", "(")
