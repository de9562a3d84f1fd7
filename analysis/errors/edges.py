"""Mends the edges that the model gave a message, and finds one that names itself where the model gave none."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...schemas.spans import Label, Range, Span
from .surroundings import INTRODUCTION

_NEAR_CHARS = 60
_MAX_PREDICATE_WORDS = 7
_MAX_SEARCHED_CHARS = 20_000
_OPEN_ENDS = frozenset(["a", "an", "the", "is", "are", "was", "be", "been", "has", "not", "too", "of", "your"])
_REST_OF_SENTENCE = re.compile(r"(?: [\w-]{1,40}){1,8}(?=[.,!?\"'”’)]|\s*$)", re.MULTILINE)
_QUOTED_MESSAGE = re.compile(
    r'\s?["“][A-Z][^"“”\s]*+(?: [^"“”\s]++){3,40}+["”](?= \(| (?:when|while|after|and|but) |\n)'
)
_ENDS_NAME = re.compile(r'[^"\n]{0,80}\S" (?:because|as|is|was|has|could|can|does)')
_BEFORE_NAME = re.compile(r"""(?<![^\s])[A-Z][\w']*(?: [\w']+){0,3} "[^"\n]{0,40}\Z""")
# A sentence without its subject, or with only the name that ends that.
_PREDICATE = re.compile(r"(?:[A-Z][\w.-]* ){0,4}(?:(?:could|does|did|can) ?n[o']?t|is|was|has|are) ")
_SUBJECT = re.compile(r"""(?:^|(?<=[\n"“])|(?<=[.!?:] ))(?!I )[A-Z][\w-]*(?: (?!I |my )[\w'-]+){0,4} \Z""")
_FILE_SUFFIX = re.compile(r"\.[a-z]{2,4}$")
_DECLARED_LINE = re.compile(r"^(?:Error|ERROR|Fehler|Erreur) ?: [^\s?][^\n?]{10,200}$", re.MULTILINE)


def declared_lines(text: str, taken: Iterable[Range]) -> Iterator[Span]:
    """The lines such as `Error: the drawer is in use` that lie outside all those ranges."""
    if "rror" in text or "RROR" in text or "Fehler" in text or "Erreur" in text:
        taken = list(taken)
        for line in _DECLARED_LINE.finditer(text, 0, _MAX_SEARCHED_CHARS):
            if not any(start < line.end() and line.start() < end for start, end in taken):
                yield Span(line.start(), line.end(), Label.ERROR, 1.0, is_log=False, text=line[0])


def completed(span: Span, text: str | None) -> Span:
    """A message is a whole sentence, and neither begins nor ends inside quotes."""
    if not text:
        return span
    start, end = _start(span, text), _end(span, text)
    return span if (start, end) == (span.start, span.end) else replace(span, start=start, end=end, text=text[start:end])


def _start(span: Span, text: str) -> int:
    before = _BEFORE_NAME if _ENDS_NAME.match(span.text) else _SUBJECT if _is_predicate(span.text) else None
    lead = before and before.search(text, max(0, span.start - _NEAR_CHARS), span.start)
    return lead.start() if lead and not INTRODUCTION.search(lead[0]) else span.start


def _is_predicate(text: str) -> bool:
    """A longer one is enough to know its message by."""
    return text.count(" ") < _MAX_PREDICATE_WORDS and bool(_PREDICATE.match(text))


def _end(span: Span, text: str) -> int:
    if quoted := _QUOTED_MESSAGE.match(text, max(0, span.start - 1), span.end):
        return quoted.end()
    if _closes_quote(span.text, text[span.end : span.end + 1]):
        return span.end + 1
    last = span.text.rpartition(" ")[2]
    is_open = last in _OPEN_ENDS or (_FILE_SUFFIX.search(last) and _PREDICATE.match(text, span.end + 1))
    return rest.end() if is_open and (rest := _REST_OF_SENTENCE.match(text, span.end)) else span.end


def _closes_quote(text: str, mark: str) -> bool:
    """An apostrophe inside a word neither opens nor closes one."""
    return mark in ("'", '"') and text.count(f" {mark}") > len(re.findall(rf"\S{mark}(?!\w)", text))
