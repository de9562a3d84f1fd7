"""`ticketseg segments`: stored spans."""

import re
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated

import typer

from ....schemas.errors import SettingError
from ....schemas.spans import Label
from ....services.exports.formats import segments_file
from ....services.settings import load_settings
from ..options import DatabaseFlag
from ..output import complain, for_people, write_bytes

TIME_FORMS = "2026-03-01, 2026-03-01T09:00:00Z, or an age such as 30m, 12h, 7d"
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class SegmentsFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


class Status(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"


def parse_time(value: str) -> datetime:
    """An ISO date or time, in UTC unless it says otherwise, or an age such as 7d."""
    try:
        if age := re.fullmatch(r"(\d+)([mhdw])", value):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        time = datetime.fromisoformat(value)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"give {TIME_FORMS}") from None


def parse_attributes(pairs: list[str]) -> list[tuple[str, str]]:
    if not all("=" in pair for pair in pairs):
        raise typer.BadParameter("give an attribute as NAME=VALUE")
    return [(name, value) for name, _, value in (pair.partition("=") for pair in pairs)]


def segments(
    label: Annotated[list[Label] | None, typer.Option(help="Only these labels. Can be repeated.")] = None,
    ticket: Annotated[list[str] | None, typer.Option(metavar="ID", help="An id or key. Can be repeated.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A helpdesk. Can be repeated.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A ticket's tag. Can be repeated.")] = None,
    attribute: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A ticket's attribute. Can be repeated.")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="The ticket's status.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(parser=parse_time, metavar="T", help="Written since this date, time or age (such as 7d)."),
    ] = None,
    until: Annotated[datetime | None, typer.Option(parser=parse_time, metavar="T", help="Written before.")] = None,
    min_confidence: Annotated[float | None, typer.Option(min=0, max=1, metavar="P", help="At least.")] = None,
    max_confidence: Annotated[float | None, typer.Option(min=0, max=1, metavar="P", help="At most.")] = None,
    is_log: Annotated[bool | None, typer.Option("--logs/--no-logs", help="Only log lines, or none.")] = None,
    internal: Annotated[bool | None, typer.Option("--internal/--public", help="Only internal notes, or none.")] = None,
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="All of these start a word, in any case; *WORD may stand anywhere.")
    ] = "",
    limit: Annotated[int | None, typer.Option(min=1, max=2**62, metavar="N", help="At most this many spans.")] = None,
    db: DatabaseFlag = None,
    output: Annotated[
        SegmentsFormat | None, typer.Option("--format", help="Without it: text on a terminal, JSON Lines otherwise.")
    ] = None,
) -> None:
    """List or export stored spans."""
    from ....services.connection import open_database
    from ....storage.db import schema
    from ....storage.tickets import queries

    if output is SegmentsFormat.PARQUET and sys.stdout.isatty():
        raise SettingError("Parquet is not for a terminal: add `> FILE.parquet`")
    wanted = queries.SegmentFilter(
        labels=label or (),
        tickets=ticket or (),
        sources=source or (),
        tags=tag or (),
        attributes=parse_attributes(attribute or []),
        status=status and status.value,
        since=since,
        until=until,
        min_confidence=min_confidence,
        max_confidence=max_confidence,
        is_log=is_log,
        internal=internal,
        words=search.split(),
    )
    with open_database(load_settings({"database_url": db})) as database:
        schema.check(database)
        with database.read() as tx, closing(queries.segments(tx, wanted, limit)) as spans:
            if output is SegmentsFormat.CSV or output is SegmentsFormat.PARQUET:
                write_bytes(segments_file(output.value, spans))
            elif not for_people(output):
                write_bytes(segments_file("jsonl", spans))
            else:
                from ..display import show_span

                if not sum(1 for _ in map(show_span, spans)):
                    complain(f"no stored span matches{'; *WORD also looks inside words' if search else ''}")
