"""What analysts ask about the stored log templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Subquery, func, select

from .log_filters import LogFilter, Order, Page, at_least, counted_page, page
from .tables import template_state, template_uses


@dataclass(frozen=True, slots=True, kw_only=True)
class LogTemplate:
    template_id: str
    template: str
    ticket_count: int
    """Like `line_count`, within the tickets that the filter chose."""
    line_count: int
    first_seen: datetime
    last_seen: datetime


def list_templates(
    tx: Connection,
    wanted: LogFilter,
    *,
    order: Order = Order.TICKETS,
    limit: int | None = None,
    after: str | None = None,
) -> Page[LogTemplate]:
    state, time = template_state.c, template_uses.c.created_at
    counting = [*wanted.of_tickets(tx, template_uses), *wanted.of_times(time, time)]
    chosen = select(*state["template_id", "first_seen", "last_seen"], state.text.label("template"))
    chosen = chosen.where(*wanted.of_words(tx, state.text))

    def listing(min_tickets: int) -> Page[LogTemplate]:
        counts = _counts(counting, min_tickets) if counting else template_state
        query = chosen.add_columns(*counts.c["ticket_count", "line_count"])
        if counting:
            query = query.join_from(template_state, counts, counts.c.template_ref == state.id)
        return page(tx, query, (order.field, "template_id"), LogTemplate, limit=limit, after=after)

    return counted_page(listing, order, limit) if counting else listing(1)


def _counts(counting: Sequence[ColumnElement[bool]], min_tickets: int) -> Subquery:
    used = template_uses.c
    tickets = func.count(used.ticket_ref.distinct())
    counts = select(used.template_ref, tickets.label("ticket_count"), func.sum(used.line_count).label("line_count"))
    counts = counts.where(*counting, *at_least(min_tickets, used.template_ref, template_state))
    return counts.group_by(used.template_ref).having(tickets >= min_tickets).order_by(tickets.desc()).subquery()
