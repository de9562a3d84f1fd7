"""The role `ingest`: Kafka to the database."""

import time
from collections.abc import Hashable, Sequence
from functools import partial

from ...intake.events import Item
from ...intake.options import ReadOptions
from ...intake.readers.messages import read_message
from ...intake.runs import Run
from ...schemas.deliveries import Delivery
from ...schemas.routed import Cause
from ...services.context import Context
from ...services.inputs import deliveries
from ...services.inputs.reading import read_guarded, with_runs_read
from ...services.inputs.registry import decoder_of
from ...services.inputs.threads import without_known_runs
from ...services.pipeline.batch_limits import StuckError
from ...services.pipeline.stages import Entry
from ...services.pipeline.stages.ingest import Incoming, Ingest
from ...services.settings import Settings
from ...services.telemetry.log import log
from ...storage.db.database import Database
from ..consuming import consume
from ..kafka import Record

_BACKLOG_LOOK_SECONDS = 1.0


def run(context: Context, entry: Entry) -> None:
    settings = context.settings
    decoder_of(settings)  # a missing library stops the role now
    ingest = context.retry(partial(Ingest, context))
    backpressure = _Backpressure(ingest, settings)

    def store(records: Sequence[Record]) -> None:
        incoming = read_records(records, settings, context.database)
        try:
            backpressure.events_since_look += ingest.submit(incoming, thorough=True).taken
        except StuckError as error:
            stuck = {one.record for one in error.items}
            error.items = [record for record in records if record.position in stuck]
            raise

    def tickets_of(record: Record) -> list[Hashable]:
        return [incoming.subject for incoming in context.retry(partial(read_records, [record], settings))]

    consume(
        context,
        entry.name,
        settings.ingest_topics,
        store,
        paused_topics=backpressure.paused_topics,
        subjects=tickets_of,
    )


def read_records(records: Sequence[Record], settings: Settings, database: Database | None = None) -> list[Incoming]:
    """With the `database` that they are about to be stored in, what it knows of long threads is not read again."""
    by_topic = {
        topic: settings.read.model_copy(update={"source": source}) for topic, source in settings.topic_sources.items()
    }
    decoder = decoder_of(settings)

    def read_one(record: Record, options: ReadOptions, position: str) -> Sequence[Item | Run]:
        sent = (record.key, record.value, record.headers)
        key, value, headers = decoder.decode(*sent) if decoder else sent
        return read_message(value, options, position=position, key=key, headers=headers)

    places = [(one, by_topic.get(one.position.topic, settings.read), str(one.position)) for one in records]
    messages = [
        read_guarded(partial(read_one, record, options, position), options, position, settings)
        for record, options, position in places
    ]
    if database:
        messages = without_known_runs(database, *messages)
    incoming: list[Incoming] = []
    for (record, options, position), message in zip(places, messages, strict=True):
        topic = record.position.topic
        cause = Cause.HISTORY if topic == settings.topic_for_history else Cause.LIVE
        in_partition = Delivery(f"{topic}:{record.position.partition}", (record.position.offset, 0), record.time)
        delivery = deliveries.of_message(record.value, record.headers, in_partition)
        items = deliveries.delivered(with_runs_read(message, options, position, settings), delivery)
        incoming += (Incoming(item, record.time, cause, record.position) for item in items)
    return incoming


class _Backpressure:
    """Leaves events in Kafka while too many wait in the database."""

    def __init__(self, ingest: Ingest, settings: Settings) -> None:
        self._ingest = ingest
        self._topics = {Cause.LIVE: settings.input_topics, Cause.HISTORY: (settings.topic_for_history,)}
        self._paused: list[str] = []
        self._looked_at = float("-inf")
        self._events_between_looks = settings.max_backlog / 20
        self.events_since_look = 0

    def paused_topics(self) -> list[str]:
        is_due = time.monotonic() - self._looked_at > _BACKLOG_LOOK_SECONDS
        if is_due or self.events_since_look > self._events_between_looks:
            paused = [topic for cause in self._ingest.full_of(self._topics) for topic in self._topics[cause]]
            if paused != self._paused:
                log.info("paused" if paused else "resumed", topics=paused or self._paused)
            self._paused, self._looked_at, self.events_since_look = paused, time.monotonic(), 0
        return self._paused
