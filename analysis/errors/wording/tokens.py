"""The pieces of a message."""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af"
"""The scripts that put no space between words."""

_NEGATED = re.compile(r"(can)not|(can)['´]?t|(\w+)n['´]t|(could|does|did|is|do)nt")


class Kind:
    """The character that marks such a term in a wording. No enumeration, whose members take long to look up."""

    WORD: Final = "'"
    CONSTANT: Final = "="
    """Tells faults apart, like `KILL_WAIT`, `404` or a function's name."""
    CODE: Final = "#"
    """Names a fault by itself, in any language, like `ORA-00001`."""
    EXCEPTION: Final = "!"
    NAME: Final = "~"
    """May be either a constant or a value. Only other tickets can tell."""
    VALUE: Final = "*"
    """Never tells faults apart, like a path, a time or an id."""
    LITERAL: Final = "^"
    """Ends a wording that is taken as it stands, and joined with no other."""
    CLAUSE_END: Final = ":"
    SENTENCE_END: Final = "."


ENDS = (Kind.CLAUSE_END, Kind.SENTENCE_END)


class Token(NamedTuple):
    kind: str
    start: int
    end: int
    text: str
    """Without case and quotes."""
    placeholder: str = "name"


def plain_words(word: str) -> list[str]:
    """The word without case, and a contraction such as `can't` as the two words that it stands for."""
    word = word.casefold()
    if word[-1] == "t" and (negated := _NEGATED.fullmatch(word)):
        return [negated[negated.lastindex or 0], "not"]
    return [word.partition("'")[0]]


def last_word(tokens: Sequence[Token]) -> str:
    """The noun before, as `module` in `module named` and in `module not found:`."""
    words = [token.text for token in tokens[-4:] if token.kind != Kind.CLAUSE_END]
    if words[-2:] in (["not", "found"], ["not", "loaded"]):
        words = words[:-2]
    elif words[-1:] in (["named"], ["name"]):
        words = words[: -2 if words[-2:-1] == ["with"] else -1]
    return words[-1] if words else ""
