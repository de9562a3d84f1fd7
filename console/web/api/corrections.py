"""An analyst's own spans for a part."""

from itertools import pairwise
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field
from sqlalchemy import Connection, RowMapping

from ....schemas.spans import Label
from ....services.exports.formats import json_lines
from ....storage.tickets import corrections
from ..shapes import Name, RequestModel
from ..state import State
from .downloads import Download

router = APIRouter(tags=["Corrections"])


class Labelled(RequestModel):
    """Offsets count Unicode code points, end excluded."""

    start: Annotated[int, Field(ge=0, strict=True)]
    end: Annotated[int, Field(strict=True)]
    label: Label


class PartName(RequestModel):
    source: Name
    ticket_id: Name
    part_id: Name


class Correction(PartName):
    text_version: str
    """As the ticket's part gave it, so that offsets are never applied to a text that has changed since."""
    spans: list[Labelled]
    """All the spans of the part. An empty list says that it is all prose."""


@router.put("/corrections")
def correct(correction: Correction, state: State) -> list[Labelled]:
    """Replaces a part's correction, and returns its spans in order, without white space at their edges."""
    with state.database.write() as tx:
        part = _locked(tx, correction)
        if str(part["text_digest"]) != correction.text_version:
            raise HTTPException(409, "the text has changed since it was read: load the ticket again")
        spans = sorted((_trimmed(span, part["text"]) for span in correction.spans), key=lambda span: span.start)
        for before, after in pairwise(spans):
            if before.end > after.start:
                raise HTTPException(422, f"the spans at {before.start} and {after.start} overlap")
        corrections.save(tx, part["id"], [span.model_dump(mode="json") for span in spans])
    return spans


@router.delete("/corrections", status_code=204)
def drop_correction(name: Annotated[PartName, Query()], state: State) -> None:
    """Forgets a part's correction."""
    with state.database.write() as tx:
        corrections.drop(tx, _locked(tx, name)["id"])


@router.get("/corrections", response_class=Download, status_code=200)
def export_corrections(state: State) -> Download:
    """Streams the corrected parts as the JSON Lines that `ticketseg train` reads."""
    return Download(state.for_long_work, "corrections", "jsonl", lambda tx: json_lines(corrections.examples(tx)))


def _locked(tx: Connection, name: PartName) -> RowMapping:
    if (part := corrections.lock_part(tx, name.source, name.ticket_id, name.part_id)) is None:
        raise HTTPException(404, "there is no such part")
    return part


def _trimmed(span: Labelled, text: str) -> Labelled:
    marked = text[span.start : max(span.start, span.end)]
    if span.end > len(text) or not marked.strip():
        raise HTTPException(422, f"the span {span.start}-{span.end} is blank or outside the {len(text)} code points")
    start = span.end - len(marked.lstrip())
    return Labelled(start=start, end=start + len(marked.strip()), label=span.label)
