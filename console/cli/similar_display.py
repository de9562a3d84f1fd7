"""Similar tickets and suggestions, for people or as JSON Lines."""

from collections.abc import Sequence

from ...schemas.suggestions import Result
from .output import printable, write_json_lines

_ANSWER_CHARS = 240


def write_results(source: str | None, ticket_id: str | None, results: Sequence[Result]) -> None:
    write_json_lines([{"source": source, "ticket_id": ticket_id, "results": [one.model_dump() for one in results]}])


def show_results(heading: str, results: Sequence[Result]) -> None:
    from rich.table import Table
    from rich.text import Text

    from .display import console

    console.rule(Text(_one_line(heading), "bold"), align="left", style="dim")
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for rank, result in enumerate(results, 1):
        state = "article" if result.kind == "article" else result.status
        facts = [state, result.created_at and f"{result.created_at:%Y-%m-%d}", f"score {result.score:.1f}", result.url]
        lines = [
            Text.assemble(
                (_one_line(label(result.source, result.ticket_id, result.ticket_key)), "bold"),
                " ",
                _one_line(result.subject or ""),
            ),
            Text(_one_line(" · ".join(filter(None, facts))), "dim"),
            Text(_one_line(result.reason), "cyan"),
        ]
        if answer := _one_line(result.answer or ""):
            lines.append(Text(answer if len(answer) <= _ANSWER_CHARS else f"{answer[:_ANSWER_CHARS]}…", "green"))
        table.add_row(f"{rank}.", Text("\n").join(lines))
    console.print(table if results else Text("Nothing similar was found.", "dim"))
    console.print()


def label(source: str, ticket_id: str, ticket_key: str | None) -> str:
    return f"{source}:{ticket_id}" + (f" ({ticket_key})" if ticket_key not in {None, ticket_id} else "")


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
