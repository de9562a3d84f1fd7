"""Helpdesks repeat a text in other markups: as plain text after HTML, or as wiki markup after ADF."""

import re
from datetime import datetime

from ....schemas.updates import PartText
from ....storage.tickets.records import AFTER_ALL_TIMES, Part, microseconds
from . import edits

_BLACKED_OUT = "\u2587"  # what Zendesk writes over each redacted character
_NOT_WORDS = re.compile(r"https?://\S+|[\W_]")  # a plain rendition may lack the targets of links
# Entries of a part's `field_times`
_STATED = "stated"  # while `text` there is the time of a repeat: that of the last real statement
_REDACTED = "redacted"  # while its text is a redacted one


def is_redacted(text: PartText) -> bool:
    return _BLACKED_OUT in text.text


def was_redacted_by(part: Part, time: datetime) -> bool:
    """Whether its text is a redacted one, and is known to have been the present one at that time or later."""
    return _REDACTED in part.field_times and part.field_times["text"] >= microseconds(time)


def replaces(part: Part, text: PartText, wording_digest: int, time: datetime, *, repeated: bool) -> bool:
    """Whether the text takes the stored one's place. Of the same words, a repeat never does and a statement may,
    even one that is older than the repeat. The part's times are moved on."""
    times = part.field_times
    stated = times.get(_STATED, times.get("text", -AFTER_ALL_TIMES))
    if part.wording_digest is None and part.stored_text is not None and _says_the_same(text, part.stored_text):
        part.wording_digest, part.dirty = wording_digest, True
    same_words = part.text_digest is not None and part.wording_digest == wording_digest

    if not edits.wins(part, "text", time):
        if repeated or not same_words or microseconds(time) < stated:
            return False
        times[_STATED], part.dirty = microseconds(time), True
        return True
    times.pop(_STATED, None)
    times.pop(_REDACTED, None)
    if is_redacted(text):
        times[_REDACTED] = microseconds(time)
    if repeated:
        times[_STATED] = stated if same_words else -AFTER_ALL_TIMES
    return not (repeated and same_words)


def _says_the_same(text: PartText, stored: str) -> bool:
    same_blanks = text.text.count(_BLACKED_OUT) == stored.count(_BLACKED_OUT)
    return same_blanks and _NOT_WORDS.sub("", text.text) == _NOT_WORDS.sub("", stored)
