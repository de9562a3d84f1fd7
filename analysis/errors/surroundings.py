"""What the text around a span says of it: whether a program wrote it, and whether its edges can be trusted."""

import re
from typing import NamedTuple

from ...schemas.spans import Span

_NEAR_CHARS = 60
_QUOTES = frozenset("\"'`“”„‘’«»")
_CUE = (
    r"\b(?:errors?|messages?|says?|said|saying|tell(?:s|ing)|told|stat(?:es|ing)|warning|alert|pop-?up"
    r"|(?:comes|pops) up|\w*meldung|fehler|erreur|mensaje)\b[^.\n]{0,25}\W*$"
)
_STRONG_INTRODUCTION = re.compile(_CUE, re.IGNORECASE)
INTRODUCTION = re.compile(
    rf"{_CUE}|\b(?:show(?:s|ing)|displays|reads|gets?|getting|got|receives?|see|seeing|(?:fails|failed|stops) with)"
    r"(?: (?:this|an?|me))?\W*$",
    re.IGNORECASE,
)
# Inside a sentence, such a capital is the message's own.
_OPENING = re.compile(r"(?:The|This|Your|You|We|Cannot|Could|Unable|Failed|No|Invalid) [a-z]")
_FIRST_PERSON = re.compile(r"(?i)(?<![^\s(])(?:i|i'm|i've|my|me|hi|hello|thanks|anyone)(?=[\s,!?]|$)")
_COMPLAINT = re.compile(
    r"(?i)\b(?:how to|should(?! (?:be|not|have))|issues? with|sometimes|intermittent\w*|randomly)\b|\?$"
    r"|(?:not|n't|stopped) work(?:s|ing)?\b"
)
_PLAIN_LINE = re.compile(r"[a-z][a-z\d .']{0,60}[, ]*")
_LIST_LINES = 5
_LIST_CHARS = 200


class Surroundings(NamedTuple):
    introduced: bool
    """It stands in quotes, or after words such as `it says`."""
    reported: bool
    """So, and by more than a word such as `get`, which introduces other things too."""
    set_off: bool
    """It is introduced, or has its lines to itself among other text. A subject is alone too, but mostly describes."""
    narrated: bool
    """It has a person's words in it."""
    firm: bool
    """Something besides the model says where it begins and ends."""


def surroundings_of(span: Span, message: str, text: str | None) -> Surroundings:
    """Without the `text` that it is in, a span is taken to be introduced."""
    before = text[max(0, span.start - _NEAR_CHARS) : span.start] if text else ""
    after = text[span.end : span.end + _NEAR_CHARS] if text else ""
    lead, rest = before.rpartition("\n")[2].rstrip(), after.partition("\n")[0]
    is_quoted = {lead[-1:] or span.text[:1], rest.lstrip(" .!")[:1] or span.text[-1:]} <= _QUOTES
    has_own_lines = (not lead or lead.endswith(":")) and not _has_words(rest)
    introduced = text is None or is_quoted or bool(INTRODUCTION.search(before))
    introduced = introduced or bool(lead[-1:].islower() and _OPENING.match(span.text))
    line = "" if is_quoted or span.is_log or span.text.count("\n") > 2 else message.partition("\n")[0]
    reported = text is None or is_quoted or bool(introduced and _STRONG_INTRODUCTION.search(before))
    # In `it says my card has expired`, the message had `your`.
    line = line.removeprefix("my ") if reported else line
    narrated = bool(_FIRST_PERSON.search(line) or (_COMPLAINT.search(line) and not (introduced and line[0].isupper())))
    narrated = narrated or (message.islower() and _is_in_list(span, text or span.text))
    return Surroundings(
        introduced=introduced,
        reported=reported,
        set_off=introduced or (has_own_lines and _has_words(before + after)),
        narrated=narrated,
        firm=not narrated
        and (is_quoted or has_own_lines or span.is_log or span.text.count("\n") > 1 or "\n" in message),
    )


def _is_in_list(span: Span, text: str) -> bool:
    """Line after line of a few plain words are a person's notes, or the keywords of spam."""
    near = text[max(0, span.start - _LIST_CHARS) : span.end + _LIST_CHARS]
    lines = [line for line in near.split("\n") if line.strip()]
    plain = sum(bool(_PLAIN_LINE.fullmatch(line)) for line in lines)
    return plain >= _LIST_LINES and 4 * plain >= 3 * len(lines)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
