"""`ticketseg status`: what is stored, what waits, and which model works."""

from dataclasses import asdict
from typing import Any

import typer

from ....schemas.errors import TicketsegError
from ....services.settings import Settings, load_settings
from ..options import DatabaseFlag, FormatFlag, ModelFlag
from ..output import complain, counted, for_people, write_json_lines


def status(db: DatabaseFlag = None, model: ModelFlag = None, output: FormatFlag = None) -> None:
    """Show what is stored, what waits and how fast it goes, and the model with its terms."""
    from ....model.catalog import describe
    from ....services.connection import open_database
    from ....storage.db import schema
    from ....storage.queues import backlog, purges
    from ....storage.tickets import queries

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
        "unread_by_topic": None,
        "backlog": sum(waiting.parts.values()),
        "backlog_by_cause": waiting.parts,
        "oldest_waiting_seconds": max(waiting.oldest_seconds.values(), default=None),
        "parts_per_second": waiting.parts_per_second,
        "outbox": sum(waiting.outbox.values()),
        "outbox_by_stream": waiting.outbox,
        "purges_due": waiting.purges.notes,
        "purges_due_in_index_only": waiting.purges.index_only,
        "oldest_purge_seconds": waiting.purges.oldest_seconds if waiting.purges.notes else None,
        "purge_overdue": waiting.purges.oldest_seconds > purges.OVERDUE_SECONDS,
        "troubles": [trouble._asdict() for trouble in waiting.troubles],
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
    from ....workers.overview import lag_of, unread

    found = unread(settings)
    by_role = {role: lag_of(topics) for role, topics in found.items()}
    by_topic = {topic: asdict(one) for topic, one in found["ingest"].items() if one.records}
    return {"lag": by_role["ingest"], "lag_by_role": by_role, "unread_by_topic": by_topic}


def _unread(topic: str, unread: dict[str, Any]) -> str:
    return f"{topic}: {unread['oldest_seconds']:,.0f} s old, {unread['retention_used']:.0%} of the topic's retention"


def _purge(report: dict[str, Any]) -> str:
    state = "overdue" if report["purge_overdue"] else "due"
    where = ", only in the search index" if report["purges_due_in_index_only"] == report["purges_due"] else ""
    removals = counted(report["purges_due"], "removal")
    return f"{state}{where}: {removals}, the oldest for {report['oldest_purge_seconds']:,.0f} s"


def _show(report: dict[str, Any]) -> None:
    from ..display import label_bars, show_facts

    backlog = counted(report["backlog"], "part")
    if report["backlog"]:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in report["backlog_by_cause"].items())
        backlog += f" ({causes}), the oldest for {report['oldest_waiting_seconds']:,.0f} s"
    lags: dict[str, int] = report["lag_by_role"] or {}
    lag = ", ".join(f"{role}: {counted(events, 'event')}" for role, events in lags.items())
    unread: dict[str, Any] = report["unread_by_topic"] or {}
    streams = ", ".join(f"{count:,} {stream}" for stream, count in report["outbox_by_stream"].items())
    versions = [f"{version}: {counted(count, 'part')}" for version, count in report["model_versions"].items()]
    show_facts(
        [
            ("Database", report["database"]),
            ("Stored", ", ".join(counted(report[f"{noun}s"], noun) for noun in ("ticket", "part", "span"))),
            ("Spans", label_bars(report["spans_by_label"])),
            *([("Lag in Kafka", lag)] if lag else []),
            *(("Oldest unread", _unread(topic, one)) for topic, one in unread.items()),
            ("Backlog", backlog),
            ("Rate", f"{report['parts_per_second']:,.1f} parts a second, over the last minute"),
            ("Outbox", counted(report["outbox"], "event") + (f" ({streams})" if streams else "")),
            *([("Purge", _purge(report))] if report["purges_due"] else []),
            *(("Trouble", "{kind} {name}, for {seconds:,.0f} s: {reason}".format(**one)) for one in report["troubles"]),
            ("Dead letters", f"{report['dead_letters']:,}"),
            ("Segmented by", "\n".join(versions) or "nothing yet"),
            ("Model", report["model"]["version"]),
            ("Its terms", report["model"]["terms"]),
        ]
    )
