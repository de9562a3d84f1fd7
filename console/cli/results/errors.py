"""`ticketseg errors`: the error groups and the stored log templates."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ....schemas.errors import SettingError
from ....services.settings import load_settings
from ..options import DatabaseFlag, FormatFlag
from ..output import complain, counted, for_people, printable, write_csv, write_json_lines
from .segments import Status, parse_attributes, parse_time
from .templates import TableFormat, TableFormatFlag

if TYPE_CHECKING:
    from sqlalchemy import Connection

app = typer.Typer(help="List error groups: the top ones, the new ones and those that are spiking.")

_ROWS_FOR_PEOPLE = 25
_TREND_DAYS = 14
_GROUP_TREND_DAYS = 56

Tickets = Annotated[list[str] | None, typer.Option(metavar="ID", help="Count only this id or key. Can be repeated.")]
Sources = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Count only this helpdesk. Can be repeated.")]
Tags = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Count only tickets with this tag, or these.")]
Attributes = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="The same for an attribute.")]
StatusFlag = Annotated[Status | None, typer.Option(help="Count only tickets with this status.")]
Since = Annotated[
    datetime | None, typer.Option(parser=parse_time, metavar="T", help="Seen since this date, time or age, such as 7d.")
]
Until = Annotated[datetime | None, typer.Option(parser=parse_time, metavar="T", help="Seen before.")]
Search = Annotated[str, typer.Option(metavar="WORDS", help="Holding all of these, in any case.")]
Sort = Annotated[
    Literal["tickets", "first-seen", "last-seen"] | None,
    typer.Option(help="From the greatest down.", show_default="tickets"),
]
Limit = Annotated[
    int | None, typer.Option(min=1, max=2**31, metavar="N", show_default=f"all; {_ROWS_FOR_PEOPLE} as text")
]
Fingerprint = Annotated[str, typer.Argument(help="A group's fingerprint, or its start.")]
Fingerprints = Annotated[list[str], typer.Argument(metavar="FINGERPRINT...", help="Whole, or their starts.")]


@app.callback(invoke_without_command=True)
def list_groups(
    context: typer.Context,
    new: Annotated[bool, typer.Option("--new", help="First seen in the last day, or --since then.")] = False,
    spiking: Annotated[bool, typer.Option("--spiking", help="Far above their own history now.")] = False,
    muted: Annotated[bool, typer.Option("--muted", help="The muted groups instead of the others.")] = False,
    ticket: Tickets = None,
    source: Sources = None,
    tag: Tags = None,
    attribute: Attributes = None,
    status: StatusFlag = None,
    since: Since = None,
    until: Until = None,
    search: Search = "",
    sort: Sort = None,
    limit: Limit = None,
    db: DatabaseFlag = None,
    output: TableFormatFlag = None,
) -> None:
    if context.invoked_subcommand:
        if any(context.params.values()):
            raise SettingError(f"give the options after `{context.invoked_subcommand}`")
        return
    from ....storage.errors import groups as error_groups
    from ....storage.errors import log_filters

    order = log_filters.Order(sort) if sort else None
    chosen = _filter(ticket, source, tag, attribute, status, since, until, search)
    wanted, now = error_groups.GroupFilter(new=new, spiking=spiking, muted=muted, **chosen), datetime.now(UTC)
    with _transaction(db) as tx:
        page = error_groups.list_groups(tx, wanted, now=now, order=order, limit=_limit(limit, output))
        if not for_people(output):
            _export(error_groups.Group, page.items, output)
        elif not page.items:
            complain("no error group matches")
        else:
            from ..log_display import console, show_groups

            listed = [group.fingerprint for group in page.items]
            last_day = min(until or now, now).date()
            show_groups(page.items, error_groups.trends(tx, listed, wanted, last_day=last_day, days=_TREND_DAYS))
            more = "There are more: raise --limit. " if page.next_cursor else ""
            console.print(f"\n{more}Next: ticketseg errors show FINGERPRINT", style="dim")


@app.command()
def show(
    fingerprint: Fingerprint,
    limit: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="At most this many tickets.")] = 20,
    db: DatabaseFlag = None,
    output: FormatFlag = None,
) -> None:
    """Show a group with the reason for it, examples and its latest tickets."""
    from ....storage.errors import groups as error_groups

    everything, now = error_groups.GroupFilter(), datetime.now(UTC)
    with _transaction(db) as tx:
        group = error_groups.get_group(tx, fingerprint, now=now)
        whole = group.fingerprint
        merged = error_groups.merged_fingerprints(tx, whole)
        trend = error_groups.trends(tx, [whole], everything, last_day=now.date(), days=_GROUP_TREND_DAYS)[whole]
        examples = error_groups.examples(tx, whole)
        tickets = error_groups.tickets_of_group(tx, whole, everything, limit=limit).items
    if for_people(output):
        from ..log_display import show_group

        show_group(group, merged, trend, examples, tickets)
    else:
        write_json_lines([asdict(group) | {"merged": merged, "trend": trend, "examples": examples, "tickets": tickets}])


@app.command()
def mute(fingerprints: Fingerprints, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Hide groups from the list, and raise no alerts for them. They go on counting."""
    from ....storage.errors import choices

    _decide(db, output, "Muted", lambda tx: [choices.mute(tx, one) for one in fingerprints])


@app.command()
def unmute(fingerprints: Fingerprints, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """List muted groups again, and raise alerts for them."""
    from ....storage.errors import choices

    _decide(db, output, "Unmuted", lambda tx: [choices.mute(tx, one, muted=False) for one in fingerprints])


@app.command()
def rename(
    fingerprint: Fingerprint,
    name: Annotated[str, typer.Argument(help='The new title; "" gives the group its own back.')],
    db: DatabaseFlag = None,
    output: FormatFlag = None,
) -> None:
    """Give a group a title of your own."""
    from ....storage.errors import choices

    _decide(db, output, "Renamed", lambda tx: [choices.rename(tx, fingerprint, name)])


@app.command()
def merge(
    fingerprints: Fingerprints,
    into: Annotated[str, typer.Option(metavar="FINGERPRINT", help="The group that stays.")],
    db: DatabaseFlag = None,
    output: FormatFlag = None,
) -> None:
    """Count the past and future tickets of some groups for another one."""
    from ....storage.errors import choices

    _decide(db, output, "Merged into", lambda tx: [choices.merge(tx, fingerprints, into)])


@app.command()
def unmerge(fingerprint: Fingerprint, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Take a fingerprint out of the group that it was merged into or, given that group, all of them."""
    from ....storage.errors import choices

    if not _decide(db, output, "Separated", lambda tx: choices.unmerge(tx, fingerprint)):
        complain(f"{fingerprint} is not part of a merge")


@app.command("templates")
def list_templates(
    ticket: Tickets = None,
    source: Sources = None,
    tag: Tags = None,
    attribute: Attributes = None,
    status: StatusFlag = None,
    since: Since = None,
    until: Until = None,
    search: Search = "",
    sort: Sort = None,
    limit: Limit = None,
    db: DatabaseFlag = None,
    output: TableFormatFlag = None,
) -> None:
    """List the templates of the log lines in stored tickets."""
    from ....storage.errors import log_filters
    from ....storage.errors import templates as log_templates

    order = log_filters.Order(sort or "tickets")
    wanted = log_filters.LogFilter(**_filter(ticket, source, tag, attribute, status, since, until, search))
    with _transaction(db) as tx:
        page = log_templates.list_templates(tx, wanted, order=order, limit=_limit(limit, output))
    if not for_people(output):
        _export(log_templates.LogTemplate, page.items, output)
    elif not page.items:
        complain("no stored template matches")
    else:
        from ..log_display import console, show_templates

        rows = (((one.ticket_count, one.line_count), one.template, one.template_id) for one in page.items)
        show_templates(["Tickets", "Lines"], rows)
        if page.next_cursor:
            console.print("\nThere are more: raise --limit.", style="dim")


def _filter(
    ticket: Tickets,
    source: Sources,
    tag: Tags,
    attribute: Attributes,
    status: StatusFlag,
    since: Since,
    until: Until,
    search: Search,
) -> dict[str, Any]:
    return {
        "tickets": ticket or (),
        "sources": source or (),
        "tags": tag or (),
        "words": search.split(),
        "attributes": parse_attributes(attribute or []),
        "status": status and status.value,
        "since": since,
        "until": until,
    }


def _limit(given: int | None, output: TableFormat | None) -> int | None:
    return given or (_ROWS_FOR_PEOPLE if for_people(output) else None)


def _export(kind: Any, items: Sequence[Any], output: TableFormat | None) -> None:
    names = [field.name for field in fields(kind)]
    rows = ({name: getattr(item, name) for name in names} for item in items)
    if output is TableFormat.CSV:
        write_csv(names, rows)
    else:
        write_json_lines(rows)


def _decide(db: str | None, output: FormatFlag, done: str, change: "Callable[[Connection], list[str]]") -> int:
    """Makes a change in one transaction, and reports the groups whose fingerprints it returns, and their number."""
    from ....storage.errors import choices

    with _transaction(db, write=True) as tx:
        groups = choices.states(tx, change(tx))
    if for_people(output):
        for one in groups:
            print(printable(f"{done} {one['fingerprint']} ({counted(one['ticket_count'], 'ticket')}): {one['title']}"))
    else:
        write_json_lines(groups)
    return len(groups)


@contextmanager
def _transaction(db: str | None, *, write: bool = False) -> "Generator[Connection]":
    from ....services.connection import open_database
    from ....storage.db import schema

    with open_database(load_settings({"database_url": db})) as database:
        schema.check(database)
        with database.write() if write else database.read() as tx:
            yield tx
