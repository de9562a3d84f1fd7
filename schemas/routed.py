"""The routed event: the present state of one part, as it leaves for log analysis and retrieval."""

import hashlib
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json, to_json

from .spans import Label, Range, Span

SCHEMA_VERSION = 1
MAX_SUBJECT_CHARS = 1000


class Stream(StrEnum):
    """Where an event leaves to. The settings name a topic for each."""

    LOGS = "logs"
    RETRIEVAL = "retrieval"
    ALERTS = "alerts"
    SUGGESTIONS = "suggestions"


class Cause(StrEnum):
    """New text that came `live` or as `history`, a `resegment`, a change of `fields` alone, or a `deletion`."""

    LIVE = "live"
    HISTORY = "history"
    RESEGMENT = "resegment"
    FIELDS = "fields"
    DELETION = "deletion"


class RoutedSpan(BaseModel):
    """A stretch of the part's text that is not prose."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    start: int
    """In Unicode code points."""
    end: int
    """Excluded."""
    label: Label
    confidence: float
    is_log: bool
    """The span holds log lines, whatever its label."""
    text: str
    quoted: bool = False
    """The span only repeats an earlier message. Left out when false."""


class RoutedEvent(BaseModel):
    """The present state of one part. Of the events for a part, keep the one with the highest revision."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    event_id: str
    """The same in every delivery of this event."""
    schema_version: Literal[1]
    source: str
    ticket_id: str
    part_id: str
    revision: int
    """Raised by an edit, a deletion, a re-segmentation and a change of any other field below."""
    cause: Cause
    created_at: datetime
    updated_at: datetime
    ticket_key: str | None
    subject: str | None
    """The first 1,000 characters of the ticket's subject."""
    status: Literal["open", "resolved"] | None
    """Null until an event has stated it."""
    internal: bool
    author_role: str | None
    model_version: str | None
    """Null when the part is deleted, or its text could not be segmented."""
    deleted: bool
    truncated: bool
    """The text, or spans too, were left out to fit the broker. The database has the whole."""
    text: str | None = None
    """The part's whole text, for retrieval only."""
    spans: list[RoutedSpan]
    """All spans for retrieval; the error spans and log spans for log analysis."""


def ticket_name(source: str, ticket_id: str) -> str:
    """A ticket's key in Kafka and its name in the logs."""
    return f"{source}:{ticket_id}"


def event_id(*identity: str | int) -> str:
    return hashlib.blake2b(to_json(identity), digest_size=16).hexdigest()


def span_json(span: Span, quotes: tuple[Range, ...] = ()) -> dict[str, Any]:
    """A span in the shape of `RoutedSpan`. It is quoted when most of it lies in `quotes`."""
    fields: dict[str, Any] = {
        "start": span.start,
        "end": span.end,
        "label": span.label.value,
        "confidence": span.confidence,
        "is_log": span.is_log,
        "text": span.text,
    }
    quoted_chars = sum(max(0, min(end, span.end) - max(start, span.start)) for start, end in quotes)
    if 2 * quoted_chars > span.end - span.start:
        fields["quoted"] = True
    return fields


def fit(payload: bytes, max_bytes: int) -> bytes:
    """The event within `max_bytes`: without its text and, if need be, with only the spans that have room.

    Likewise, a suggestions event keeps the suggestions that have room.
    """
    if len(payload) <= max_bytes:
        return payload
    event: dict[str, Any] = from_json(payload)
    kept: list[Any] = []
    if "spans" in event:
        items = event["spans"]
        event |= {"truncated": True, "text": None, "spans": kept}
    elif "suggestions" in event:
        items = event["suggestions"]
        event |= {"truncated": True, "suggestions": kept}
    else:
        return payload
    room = max_bytes - len(to_json(event))
    for item in items:
        size = len(to_json(item)) + len(",")
        if size <= room:
            kept.append(item)
            room -= size
    return to_json(event)
