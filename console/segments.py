"""`ticketseg segments`: stored spans."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated

import typer

from ..schemas.spans import Label
from ..workers.settings import load_settings
from .options import DatabaseFlag
from .output import complain, for_people, write_csv, write_json_lines

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class TableFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"


def parse_time(value: str) -> datetime:
    """An ISO date or time, in UTC unless it says otherwise, or an age such as 7d."""
    try:
        if age := re.fullmatch(r"(\d+)([mhdw])", value):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        time = datetime.fromisoformat(value)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise typer.BadParameter("give 2026-03-01, 2026-03-01T09:00:00Z, or an age such as 30m, 12h, 7d") from None


def segments(
    label: Annotated[list[Label] | None, typer.Option(help="Only these labels. Can be repeated.")] = None,
    ticket: Annotated[list[str] | None, typer.Option(metavar="ID", help="An id or key. Can be repeated.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A helpdesk. Can be repeated.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(parser=parse_time, metavar="T", help="Written since this date, time or age (such as 7d)."),
    ] = None,
    until: Annotated[datetime | None, typer.Option(parser=parse_time, metavar="T", help="Written before.")] = None,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Holding all of these, in any case.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most this many spans.")] = None,
    db: DatabaseFlag = None,
    output: Annotated[
        TableFormat | None, typer.Option("--format", help="Without it: text on a terminal, JSON Lines otherwise.")
    ] = None,
) -> None:
    """List stored spans."""
    from ..storage import queries, schema
    from ..workers.lifetime import open_database

    wanted = queries.SegmentFilter(
        labels=label or (), tickets=ticket or (), sources=source or (), since=since, until=until, words=search.split()
    )
    with open_database(load_settings({"database_url": db})) as database:
        schema.check(database)
        with database.read() as tx:
            spans = queries.segments(tx, wanted, limit)
            if output is TableFormat.CSV:
                write_csv(queries.SEGMENT_FIELDS, spans)
            elif not for_people(output):
                write_json_lines(spans)
            else:
                from .display import show_span

                if not sum(1 for _ in map(show_span, spans)):
                    complain("no stored span matches")
