"""`ticketseg run`: the whole pipeline in one process."""

import signal
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....schemas.errors import SettingError
from ....schemas.routed import Cause
from ....schemas.spans import Label
from ....services.settings import load_settings
from ..options import DatabaseFlag, DeviceFlag, Files, FormatFlag, ModelFlag, with_read_flags
from ..output import complain, counted, for_people, progress, report_refusal, write_json_lines
from ..similar_display import label, show_results, write_results

if TYPE_CHECKING:
    from ....services.pipeline.local import Progress
    from ....storage.db.database import Database
    from ....storage.tickets.names import Named

_SHOWN_ERRORS = 3
_TICKETS_AT_ONCE = 200


@with_read_flags
def run(
    files: Files,
    db: DatabaseFlag = None,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Store and show earlier tickets and articles for each new ticket.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="These are old tickets: they get no suggestions and raise no alerts.")
    ] = False,
    routed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append the events that would go to Kafka to this file.")
    ] = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
    *,
    read: dict[str, Any],
) -> None:
    """Store, segment, group and index tickets in one process, with no server. Safe to repeat."""
    from ....model.catalog import describe
    from ....services.connection import open_database
    from ....services.context import Context
    from ....services.inputs.files import InputFiles
    from ....services.pipeline.event_file import appending_to
    from ....services.pipeline.local import LocalPipeline
    from ....services.telemetry.log import configure_logging
    from ....services.upgrading import upgrade
    from ....storage.tickets import queries

    if suggest and history:
        raise SettingError("history gets no suggestions: leave out --suggest or --history")
    settings = load_settings({"database_url": db, "model": model, "device": device, "read": read})
    configure_logging(settings.log_level if "log_level" in settings.model_fields_set else "error", "run")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # either hands back the batch in work
    describe(settings.model)
    inputs = InputFiles(files, settings)  # first, as a wrong file name must not leave a new database behind
    with open_database(settings) as database, ExitStack() as stack:
        upgrade(database, settings)
        receivers = [stack.enter_context(appending_to(routed, settings))] if routed else []
        pipeline = LocalPipeline(Context(settings, database), receivers=receivers)
        done = pipeline.progress
        with progress(lambda: f"{counted(done.events, 'event')} read, {counted(done.segmented_parts, 'part')} done"):
            cause = Cause.HISTORY if history else Cause.LIVE
            tickets = pipeline.run(inputs.for_storing(database), cause, report_refusal, suggest=suggest)
        _report_suggestions(database, tickets, for_people(output))
        with database.read() as tx:
            stored, failed = queries.contents(tx), pipeline.failed_parts
        if for_people(output):
            _show(database, done, stored, with_errors=not suggest)
        else:
            write_json_lines([asdict(done) | stored])
    if failed:
        complain(f"{counted(failed, 'part')} could not be segmented: see `ticketseg dead-letters list`")
    raise typer.Exit(1 if done.refused or failed else 0)


def _report_suggestions(database: "Database", tickets: "Sequence[Named]", as_text: bool) -> None:
    from ....storage.search import suggestion_sets

    for first in range(0, len(tickets), _TICKETS_AT_ONCE):
        some = {ticket.ref: ticket for ticket in tickets[first : first + _TICKETS_AT_ONCE]}
        with database.read() as tx:
            stored = suggestion_sets.of_tickets(tx, some)
        for ticket in (some[ref] for ref in sorted(stored)):
            if as_text:
                show_results(f"For {label(*ticket.name, ticket.ticket_key)} {ticket.subject or ''}", stored[ticket.ref])
            else:
                write_results(*ticket.name, stored[ticket.ref])


def _show(database: "Database", done: "Progress", stored: dict[str, Any], *, with_errors: bool) -> None:
    from ....storage.tickets import queries
    from ..display import console, label_bars, show_facts, show_span

    if with_errors:
        with database.read() as tx:
            for span in queries.segments(tx, queries.SegmentFilter(labels=[Label.ERROR]), limit=_SHOWN_ERRORS):
                show_span(span)
    outcomes = {"new": done.taken, "ignored as seen or deleted": done.ignored, "skipped": done.skipped}
    outcomes["refused"] = done.refused
    read = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items() if number)
    totals = ", ".join(counted(stored[f"{noun}s"], noun) for noun in ("ticket", "part", "span"))
    show_facts(
        [
            ("Read", f"{counted(done.events, 'event')}{': ' if read else ''}{read}"),
            ("Segmented", f"{counted(done.segmented_parts, 'part')}; {counted(done.routed_events, 'event')} routed"),
            *([("Erased by age", counted(done.expired_tickets, "ticket"))] if done.expired_tickets else []),
            ("Stored", f"{totals} in {database}"),
            ("Spans", label_bars(stored["spans_by_label"])),
        ]
    )
    console.print("\nNext: ticketseg errors, ticketseg similar TEXT, ticketseg segments --label error", style="dim")
