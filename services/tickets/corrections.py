"""An analyst's own spans for a part."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, RowMapping

from ...schemas.errors import BadInputError, NotFoundError, OutdatedError
from ...schemas.spans import Label
from ...storage.tickets import corrections
from ..queries.access import Access
from ..queries.tickets import get_ticket

PartName = tuple[str, str, str]
"""Source, ticket id and part id."""


class CorrectedSpan(NamedTuple):
    start: int
    end: int
    label: Label


def correct(access: Access, name: PartName, text_version: str, spans: Sequence[CorrectedSpan]) -> list[CorrectedSpan]:
    """Replaces a part's correction, and returns its spans in order, without white space at their edges."""
    _require_visible(access, name)
    with access.database.write() as tx:
        part = _locked(tx, name)
        if str(part["text_digest"]) != text_version:
            raise OutdatedError("the text has changed since it was read: load the ticket again")
        trimmed = sorted(_trimmed(span, part["text"]) for span in spans)
        for before, after in pairwise(trimmed):
            if before.end > after.start:
                raise BadInputError(f"the spans at {before.start} and {after.start} overlap")
        corrections.save(tx, part["id"], [span._asdict() for span in trimmed])
    return trimmed


def drop(access: Access, name: PartName) -> None:
    _require_visible(access, name)
    with access.database.write() as tx:
        corrections.drop(tx, _locked(tx, name)["id"])


def _require_visible(access: Access, name: PartName) -> None:
    if all(part["part_id"] != name[2] for part in get_ticket(access, *name[:2])["parts"]):
        raise NotFoundError("there is no such part")


def _locked(tx: Connection, name: PartName) -> RowMapping:
    if (part := corrections.lock_part(tx, *name)) is None:
        raise NotFoundError("there is no such part")
    return part


def _trimmed(span: CorrectedSpan, text: str) -> CorrectedSpan:
    marked = text[span.start : max(span.start, span.end)]
    if span.end > len(text) or not marked.strip():
        raise BadInputError(f"the span {span.start}-{span.end} is blank or outside the {len(text)} code points")
    start = span.end - len(marked.lstrip())
    return CorrectedSpan(start, start + len(marked.strip()), span.label)
