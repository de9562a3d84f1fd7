"""Data on standard output, everything else on standard error. Ticket text stays text in each format."""

import codecs
import csv
import re
import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from ..schemas.updates import Refusal

# Escapes could take over a terminal, and the direction marks could make it show something else than is there.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def for_people(chosen: str | None) -> bool:
    return chosen == "text" if chosen else sys.stdout.isatty()


def printable(text: str) -> str:
    """The text at the same length, safe to show on a terminal."""
    return _CONTROL.sub(lambda found: " " if found[0] == "\r" else "\ufffd", text)


def complain(message: str) -> None:
    print(f"ticketseg: {' '.join(printable(message).split())}", file=sys.stderr)


def report_refusal(refusal: Refusal) -> None:
    named = refusal.ticket_id and not refusal.position.startswith("ticket ")
    ticket = f" (ticket {refusal.source}:{refusal.ticket_id})" if named else ""
    complain(f"refused {refusal.position}{ticket}: {refusal.reason}")


def write_json_lines(rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        sys.stdout.buffer.write(to_json(dict(row)) + b"\n")
    sys.stdout.buffer.flush()


def write_csv(fields: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(sys.stdout.buffer))
    writer.writerow(fields)
    writer.writerows([_cell(row[name]) for name in fields] for row in rows)
    sys.stdout.buffer.flush()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, datetime) else value


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(describe: Callable[[], str], *, shown: bool = True) -> Generator[None]:
    """Keeps a line on a terminal up to date with `describe`, and removes it at the end."""
    if not shown or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots")

    def render() -> Spinner:
        spinner.update(text=describe())
        return spinner

    with Live(console=Console(stderr=True), get_renderable=render, transient=True, redirect_stdout=False):
        yield
