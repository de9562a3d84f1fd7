"""Stored spans, their export, and the spans of a text on demand."""

from datetime import datetime
from operator import itemgetter
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BeforeValidator, Field, TypeAdapter

from ....intake.values.characters import storable
from ....schemas.events import BodyFormat, Time
from ....schemas.spans import Label
from ....services.exports.formats import ExportFormat, segments_file
from ....storage.tickets import browsing, queries
from ..shapes import ApiModel, Key, Page, Paging, RequestModel
from ..state import MAX_TEXT_CHARS, State
from .downloads import Download
from .filters import SegmentQuery

router = APIRouter(tags=["Spans"])

_PLACE = TypeAdapter(tuple[Time, Key, Annotated[int, Field(ge=0, lt=2**31)]])


class Span(ApiModel):
    """Offsets count Unicode code points, end excluded."""

    start: int
    end: int
    label: Label
    confidence: float
    is_log: bool
    quoted: bool = False
    """It only repeats an earlier message."""
    text: str


class StoredSpan(Span):
    source: str
    ticket_id: str
    ticket_key: str | None
    part_id: str
    internal: bool
    created_at: datetime
    model_version: str | None


class SegmentPageQuery(SegmentQuery, Paging):
    pass


class ExportQuery(SegmentQuery):
    format: ExportFormat = "jsonl"


def _mended(text: object) -> object:
    """Half an emoji at the edge of a paste is no reason to refuse it."""
    return storable(text) if isinstance(text, str) else text


class TextRequest(RequestModel):
    text: Annotated[str, Field(max_length=MAX_TEXT_CHARS), BeforeValidator(_mended)]
    body_format: BodyFormat = "text"


class Segmented(ApiModel):
    text: str
    """Without markup, and with secrets masked. The offsets count in this."""
    spans: list[Span]
    model_version: str


@router.get("/segments", response_model=Page[StoredSpan])
def list_segments(query: Annotated[SegmentPageQuery, Query()], state: State) -> Any:
    """Stored spans, those of the newest part first."""
    with state.database.read() as tx:
        rows = browsing.segments(tx, query.segments(), query.limit + 1, query.after(_PLACE))
    return query.page(rows, itemgetter("created_at", "part_ref", "start"))


@router.get("/segments/export", response_class=Download, status_code=200)
def export_segments(query: Annotated[ExportQuery, Query()], state: State) -> Download:
    """Streams all matching spans as a file, in the order in which they were stored."""
    wanted, kind = query.segments(), query.format
    return Download(state.for_long_work, "segments", kind, lambda tx: segments_file(kind, queries.segments(tx, wanted)))


@router.post("/segment", response_model=Segmented)
def segment_text(pasted: TextRequest, state: State) -> Any:
    """The spans of a text, which is not stored. The first call loads the model."""
    text = state.prepared(pasted.text, pasted.body_format)
    [spans] = state.model.segment([text.text], [text.code_blocks])
    return {"text": text.text, "spans": spans, "model_version": state.model.version}
