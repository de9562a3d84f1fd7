"""Reading the stored log templates."""

from typing import Any

from sqlalchemy import Connection, RowMapping, Select, func, select

from ..db.paging import Page
from ..filters.selections import TemplateSelection
from .ranking import at_least, ranked_page
from .tables import template_state, template_uses


def listed(tx: Connection, wanted: TemplateSelection, limit: int | None, cursor: str | None) -> Page[RowMapping]:
    state, used = template_state.c, template_uses.c
    counting = [*wanted.of_ticket_refs(tx, template_uses), *wanted.of_times(used.created_at)]
    chosen = select(*state["template_id", "first_seen", "last_seen"], state.text.label("template"))
    chosen = chosen.where(*wanted.of_words(tx, state.text))

    def counted(min_tickets: int) -> Select[Any]:
        tickets = func.count(used.ticket_ref.distinct())
        counts = select(used.template_ref, tickets.label("ticket_count"), func.sum(used.line_count).label("line_count"))
        counts = counts.where(*counting, *at_least(min_tickets, used.template_ref, template_state))
        counts = counts.group_by(used.template_ref).having(tickets >= min_tickets).order_by(tickets.desc()).subquery()
        query = chosen.add_columns(*counts.c["ticket_count", "line_count"])
        return query.join_from(template_state, counts, counts.c.template_ref == state.id)

    listing = counted if counting else chosen.add_columns(*state["ticket_count", "line_count"])
    return ranked_page(tx, listing, (wanted.order or "tickets", "template_id"), limit, cursor)
