"""The state of the whole installation, for `status` and for the gauges that `dispatch` reports."""

from contextlib import suppress

from ..schemas.errors import TicketsegError
from ..schemas.routed import Cause
from ..storage import backlog
from . import metrics
from .kafka import Admin
from .lifetime import Context
from .settings import Settings

_LOOK_SECONDS = 10.0


def lags(settings: Settings) -> dict[str, int]:
    """For each role that consumes, the records that it has yet to commit."""
    topics = {"ingest": settings.ingest_topics, "logs": [settings.logs_topic], "retrieval": [settings.retrieval_topic]}
    with Admin(settings) as admin:
        return {role: admin.lag(settings.group(role), its_topics) for role, its_topics in topics.items()}


def keep_gauges_current(context: Context) -> None:
    """For a thread of its own, as they matter most while the roles stand still. An outage leaves them as they are."""
    while True:
        with suppress(TicketsegError), context.database.read() as tx:
            _report(backlog.measure(tx))
        with suppress(TicketsegError):
            for role, lag in lags(context.settings).items():
                metrics.LAG.set(lag, role)
        if context.stopping.wait(_LOOK_SECONDS):
            return


def _report(measured: backlog.Backlog) -> None:
    for cause in (Cause.LIVE, Cause.HISTORY, Cause.RESEGMENT):
        metrics.BACKLOG.set(measured.parts.get(cause, 0), cause)
        metrics.OLDEST.set(measured.oldest_seconds.get(cause, 0), cause)
    metrics.OUTBOX.set(measured.outbox)
    metrics.DEAD_LETTERS.set(measured.dead_letters)
