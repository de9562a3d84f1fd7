"""`ticketseg status`: what is stored, what waits, and which model works."""

from dataclasses import asdict
from typing import Any

import typer

from ..schemas.errors import TicketsegError
from ..workers.settings import Settings, load_settings
from .options import DatabaseFlag, FormatFlag, ModelFlag
from .output import complain, counted, for_people, write_json_lines


def status(db: DatabaseFlag = None, model: ModelFlag = None, output: FormatFlag = None) -> None:
    """Show what is stored, what waits and how fast it goes, and the model with its terms."""
    from ..model.catalog import describe
    from ..storage import backlog, queries, schema
    from ..workers.connection import open_database

    settings = load_settings({"database_url": db, "model": model})
    with open_database(settings) as database:
        schema.check(database)
        with database.read() as tx:
            stored, waiting = queries.contents(tx), backlog.measure(tx)
    report: dict[str, Any] = {
        "database": str(database),
        **stored,
        "lag": None,
        "lag_by_role": None,
        "backlog": sum(waiting.parts.values()),
        "backlog_by_cause": waiting.parts,
        "oldest_waiting_seconds": max(waiting.oldest_seconds.values(), default=None),
        "parts_per_second": waiting.parts_per_second,
        "outbox": waiting.outbox,
        "dead_letters": waiting.dead_letters,
        "model": asdict(describe(settings.model)),
    }
    failure = None
    try:
        report |= _lag(settings)
    except TicketsegError as error:  # the rest is most wanted during an outage
        failure = str(error)
    if for_people(output):
        _show(report)
    else:
        write_json_lines([report])
    if failure:
        complain(failure)
        raise typer.Exit(2)


def _lag(settings: Settings) -> dict[str, Any]:
    if not settings.kafka_bootstrap_servers:
        return {}
    from ..workers.overview import lags

    by_role = lags(settings)
    return {"lag": by_role["ingest"], "lag_by_role": by_role}


def _show(report: dict[str, Any]) -> None:
    from .display import label_bars, show_facts

    backlog = counted(report["backlog"], "part")
    if report["backlog"]:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in report["backlog_by_cause"].items())
        backlog += f" ({causes}), the oldest for {report['oldest_waiting_seconds']:,.0f} s"
    lags: dict[str, int] = report["lag_by_role"] or {}
    lag = ", ".join(f"{role}: {counted(events, 'event')}" for role, events in lags.items())
    versions = [f"{version}: {counted(count, 'part')}" for version, count in report["model_versions"].items()]
    show_facts(
        [
            ("Database", report["database"]),
            ("Stored", ", ".join(counted(report[f"{noun}s"], noun) for noun in ("ticket", "part", "span"))),
            ("Spans", label_bars(report["spans_by_label"])),
            *([("Lag in Kafka", lag)] if lag else []),
            ("Backlog", backlog),
            ("Rate", f"{report['parts_per_second']:,.1f} parts a second, over the last minute"),
            ("Outbox", counted(report["outbox"], "event")),
            ("Dead letters", f"{report['dead_letters']:,}"),
            ("Segmented by", "\n".join(versions) or "nothing yet"),
            ("Model", report["model"]["version"]),
            ("Its terms", report["model"]["terms"]),
        ]
    )
