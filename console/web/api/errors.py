"""Error groups and log templates."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection

from ....storage.errors import choices
from ....storage.errors import groups as error_groups
from ....storage.errors import templates as log_templates
from ....storage.errors.groups import Example, Group, GroupFilter, GroupTicket
from ....storage.errors.log_filters import LogFilter, Order
from ....storage.errors.templates import LogTemplate
from ..shapes import ApiModel, Page, RequestModel
from ..state import State
from .filters import TicketPageQuery

router = APIRouter(tags=["Errors and logs"])

Days = Annotated[int, Field(ge=1, le=366)]


class Trend(ApiModel):
    """For each UTC day, the tickets that first showed the error then."""

    last_day: date
    """Today or, if that would leave every trend of the answer empty, the day of the latest sighting."""
    tickets: list[int]


@dataclass(frozen=True, slots=True, kw_only=True)
class TrendingGroup(Group):
    trend: Trend


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupDetails(TrendingGroup):
    name: str | None
    """The name that an analyst gave it. Without one, `title` is a ticket's text."""
    merged: Sequence[str]
    examples: list[Example]


class TemplateQuery(TicketPageQuery):
    search: Annotated[str, Field(max_length=500)] = ""
    """All of these words occur in the title or template, in any case."""
    order: Order | None = None


class GroupQuery(TemplateQuery):
    new: bool = False
    """First seen in the last day or, with `since`, since then."""
    spiking: bool = False
    muted: bool = False
    """The muted groups, and not the others."""
    trend_days: Days = 30


class Change(RequestModel):
    name: str | None = None
    """An empty one gives the group its own title back."""
    muted: bool | None = None


class Merge(RequestModel):
    fingerprints: Annotated[list[str], Field(min_length=1, max_length=100)]


@router.get("/errors", response_model=Page[TrendingGroup])
def list_errors(query: Annotated[GroupQuery, Query()], state: State) -> Any:
    """Error groups, the largest first or, of the new ones, the latest."""
    wanted = GroupFilter(
        **query.of_tickets(), new=query.new, spiking=query.spiking, muted=query.muted, words=query.search.split()
    )
    with state.database.read() as tx:
        found = error_groups.list_groups(
            tx, wanted, now=datetime.now(UTC), order=query.order, limit=query.limit, after=query.cursor
        )
        return {"items": _with_trends(tx, found.items, wanted, query.trend_days), "next_cursor": found.next_cursor}


@router.get("/errors/{fingerprint}", response_model=GroupDetails)
def get_error(fingerprint: str, state: State, trend_days: Annotated[Days, Query()] = 30) -> Any:
    """A group with its latest examples, and the fingerprints that were merged into it."""
    with state.database.read() as tx:
        [group] = _with_trends(tx, [_group(tx, fingerprint)], LogFilter(), trend_days)
        merged = error_groups.merged_fingerprints(tx, fingerprint)
        name = choices.name_of(tx, fingerprint)
        return group | {"name": name, "merged": merged, "examples": error_groups.examples(tx, fingerprint)}


@router.get("/errors/{fingerprint}/tickets", response_model=Page[GroupTicket])
def list_error_tickets(fingerprint: str, query: Annotated[TicketPageQuery, Query()], state: State) -> Any:
    """A group's tickets, the latest to show the error first."""
    with state.database.read() as tx:
        wanted = LogFilter(**query.of_tickets())
        return error_groups.tickets_of_group(tx, fingerprint, wanted, limit=query.limit, after=query.cursor)


@router.patch("/errors/{fingerprint}")
def change_error(fingerprint: str, change: Change, state: State) -> Group:
    """Renames, mutes or unmutes a group."""
    with state.database.write() as tx:
        if change.name is not None:
            choices.rename(tx, fingerprint, change.name)
        if change.muted is not None:
            choices.mute(tx, fingerprint, change.muted)
        return _group(tx, fingerprint)


@router.post("/errors/{fingerprint}/merge")
def merge_errors(fingerprint: str, merge: Merge, state: State) -> Group:
    """Merges other groups into this one."""
    with state.database.write() as tx:
        choices.merge(tx, merge.fingerprints, into=fingerprint)
        return _group(tx, fingerprint)


@router.post("/errors/{fingerprint}/unmerge")
def unmerge_error(fingerprint: str, state: State) -> list[str]:
    """Takes a fingerprint out of the group that it was merged into or, given that group, all. Returns them."""
    with state.database.write() as tx:
        return choices.unmerge(tx, fingerprint)


@router.get("/templates", response_model=Page[LogTemplate])
def list_templates(query: Annotated[TemplateQuery, Query()], state: State) -> Any:
    """Templates of the log lines in tickets, the most widespread first."""
    wanted, order = LogFilter(**query.of_tickets(), words=query.search.split()), query.order or Order.TICKETS
    with state.database.read() as tx:
        return log_templates.list_templates(tx, wanted, order=order, limit=query.limit, after=query.cursor)


def _group(tx: Connection, fingerprint: str) -> Group:
    return error_groups.get_group(tx, fingerprint, now=datetime.now(UTC))


def _with_trends(tx: Connection, groups: Sequence[Group], wanted: LogFilter, days: int) -> list[dict[str, Any]]:
    today, period = datetime.now(UTC).date(), timedelta(days=days)
    seen = [group.last_seen.date() for group in groups]
    shows_some = any(today - period < day <= today for day in seen)
    last_day = today if shows_some else max(max(seen, default=today), date.min + period)
    trends = error_groups.trends(tx, [group.fingerprint for group in groups], wanted, last_day=last_day, days=days)
    return [asdict(group) | {"trend": Trend(last_day=last_day, tickets=trends[group.fingerprint])} for group in groups]
