"""The query parameters that narrow a list. They are the flags of `ticketseg segments`."""

from datetime import datetime
from typing import Annotated, Any, Literal

import typer
from pydantic import BeforeValidator, Field

from ....schemas.spans import Label
from ....storage.tickets.filters import SegmentFilter, TicketFilter
from ...cli.results.segments import TIME_FORMS, parse_attributes, parse_time
from ..shapes import Paging, RequestModel


def _time(value: str) -> datetime:
    try:
        return parse_time(value)
    except typer.BadParameter as wrong:
        raise ValueError(wrong.message) from None


TimeOrAge = Annotated[datetime, BeforeValidator(_time, json_schema_input_type=str), Field(description=TIME_FORMS)]
Confidence = Annotated[float, Field(ge=0, le=1)]


class TicketQuery(RequestModel):
    source: list[str] = Field(default_factory=list[str])
    ticket: list[str] = Field(default_factory=list[str])
    """An id or key."""
    status: Literal["open", "resolved"] | None = None
    tag: list[str] = Field(default_factory=list[str])
    attribute: list[Annotated[str, Field(pattern="=")]] = Field(default_factory=list[str])
    """NAME=VALUE"""
    since: TimeOrAge | None = None
    until: TimeOrAge | None = None

    def tickets(self) -> TicketFilter:
        return TicketFilter(**self.of_tickets())

    def of_tickets(self) -> dict[str, Any]:
        return {
            "sources": self.source,
            "tickets": self.ticket,
            "status": self.status,
            "tags": self.tag,
            "attributes": parse_attributes(self.attribute),
            "since": self.since,
            "until": self.until,
        }


class TicketPageQuery(TicketQuery, Paging):
    pass


class SegmentQuery(TicketQuery):
    label: list[Label] = Field(default_factory=list[Label])
    min_confidence: Confidence | None = None
    max_confidence: Confidence | None = None
    is_log: bool | None = None
    internal: bool | None = None
    search: Annotated[str, Field(max_length=500)] = ""
    """Each of these words starts a word of the span, in any case. `*word` may stand anywhere."""

    def segments(self) -> SegmentFilter:
        return SegmentFilter(
            **self.of_tickets(),
            labels=self.label,
            min_confidence=self.min_confidence,
            max_confidence=self.max_confidence,
            is_log=self.is_log,
            internal=self.internal,
            words=self.search.split(),
        )
