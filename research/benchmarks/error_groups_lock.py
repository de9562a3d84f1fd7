"""How much of log analysis runs under the lock of groups, which caps the replicas of `logs`.

python -m research.benchmarks.error_groups_lock DATA POSTGRESQL_URL
"""

import argparse
import gc
import logging
import secrets
import time
from collections import Counter
from pathlib import Path
from typing import Any

import structlog
from sqlalchemy import Connection, event

from ticketseg.services.connection import prepare_database
from ticketseg.services.context import Context
from ticketseg.services.pipeline.batching import sliced
from ticketseg.services.pipeline.stages.log_analysis import LogAnalysis
from ticketseg.services.pipeline.stages.segment import load_model
from ticketseg.services.settings import Settings
from ticketseg.storage.db.database import Database

from .common import report
from .error_groups import events_of, store


class Watch:
    """Counts a database's statements, and the seconds from taking the lock of groups to the commit."""

    def __init__(self, database: Database) -> None:
        self.statements = Counter[str]()
        self.locked_seconds = 0.0
        self._since: dict[Connection, float] = {}
        event.listen(database.engine, "after_cursor_execute", self._executed)
        event.listen(database.engine, "commit", self._commits)

    def _executed(self, tx: Connection, _: object, statement: str, parameters: Any, *__: object) -> None:
        self.statements[statement] += 1
        if "pg_advisory_xact_lock" in statement and "ticketseg logs" in str(parameters):
            self._since.setdefault(tx, time.perf_counter())

    def _commits(self, tx: Connection) -> None:
        if since := self._since.pop(tx, None):
            self.locked_seconds += time.perf_counter() - since


def measure(database: Database, data: Path, tickets: int, batch: int) -> None:
    context, watch = Context(Settings(), database), Watch(database)
    model, analysis, seconds, statements = load_model(context.settings), LogAnalysis(context), 0.0, 0
    events = list(events_of(data, "jira-apache"))
    events = events[:: max(1, len(events) // tickets)]
    gc.freeze()  # as in a worker
    gc.set_threshold(20_000)
    for some in sliced(events, batch):
        payloads = store(context, model, some)
        began, before = time.perf_counter(), watch.statements.total()
        analysis.submit(payloads)
        while analysis.poll():
            pass
        seconds += time.perf_counter() - began
        statements += watch.statements.total() - before
    report("Of the elapsed time, under the lock", f"{watch.locked_seconds / seconds:.0%}")
    report("Statements", f"{batch * statements / len(events):.0f} a batch of {batch} tickets")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("url")
    parser.add_argument("--tickets", type=int, default=4000)
    parser.add_argument("--batch", type=int, default=500)
    arguments = parser.parse_args()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    schema = f"benchmark_{secrets.token_hex(4)}"
    with Database(arguments.url, schema) as database:
        prepare_database(database, Settings(), create=True)
        try:
            measure(database, arguments.data, arguments.tickets, arguments.batch)
        finally:
            with database.write() as tx:
                tx.exec_driver_sql(f"DROP SCHEMA {schema} CASCADE")


if __name__ == "__main__":
    main()
