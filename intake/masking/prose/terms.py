"""Cuts a short stretch of prose into words, values and punctuation."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

# What people type into a password field: ASCII, and Latin, Greek and Cyrillic letters.
_TYPED = "!-~¡-ª¬-º¼-ɏ\u0300-ԯḀ-ỿ€’"
_TERM = re.compile(
    rf"""(?P<plain>[A-Za-z]++(?=\ ))
    | (?P<line>\n\s*+)
    | (?P<sign>(?:[-=]{{1,2}}>|[:=]++(?!\))|[：＝→⇒–—]|\.{{4,}}+|-++(?=\s)|(?<=[^\x00-\u052f])-))
    | (?P<comma>[,，、،（）]|\((?![^\s()]{{1,40}}+\)\w)|\)(?![!-~]))
    | (?P<stop>[.!?;]++(?![!-~])|[。！？；।؟])
    | (?:(?P<mark>["'`]|\*\*(?!\*))(?<![A-Za-z\d].)(?P<straight>[^\s*][^\n]{{0,79}}?)(?P=mark)(?![A-Za-z\d])
        | [“„‘‚«»「『【]\s?(?P<curly>[^\n“”‘’«»「」『』】]{{1,80}}?)\s?[”“’‘»«」』】])
    | (?P<digits>(?:\d{{3,6}}(?:\ \d{{3,6}}){{1,7}}|\d(?:\ \d){{3,7}})(?![A-Za-z\d]|[-./:,]\d))
    | (?P<word>(?:is|was|ist|est|es|to)(?=:)|[{_TYPED}]++)
    | (?P<script>[\u0530-\u060b\u0620-\u0963\u0970-\u1dff\u3005\u3040-\ud7af\uff66-\uff9f]++)
    """,
    re.VERBOSE,
)
_BRACKETED = re.compile(r"[<\[]((?=.*\d)[^<>\[\]]{6,}+)[>\]]")
# Turkish and Hungarian join a case ending to the value.
_SUFFIX = re.compile(r"(?<=[\d!])(?:['’][a-zıüş]{1,4}|-(?:r[ae]|r[óő]l|[aeoö]?t|[vkt][ae]l))(?=[.,]?\Z)")


class TermType(IntEnum):
    WORD = auto()
    QUOTED = auto()
    SCRIPT = auto()
    """Letters of a script in which people do not write passwords."""
    SIGN = auto()
    COMMA = auto()
    STOP = auto()
    LINE = auto()


class Term(NamedTuple):
    start: int
    end: int
    text: str
    type: TermType


# A group of `_TERM` is named after its type, but for these.
_OTHER_GROUPS = {"plain": TermType.WORD, "digits": TermType.WORD, "straight": TermType.QUOTED, "curly": TermType.QUOTED}
_TYPES = {kind.name.lower(): kind for kind in TermType} | _OTHER_GROUPS


def terms_in(text: str, start: int, end: int, *, overrun_chars: int) -> Iterator[Term]:
    """The terms that begin in this stretch. The last may reach beyond it."""
    for match in _TERM.finditer(text, start, end + overrun_chars):
        if match.start() >= end:
            return
        group = match.lastgroup or ""
        if group != "word":
            yield Term(*match.span(group), match[group], _TYPES[group])
            continue
        word = without_punctuation(_SUFFIX.sub("", match[0]))
        if inner := _BRACKETED.fullmatch(word):
            yield Term(match.start() + 1, match.start() + len(word) - 1, inner[1], TermType.WORD)
        elif bare := word.lstrip("\"'"):
            yield Term(match.start() + len(word) - len(bare), match.start() + len(word), bare, TermType.WORD)
        if rest := re.sub(r"[\w\"'’-]", "", match[0][len(word) :]):
            kind = TermType.SIGN if ":" in rest else TermType.STOP if "." in rest or ";" in rest else TermType.COMMA
            yield Term(match.start() + len(word), match.end(), rest, kind)


def without_punctuation(word: str) -> str:
    """A final `!` stays, since many passwords end with one."""
    if word[-1:].isalnum():
        return word
    closers = "".join(closer for opener, closer in ("()", "[]", "{}", "<>") if opener not in word)
    return word.rstrip(".,;:\"'’" + closers)
