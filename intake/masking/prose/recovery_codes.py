"""Recovery codes, which come in lists, and the seed phrases of wallets."""

import re
from collections.abc import Iterator

from ..finding import Finding
from ..lexicon.languages import any_of, entries
from ..lexicon.words import Frequency, is_word
from ..shapes import Shape, shape_of
from .links import Candidate, Link, Surroundings
from .pins import is_tried
from .terms import TermType

_RECOVERY_CODE = re.compile(
    r"(?<![\w./:=#-])(?:\d{4,5} \d{4,5}(?![\w-])|[A-Z\d]{4,5}(?: [A-Z\d]{4,5}){2,9}(?![\w-])"
    r"|(?:[a-z\d]{4} ){3,7}[a-z\d]{4}(?<![a-z]{4} [a-z]{4} [a-z]{4} [a-z]{4})(?![\w-])"
    r"|[A-Za-z\d*]{2,64}+(?:-[A-Za-z\d]{3,12}+){0,11})(?![\w@/]|[.:]\w)",
    re.ASCII,
)
_BETWEEN_CODES = re.compile(
    r"(?:[\s,;|•*/\"'`\[\]、，-]|\d{1,2}[.):](?!\d))*+"
    rf"(?:{any_of(entries('conjunctions'))} ){{0,2}}[\"'`]?"
)
_LIST_OPENING = re.compile(r"[:：][ \r]*+\n\s*+(?:(?:[-*•]|\d{1,2}[.)]) ++)?")
_SEED_PHRASE = re.compile(r"[a-z]{3,8}(?:,?\s[a-z]{3,8}\b){11,23}")
_LONGEST_LIST_CHARS = 800


def find_recovery_codes(around: Surroundings, latest: int) -> Iterator[Finding]:
    """The first code that is tied to the name, and the list that it begins."""
    text = around.text
    end = min(latest, around.mention.end + _LONGEST_LIST_CHARS)
    for candidate in around.candidates_after():
        term = candidate.term
        if phrase := _seed_phrase(text, candidate):
            yield phrase
            return
        code = _RECOVERY_CODE.match(text, term.start)
        if code and _is_recovery_code(code[0]) and _is_presented(candidate, around):
            yield from _listed_codes(text, term.start, end)
            return
    if opening := _LIST_OPENING.search(text, around.mention.end, min(end, around.mention.end + 200)):
        yield from _listed_codes(text, opening.end(), end)
    for candidate in around.candidates_before():
        if candidate.link not in (Link.NEAR, Link.FAR) and _is_recovery_code(candidate.term.text):
            yield Finding(candidate.term.start, candidate.term.end, "recovery code")


def _listed_codes(text: str, start: int, end: int) -> Iterator[Finding]:
    while start < end and (code := _RECOVERY_CODE.match(text, start)) and _is_recovery_code(code[0]):
        yield Finding(*code.span(), "recovery code")
        gap = _BETWEEN_CODES.match(text, code.end(), code.end() + 40)
        start = gap.end() if gap else end


def _is_presented(candidate: Candidate, around: Surroundings) -> bool:
    if candidate.link not in (Link.NEAR, Link.FAR) or is_tried(candidate, around):
        return True
    lead = around.text[max(candidate.term.start - 12, 0) : candidate.term.start]
    opens_list = re.search(r"(?:[:：(,]|\n\s*+(?:[-*•]|\d++[.)])?)\s*+\Z", lead)
    return bool(opens_list) or candidate.term.type is TermType.QUOTED


def _is_recovery_code(code: str) -> bool:
    if len(code) < (6 if code.isdigit() else 8) or shape_of(code.replace(" ", "-")) is Shape.NONE:
        return False
    groups = re.split("[ -]", code)
    if any(map(str.isdigit, code)) or code.startswith("****"):
        return len(groups) > 1 or not re.fullmatch(r"(?:INC|REQ|RITM|CHG|KB)\d++", code)
    if len(groups) == 1:
        return code.isupper() and len(code) >= 16
    return len(set(map(len, groups))) == 1 and not all(is_word(group, Frequency.COMMON) for group in groups)


def _seed_phrase(text: str, candidate: Candidate) -> Finding | None:
    is_announced = text.endswith((": ", "\n"), 0, candidate.term.start)
    if candidate.link in (Link.NEAR, Link.FAR, Link.WITHIN) and not is_announced:
        return None
    phrase = _SEED_PHRASE.match(text, candidate.term.start)
    if not phrase:
        return None
    words = phrase[0].replace(",", "").split()
    if sum(is_word(word, Frequency.FUNCTION_WORD) for word in words[:12]) > 3:
        return None
    return Finding(*phrase.span(), "recovery code")
