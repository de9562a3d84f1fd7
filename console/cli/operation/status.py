"""`ticketseg status`: what is stored, what waits, and which model works."""

from dataclasses import asdict
from typing import Any

from ....model.catalog import describe
from ....services.pipeline.models import model_version
from ....services.queries import operation, tickets
from ....services.queries.access import operator_access
from ....services.settings import load_settings
from ..display import label_bars, show_facts, stored_totals
from ..options import DatabaseFlag, FormatFlag, ModelFlag
from ..output import counted, for_people, write_json_lines


def status(db: DatabaseFlag = None, model: ModelFlag = None, output: FormatFlag = None) -> None:
    """Show how much is stored, what is waiting to be processed and how fast that goes, and the model's licence."""
    settings = load_settings({"database_url": db, "model": model})
    with operator_access(settings) as access:
        report: dict[str, Any] = {
            "database": str(access.database),
            **tickets.totals(access),
            **dict.fromkeys(("lag", "lag_by_role", "unread_by_topic")),
            **operation.unfinished_work(access),
            "model": asdict(describe(settings.model)) | {"version": model_version(settings)},
        }
    try:
        if settings.kafka_bootstrap_servers:
            from ....workers.overview import lag_report  # late, as it brings the Kafka client

            report |= lag_report(settings)
    finally:  # the rest is most wanted during an outage
        if for_people(output):
            _show(report)
        else:
            write_json_lines([report])


def _unread(topic: str, unread: dict[str, Any]) -> str:
    return f"{topic}: {unread['oldest_seconds']:,.0f} s old, {unread['retention_used']:.0%} of the topic's retention"


def _purge(report: dict[str, Any]) -> str:
    state = "overdue" if report["purge_overdue"] else "due"
    where = ", only in the search index" if report["purges_due_in_index_only"] == report["purges_due"] else ""
    removals = counted(report["purges_due"], "removal")
    return f"{state}{where}: {removals}, the oldest for {report['oldest_purge_seconds']:,.0f} s"


def _show(report: dict[str, Any]) -> None:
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
            ("Stored", stored_totals(report)),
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
