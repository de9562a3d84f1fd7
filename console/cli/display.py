"""Tickets and spans for people at a terminal. Ticket text goes in as `Text`, so that it is never read as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ...schemas.routed import ticket_name
from ...schemas.spans import Label
from .output import counted, printable

STYLES: dict[str, str] = {
    Label.CODE: "cyan",
    Label.OUTPUT: "green",
    Label.ERROR: "bold red",
    Label.FILE_CONTENT: "yellow",
    Label.PATH_URL: "underline bright_blue",
    Label.SEMI_STRUCTURED: "magenta",
}
_SHOWN_LINES = 6
_SHOWN_CHARS = 600

console = Console(highlight=False, markup=False, emoji=False)


def ticket_label(source: str, ticket_id: str, ticket_key: str | None) -> str:
    return ticket_name(source, ticket_id) + (f" ({ticket_key})" if ticket_key not in {None, ticket_id} else "")


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def stored_totals(totals: Mapping[str, Any]) -> str:
    return ", ".join(counted(totals[f"{noun}s"], noun) for noun in ("ticket", "part", "span"))


def heading(row: Mapping[str, Any]) -> Text:
    name = printable(ticket_label(row["source"], row["ticket_id"], row.get("ticket_key")))
    return Text.assemble((name, "bold"), " ", (printable(row["part_id"]), "dim"))


def show_part(part: Mapping[str, Any]) -> None:
    """The whole text, with each span in its label's colour behind its label's name."""
    text, shown, position = printable(part["text"]), Text(), 0
    for span in part["spans"]:
        shown.append(text[position : span["start"]])
        shown.append_text(_tag(span))
        at_line_start = span["start"] == 0 or text[span["start"] - 1] == "\n"
        shown.append("\n" if at_line_start and "\n" in span["text"] else " ")
        shown.append(text[span["start"] : span["end"]], STYLES[span["label"]])
        position = span["end"]
    shown.append(text[position:].rstrip())
    console.rule(heading(part), align="left", style="dim")
    console.print(shown, soft_wrap=True, end="\n\n")


def show_span(span: Mapping[str, Any]) -> None:
    """A stored span, cut short if it is long."""
    text: str = span["text"]
    shown = "\n".join(text[:_SHOWN_CHARS].split("\n")[:_SHOWN_LINES])
    body = Text(printable(shown), STYLES[span["label"]])
    if len(shown) < len(text):
        body.append(f"\n… {len(text) - len(shown):,} more characters", "not bold not underline dim")
    details = f" {span['created_at']:%Y-%m-%d %H:%M} confidence {span['confidence']:.2f}"
    console.print(Text.assemble(_tag(span), " ", heading(span), (details, "dim")))
    console.print(Padding(body, (0, 0, 1, 2), expand=False))


def show_facts(facts: Iterable[tuple[str, str | Text]]) -> None:
    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for name, value in facts:
        table.add_row(name, Text(printable(value)) if isinstance(value, str) else value)
    console.print(table)


def label_bars(counts: Mapping[str, int]) -> Text:
    most = max(*counts.values(), 1)
    return Text("\n").join(
        Text.assemble(
            (label, STYLES[label]),
            f"{' ' * (16 - len(label))}{count:>{len(f'{most:,}')},} ",
            ("█" * -(-30 * count // most), f"{STYLES[label]} not underline"),
        )
        for label, count in counts.items()
    )


def _tag(span: Mapping[str, Any]) -> Text:
    names = [span["label"], *(flag.removeprefix("is_") for flag in ("is_log", "quoted", "corrected") if span.get(flag))]
    return Text.assemble((f"[{', '.join(names)}]", f"{STYLES[span['label']]} not underline reverse"))


def show_templates(counts: Sequence[str], rows: Iterable[tuple[Sequence[int], str, str]]) -> None:
    """Each row has a number for each of `counts`, a template and its id."""
    table = counts_table(counts, Column("Template", ratio=1, overflow="fold"), Column("Id", style="dim", no_wrap=True))
    for numbers, template, template_id in rows:
        text = Text(printable(template))
        text.highlight_words(["<*>"], "cyan")
        table.add_row(*(f"{number:,}" for number in numbers), text or Text("(no message)", "dim"), template_id)
    console.print(table)


def counts_table(counts: Iterable[str], *others: Column) -> Table:
    numbers = (Column(name, justify="right", style="bold", no_wrap=True) for name in counts)
    return Table(*numbers, *others, box=None, pad_edge=False, header_style="bold", expand=True)
