"""What a valid correction is, and the spans that it gives its part."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from ....intake.logs.detection import is_log
from ....schemas.errors import BadInputError
from ....schemas.routed import event_id
from ....schemas.spans import Mark, Span, StoredSpan, trimmed
from ....schemas.updates import PartText
from .routing import in_part

_NO_CORRECTION = "none"


def checked(marks: Iterable[Mark], text: str) -> list[Mark]:
    """In order, and without white space at their edges."""
    ordered = sorted(_trimmed(mark, text) for mark in marks)
    for before, after in pairwise(ordered):
        if before.end > after.start:
            raise BadInputError(f"the spans at {before.start} and {after.start} overlap")
    return ordered


def _trimmed(mark: Mark, text: str) -> Mark:
    marked = text[mark.start : max(mark.start, mark.end)]
    if mark.start < 0 or mark.end > len(text) or not marked.strip():
        raise BadInputError(f"the span {mark.start}-{mark.end} is blank or outside the {len(text)} code points")
    return Mark(*trimmed(text, mark.start, mark.end), mark.label)


def version(marks: Sequence[Mark] | None) -> str:
    """Tells a part's correction from any other, and from its having none."""
    return _NO_CORRECTION if marks is None else event_id(*(value for mark in marks for value in mark))[:16]


def spans_of(marks: Sequence[Mark], part: PartText) -> list[StoredSpan]:
    spans = (Span(start, end, label, 1.0, is_log(text := part.text[start:end]), text) for start, end, label in marks)
    return [in_part(span, part.quotes, corrected=True) for span in spans]
