"""Similar tickets and suggestions, for people or as JSON Lines."""

from collections.abc import Sequence

from rich.table import Column, Table
from rich.text import Text

from ...schemas.suggestions import Result
from ...services.queries.names import Named
from .display import console, one_line, ticket_label
from .output import report

_ANSWER_CHARS = 240


def report_results(chosen: str | None, lead: str, ticket: Named | None, results: Sequence[Result]) -> None:
    """`lead` starts the heading for people, and the ticket's name and subject end it."""
    heading = f"{lead} {ticket_label(*ticket.name, ticket.ticket_key)} {ticket.subject or ''}" if ticket else lead
    source, ticket_id = ticket.name if ticket else (None, None)
    report(chosen, lambda: _show(heading, results), {"source": source, "ticket_id": ticket_id, "results": results})


def _show(heading: str, results: Sequence[Result]) -> None:
    console.rule(Text(one_line(heading), "bold"), align="left", style="dim")
    table = Table.grid(Column(justify="right", style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for rank, result in enumerate(results, 1):
        state = "article" if result.kind == "article" else result.status
        facts = [state, result.created_at and f"{result.created_at:%Y-%m-%d}", f"score {result.score:.1f}", result.url]
        name = one_line(ticket_label(result.source, result.ticket_id, result.ticket_key))
        lines = [
            Text.assemble((name, "bold"), " ", one_line(result.subject or "")),
            Text(one_line(" · ".join(filter(None, facts))), "dim"),
            Text(one_line(result.reason), "cyan"),
        ]
        if answer := one_line(result.answer or ""):
            lines.append(Text(answer if len(answer) <= _ANSWER_CHARS else f"{answer[:_ANSWER_CHARS]}…", "green"))
        table.add_row(f"{rank}.", Text("\n").join(lines))
    console.print(table if results else Text("Nothing similar was found.", "dim"))
    console.print()
