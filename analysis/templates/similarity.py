"""Whether a line is another instance of a template.

Plain Drain counts equal tokens. That needs a threshold for each system, since `Invalid user alice` and
`Invalid user bob` are as alike as `Link is up` and `Link is down`. Here a difference costs by what kind of word it is.
"""

import math
import re
from functools import lru_cache

from .wildcards import WILDCARD

MIN_SIMILARITY = 0.7

# What a difference costs, counted in equal words. To reach the threshold, these need 1, 3 and 10 equal words.
_NAME_COST = 0.4
_IDENTIFIER_COST = 1.0
_WORD_COST = 4.0

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_EVENT_WORD = re.compile(
    r"[a-z]{2,}(?:ed|ing)|start|stop|begin|end|open|close|up|down|on|off|in|out|to|from|not?|ok|success\w*|fail\w*"
    r"|error|get|put|post|delete|read|write|add|remove|enable|disable|sent|lost|found|done"
)
# What follows one of these is most likely the name of a thing.
_INTRODUCER = re.compile(
    r"account|app|application|at|bucket|by|channel|class|client|cluster|container|customer|database|device|directory"
    r"|domain|file|folder|for|from|group|host|id|index|instance|interface|job|key|module|named?|node|package|plugin"
    r"|pod|process|project|queue|role|server|service|table|task|tenant|thread|topic|unit|user|username|volume|worker"
)
_PLAIN_WORD = re.compile(r"(?!.*<\*>)\W*(?:[A-Za-z][a-z]*|[A-Z]+)\W*")


def similarity(template: tuple[str, ...], tokens: tuple[str, ...]) -> float:
    """From 0 to 1, for a template and a line of one length. Values say nothing of the event and do not count."""
    agreeing = cost = 0.0
    before = ""
    for ours, theirs in zip(template, tokens, strict=True):
        if letters(ours) == letters(theirs):
            agreeing += bool(letters(ours))
        else:
            cost += _difference_cost(before, ours, theirs)
            if cost > len(tokens):
                return 0
        before = theirs
    return agreeing / (agreeing + cost) if cost else 1


def generalise(template: tuple[str, ...], tokens: tuple[str, ...]) -> tuple[str, ...]:
    """The template, widened to cover the line."""
    if template == tokens:
        return template
    return tuple(
        ours if ours == theirs else _common(ours, theirs) for ours, theirs in zip(template, tokens, strict=True)
    )


@lru_cache(maxsize=65_536)
def letters(token: str) -> str:
    """The token without values and punctuation, in which `uid=` and `(uid=<*>)` agree."""
    return _NOT_LETTERS.sub("", token)


def _difference_cost(before: str, ours: str, theirs: str) -> float:
    introduced = _INTRODUCER.fullmatch(letters(before).lower())
    if ours == WILDCARD and introduced and _PLAIN_WORD.fullmatch(theirs):
        return _NAME_COST
    if _marks_event(ours) or _marks_event(theirs):
        return math.inf
    if introduced or before.endswith((":", "=")):
        return _NAME_COST
    if _PLAIN_WORD.fullmatch(ours) and _PLAIN_WORD.fullmatch(theirs):
        return math.inf if before == "to" else _WORD_COST  # `failed to spawn`, `failed to destroy`
    return _IDENTIFIER_COST


def _marks_event(token: str) -> bool:
    """Whether it is a key, a verb or a state, which make another event however alike the rest is."""
    if not letters(token):
        return False
    if "=" in token or token.endswith(":"):
        return True
    return bool(_PLAIN_WORD.fullmatch(token) and _EVENT_WORD.fullmatch(letters(token).lower()))


def _common(ours: str, theirs: str) -> str:
    if letters(ours) and letters(ours) == letters(theirs):
        return ours if WILDCARD in ours else theirs if WILDCARD in theirs else min(ours, theirs)
    return WILDCARD
