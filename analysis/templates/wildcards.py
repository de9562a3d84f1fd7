"""Turns a log message into tokens, with a wildcard for whatever its shape shows to be a value."""

import re
from functools import lru_cache
from string import ascii_letters

from ...intake.logs.grammar import MONTH, WEEKDAY, ZONE

WILDCARD = "<*>"
MAX_TOKENS = 120

_PIECE = r"""[^\s=,:;()\[\]{}<>"'|]"""
_DOT_LEADER = re.compile(r"\.\.\.(?<=\w\.\.\.)\.*(?=\w)")
_UNIT = r"(?:[KMGT]i?B|[kK]b|B|bytes?|[mnu]?s|secs?|seconds?|milliseconds?|minutes?)"
# Only a whole piece between delimiters is a value, and none that names a key or a call.
_VALUE_PIECE = (
    rf"(?<!{_PIECE})(?:"
    rf"-?\d[\d.]*+ {_UNIT}(?!{_PIECE})"
    rf"|(?=[A-Za-z_][\w.]*+(?:=|\(\)))(?P<name>{_PIECE}++)"
    rf"|(?={_PIECE}*?\d|[~.]{{0,2}}/\w|[\w.-]++/(?:[\w.-]++/|[\w-]++\.\w)|[\w.+-]++@\w){_PIECE}++"
    rf"|[a-z][\w-]*+(?:\.[\w-]++)++(?=:\d)|[a-z][a-z-]*+(?:\.[a-z-]++){{2,}}+(?!{_PIECE})"
    rf"|(?:[\w-]++\.)+(?:com|net|org|edu|gov|io|local|internal|lan)(?!{_PIECE})"
    rf"|(?:[a-f]{{8,}}+|[A-F]{{8,}}+|(?i:true|false|null))(?!{_PIECE})"
    rf"|(?<==){_PIECE}++(?!=))"
)
_VALUES = [
    rf"\b(?:{WEEKDAY},? +)?(?:{MONTH} +\d\d?\b|\d\d? {MONTH}\b)[\d :,]*\d(?: {ZONE})?(?: \d{{4}})?",
    r"""\b[a-z]{2,12}://[^\s"'<>),]*""",
    r"""(?:\b[A-Za-z]:|\\)\\[^\s"'<>),]*""",
    r"""(?<![^\s"'(\[=])/[^\s"'?]*+\?[^\s"']*""",  # a request's path and query
    r"""(?<==)(?:"[^"]*"|'[^']*'|\[[^\[\]=]*\])""",
    r"\b[0-9a-fA-F]{1,4}(?:::?[0-9a-fA-F]{1,4}){3,}\b",  # MAC and IPv6 addresses
    _VALUE_PIECE,
]
# Most places are inside a word, at a space or at a plain word, where no value starts.
_NO_VALUE = r"\B\w|\s|(?<= )(?![a-f]{8}|true |false |null )[a-z]++ "
_VALUE = re.compile(f"(?!{_NO_VALUE})(?:{'|'.join(_VALUES)})")
_EMPTY_VALUES = frozenset(["()", "[]", "{}", '""', "''"])
_SAME_VALUE = re.compile(r"<\*>(?:[:,|]?<\*>)+")


@lru_cache(maxsize=1024)
def tokenise(message: str) -> tuple[str, ...]:
    """The message's tokens. A run of values is one token, so that lists of any length have one template."""
    message = _DOT_LEADER.sub("... ", message)
    masked = _SAME_VALUE.sub(WILDCARD, _VALUE.sub(lambda value: value["name"] or WILDCARD, message))
    tokens: list[str] = []
    for token in masked.split():
        if tokens and token[0] not in ascii_letters and _is_value(token) and _is_value(tokens[-1]):
            tokens[-1] = _joined(tokens[-1], token)
        else:
            tokens.append(token)
    return tuple(tokens) if len(tokens) <= MAX_TOKENS else (*tokens[: MAX_TOKENS - 1], WILDCARD)


def _is_value(token: str) -> bool:
    return (WILDCARD in token or token in _EMPTY_VALUES) and not any(map(str.isalpha, token))


def _joined(first: str, last: str) -> str:
    """One wildcard for two, with the punctuation that stands around both."""
    opening, closing = first.partition(WILDCARD)[0], last.rpartition(WILDCARD)[2]
    stays_open = first.endswith((WILDCARD, f"{WILDCARD},"))
    return (opening if stays_open else "") + WILDCARD + (closing if last.startswith(WILDCARD) else "")
