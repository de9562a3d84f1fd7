"""What analysts ask about the stored log templates."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import BigInteger, Connection, func, select

from .log_filters import LogFilter, Order, Page, page
from .log_tables import template_state, template_uses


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
    state, used = template_state.c, template_uses.c
    query = select(*state["template_id", "first_seen", "last_seen"], state.text.label("template"))
    if counting := [*wanted.of_tickets(tx, template_uses), *wanted.of_times(used.created_at, used.created_at)]:
        by_ticket = select(used.template_ref, func.sum(used.line_count).label("lines")).where(*counting)
        by_ticket = by_ticket.group_by(used.ticket_ref, used.template_ref).subquery()
        counts = select(
            by_ticket.c.template_ref,
            func.count().label("ticket_count"),
            func.sum(by_ticket.c.lines).cast(BigInteger).label("line_count"),
        )
        counts = counts.group_by(by_ticket.c.template_ref).subquery()
        query = query.add_columns(*counts.c["ticket_count", "line_count"])
        query = query.join_from(template_state, counts, counts.c.template_ref == state.id)
    else:
        query = query.add_columns(*state["ticket_count", "line_count"])
    query = query.where(*wanted.of_words(state.text))
    return page(tx, query, (order.field, "template_id"), LogTemplate, limit=limit, after=after)
