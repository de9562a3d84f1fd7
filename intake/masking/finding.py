"""A stretch to mask, and what tells a secret from a stand-in for one."""

import re
from typing import Any, NamedTuple, TypeVar

MASK = "*"

_PLACEHOLDER = re.compile(
    r"""
      [\W_]*+\Z | [x*#.•▇█…_-]++\Z   # already hidden
    | (?!\*++[ ']\w).*(?:\*\*\*|xxxx|\.\.\.|…)   # or partly, unless a mask ended at a space or a quote
    | <[^<>]*+>?\Z | \[[a-z _-]*+\]?\Z | \{[\w .-]*+(?:\}?\Z|[(\[]) | [$#%]?\{\{ | [$#%]\{ | \$\( | <[%?]
    | (?-i:\$(?:[A-Z_][A-Z\d_]*+|[a-z_][A-Za-z_]*+|\d))(?:\Z|\[|->|:|\.[a-z]) | %\w++%\Z | &[a-z_]++\Z | %[sdv@]\Z | %\(
    | (?:(?:your|my|some|the)[ _-]|your)(?=[a-z _-]*?(?:pass|pw|secret|token|key|value|name|cred))[a-z _-]*+\Z
    | [a-z _-]*[ _-]here\Z
    | (?:\w++=)?(?:redacted|hidden|masked|removed|omitted|filtered|null|none|nil|undefined|true|false)\Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN_CHARACTERS = re.compile(r"[\w+/=.~%|:!$#@^&*-]{8,}", re.ASCII)
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_JUDGED_CHARS = 200


class Finding(NamedTuple):
    start: int
    end: int
    kind: str


_Stretch = TypeVar("_Stretch", bound=Any)


def merged(stretches: list[_Stretch]) -> list[_Stretch]:
    """Of findings or mentions in order of their start, those that overlap become one, of the first one's kind."""
    apart: list[_Stretch] = []
    for stretch in stretches:
        if not apart or stretch.start >= apart[-1].end:
            apart.append(stretch)
        elif stretch.end > apart[-1].end:
            apart[-1] = apart[-1]._replace(end=stretch.end)
    return apart


def is_placeholder(value: str) -> bool:
    """Such as `********`, `<password>`, `${DB_PASSWORD}` and `your-token-here`."""
    return _PLACEHOLDER.match(value[:_JUDGED_CHARS]) is not None


def looks_generated(value: str) -> bool:
    """Whether it is no word or name in code: it mixes letters and digits, or is long and not made of words."""
    value = value[:_JUDGED_CHARS]
    if not _TOKEN_CHARACTERS.fullmatch(value):
        return False
    if _DIGIT.search(value):
        return len(value) >= 20 or any(map(str.isalpha, value))
    return len(value) >= 16 and sum(map(len, _WORD.findall(value))) < 0.7 * len(value)
