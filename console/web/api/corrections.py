"""An analyst's own spans for a part."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from ....schemas.spans import Label
from ....services.exports.formats import json_lines
from ....services.queries.tickets import stream_corrections
from ....services.tickets import corrections
from ..dependencies import CallerAccess, ExportAccess
from ..shapes import Name, RequestModel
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


@router.put("/corrections", response_model=list[Labelled])
def correct(correction: Correction, access: CallerAccess) -> Any:
    """Replaces a part's correction, and returns its spans in order, without white space at their edges."""
    name = (correction.source, correction.ticket_id, correction.part_id)
    spans = [corrections.CorrectedSpan(one.start, one.end, one.label) for one in correction.spans]
    return corrections.correct(access, name, correction.text_version, spans)


@router.delete("/corrections", status_code=204)
def drop_correction(name: Annotated[PartName, Query()], access: CallerAccess) -> None:
    """Forgets a part's correction."""
    corrections.drop(access, (name.source, name.ticket_id, name.part_id))


@router.get("/corrections", response_class=Download, status_code=200)
def export_corrections(access: ExportAccess) -> Download:
    """Streams the corrected parts as the JSON Lines that `ticketseg train` reads."""
    parts = stream_corrections(access)
    return Download("corrections", "jsonl", parts, json_lines(parts))
