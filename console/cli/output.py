"""Data on standard output, everything else on standard error. Ticket text stays text in each format."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner

from ...schemas.updates import Refusal
from ...services.exports import formats
from ...services.exports.formats import printable


def for_people(chosen: str | None) -> bool:
    return chosen == "text" if chosen else sys.stdout.isatty()


def complain(message: str) -> None:
    print(f"ticketseg: {' '.join(printable(message).split())}", file=sys.stderr)


def report(chosen: str | None, text: str | Callable[[], None], row: Mapping[str, Any]) -> None:
    """For programs the row. For people a line, or whatever the function shows."""
    if not for_people(chosen):
        write_json_lines([row])
    elif isinstance(text, str):
        print(printable(text))
    else:
        text()


def report_refusal(refusal: Refusal) -> None:
    named = refusal.ticket_id and not refusal.position.startswith("ticket ")
    ticket = f" (ticket {refusal.source}:{refusal.ticket_id})" if named else ""
    complain(f"refused {refusal.position}{ticket}: {refusal.reason}")


def write_json_lines(rows: Iterable[Mapping[str, Any]]) -> None:
    write_bytes(formats.json_lines(rows))


def write_table(chosen: str | None, fields: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    write_bytes(formats.csv_lines(fields, rows) if chosen == "csv" else formats.json_lines(rows))


def write_bytes(pieces: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(describe: Callable[[], str], *, shown: bool = True) -> Generator[None]:
    """Keeps a line on a terminal up to date with `describe`, and removes it at the end."""
    if not shown or not sys.stderr.isatty():
        yield
        return
    spinner = Spinner("dots")

    def render() -> Spinner:
        spinner.update(text=describe())
        return spinner

    with Live(console=Console(stderr=True), get_renderable=render, transient=True, redirect_stdout=False):
        yield
