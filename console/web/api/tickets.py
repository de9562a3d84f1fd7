"""Tickets, and what resembles them."""

from datetime import UTC, datetime
from operator import itemgetter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field, JsonValue, TypeAdapter

from ....schemas.events import DEFAULT_SOURCE, Time
from ....schemas.spans import Label
from ....schemas.suggestions import Kind, Result
from ....services.queries.searching import Scope, Searcher
from ....storage.errors import groups as error_groups
from ....storage.errors.groups import Group
from ....storage.search import suggestion_sets
from ....storage.tickets import browsing, names
from ..shapes import ApiModel, Key, Name, Page, RequestModel
from ..state import State
from .corrections import Labelled
from .filters import TicketPageQuery
from .segments import Span, TextRequest

router = APIRouter(tags=["Tickets"])

_PLACE = TypeAdapter(tuple[Time, Key])
_UNKNOWN = "there is no such ticket, or it was deleted"


class Ticket(ApiModel):
    source: str
    ticket_id: str
    ticket_key: str | None
    subject: str | None
    status: Literal["open", "resolved"] | None
    url: str | None
    tags: list[str] | None
    attributes: dict[str, JsonValue] | None
    created_at: datetime
    updated_at: datetime
    spans_by_label: dict[Label, int]


class Part(ApiModel):
    part_id: str
    text: str
    text_version: str
    """Changes with the text."""
    internal: bool
    author_role: str | None
    created_at: datetime
    model_version: str | None
    """Null until the part is segmented."""
    spans: list[Span]
    correction: list[Labelled] | None
    """An analyst's spans, if there are any."""


class TicketDetails(Ticket):
    parts: list[Part]
    errors: list[Group]
    suggestions: list[Result] | None
    """Those stored when the ticket came in. Null if it got none, as history does."""


class TicketName(RequestModel):
    """In the query and not the path, as either may hold slashes."""

    source: Name = DEFAULT_SOURCE
    ticket_id: Name


class Search(RequestModel):
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    within: list[Name] = Field(default_factory=list[str])
    """Only these sources."""
    kind: Kind | None = None
    resolved_only: bool = False
    notes: bool = False
    """Search internal notes too."""

    def scope(self) -> Scope:
        return Scope(sources=self.within, kind=self.kind, resolved_only=self.resolved_only, notes=self.notes)


class TicketSearch(TicketName, Search):
    pass


class TextSearch(TextRequest, Search):
    segment: bool = True
    """False spares the model, for a few words that have no spans anyway."""


@router.get("/tickets", response_model=Page[Ticket])
def list_tickets(query: Annotated[TicketPageQuery, Query()], state: State) -> Any:
    """Tickets, the newest first."""
    with state.database.read() as tx:
        rows = browsing.tickets(tx, query.tickets(), query.limit + 1, query.after(_PLACE))
    return query.page(rows, itemgetter("created_at", "id"))


@router.get("/ticket", response_model=TicketDetails)
def get_ticket(name: Annotated[TicketName, Query()], state: State) -> Any:
    """One ticket with its parts, spans, error groups and suggestions."""
    with state.database.read() as tx:
        if (ticket := browsing.ticket(tx, name.source, name.ticket_id)) is None:
            raise HTTPException(404, _UNKNOWN)
        errors = error_groups.groups_of_ticket(tx, name.source, name.ticket_id, now=datetime.now(UTC))
        return ticket | {"errors": errors, "suggestions": suggestion_sets.of_ticket(tx, name.source, name.ticket_id)}


@router.get("/similar")
def similar_to_ticket(search: Annotated[TicketSearch, Query()], state: State) -> list[Result]:
    """Articles, and tickets created before this one, the most alike first."""
    name = (search.source, search.ticket_id)
    with state.database.read() as tx:
        if all(ticket.deleted for ticket in names.named(tx, [name])):
            raise HTTPException(404, _UNKNOWN)
    with Searcher(state.database, state.settings) as searcher:
        return searcher.similar_to_tickets([name], scope=search.scope(), limit=search.limit)[0]


@router.post("/similar")
def similar_to_text(search: TextSearch, state: State) -> list[Result]:
    """Tickets and articles like a text, which is masked and not stored."""
    with Searcher(state.database, state.settings) as searcher:
        text = state.prepared(search.text, search.body_format)
        spans = state.model.segment([text.text], [text.code_blocks])[0] if search.segment else []
        return searcher.similar_to_text(text.text, spans, scope=search.scope(), limit=search.limit)
