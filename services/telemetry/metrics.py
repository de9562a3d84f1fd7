"""Every metric. `docs/reference/metrics.md` explains them, and the dashboard and the alert rules use no others.

The processes of one `ticketseg worker` write to files in one folder, which `monitoring.py` serves. Without that
folder, as in `ticketseg run`, recording does nothing.
"""

import os
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

_role: str | None = None


def record_as(role: str) -> None:
    """From now on this process records, with `role` as a label of every metric."""
    global _role
    _role = role if FOLDER_VARIABLE in os.environ else None


def is_recording() -> bool:
    return _role is not None


@dataclass(frozen=True)
class Metric:
    name: str
    meaning: str
    labels: tuple[str, ...] = ()


class Counter(Metric):
    def add(self, amount: float = 1, *labels: str) -> None:
        if _role:
            _instrument(self).labels(_role, *labels).inc(amount)


class Gauge(Metric):
    """Its value goes with its process. Where several have set one, the highest counts."""

    def set(self, value: float, *labels: str) -> None:
        if _role:
            _instrument(self).labels(_role, *labels).set(value)


class ProcessGauge(Gauge):
    """One series for each living process, with the label `pid`."""


class Histogram(Metric):
    def observe(self, seconds: float) -> None:
        if _role:
            _instrument(self).labels(_role).observe(seconds)


EVENTS = Counter("ticketseg_events_total", "Input events: taken, ignored, skipped or refused.", ("outcome",))
CONSUMED = Counter("ticketseg_consumed_records_total", "Kafka records that a consumer has dealt with.")
DISPATCHED = Counter("ticketseg_dispatched_batches_total", "Batches leased and offered to the model's workers.")
EXPIRED = Counter("ticketseg_expired_parts_total", "Parts taken back from a worker that died or froze.")
SEGMENTED = Counter("ticketseg_segmented_parts_total", "Parts whose spans were committed.", ("model_version",))
SEGMENTED_CHARS = Counter("ticketseg_segmented_chars_total", "Characters in those parts.")
FAILED_BATCHES = Counter("ticketseg_failed_batches_total", "Batches that the model or the database refused.")
ROUTED = Counter("ticketseg_routed_events_total", "Outgoing events that Kafka acknowledged.", ("stream",))
MODEL_SECONDS = Histogram("ticketseg_model_seconds", "The model's time for a batch.")
HANDLING_SECONDS = Histogram("ticketseg_handling_seconds", "A consumer's time for a batch of records.")
LAST_OUTAGE = Gauge("ticketseg_last_outage_timestamp_seconds", "When the role last found a server unavailable.")
HEARTBEAT = ProcessGauge(
    "ticketseg_heartbeat_timestamp_seconds", "When the process last moved or, while the model runs, its deadline."
)
# Of the whole installation: each `dispatch` reports the same values.
LAG = Gauge("ticketseg_lag_events", "Records in Kafka that a role has yet to commit.", ("consumer",))
BACKLOG = Gauge("ticketseg_backlog_parts", "Parts that wait for the model or are in work.", ("cause",))
OLDEST = Gauge("ticketseg_oldest_waiting_seconds", "The age of the oldest of those parts.", ("cause",))
OUTBOX = Gauge("ticketseg_outbox_events", "Outgoing events that Kafka has yet to acknowledge.")
DEAD_LETTERS = Gauge("ticketseg_dead_letters", "Dead letters that nobody has replayed or dropped.")
RETENTION_USED = Gauge(
    "ticketseg_unread_retention_ratio", "The oldest unread input record's age over its topic's retention.", ("topic",)
)
OLDEST_PURGE = Gauge("ticketseg_oldest_purge_seconds", "How long the oldest purge has been due.")
TROUBLE = Gauge("ticketseg_trouble_seconds", "How long a stream, a stage or a device has failed.", ("kind", "name"))

ALL = tuple(value for value in globals().values() if isinstance(value, Metric))


def beat(busy_seconds: float = 0) -> None:
    """Tells `/healthz` that this process moves, and for how long it may now be silent with good reason."""
    HEARTBEAT.set(time.time() + busy_seconds)


@cache
def _instrument(metric: Metric) -> Any:
    import prometheus_client as client  # late: it looks for the folder when it is imported

    described = (metric.name, metric.meaning, ("role", *metric.labels))
    if isinstance(metric, Gauge):
        mode = "liveall" if isinstance(metric, ProcessGauge) else "livemax"
        return client.Gauge(*described, registry=None, multiprocess_mode=mode)
    if isinstance(metric, Histogram):
        return client.Histogram(*described, registry=None, buckets=_BUCKET_SECONDS)
    return client.Counter(*described, registry=None)
