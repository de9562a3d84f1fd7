"""The second wiring: the same stages, one after the other in this process, with no server."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial

from ..schemas.errors import SettingError
from ..schemas.routed import Cause, Stream
from ..schemas.updates import Refusal, Update
from ..storage import inbox, names, presences
from ..storage.outbox import Message
from . import forgetting
from .batching import batches, text_chars
from .lifetime import Context
from .stages.dispatch import Dispatch
from .stages.ingest import Incoming, Ingest
from .stages.logs import LogAnalysis
from .stages.reading import Read
from .stages.relay import Deliver, relay
from .stages.retrieval import Retrieval
from .stages.segment import Model, Segment

_IDLE_SECONDS = 0.2


@dataclass(slots=True)
class Progress:
    events: int = 0
    taken: int = 0
    ignored: int = 0
    skipped: int = 0
    refused: int = 0
    segmented_parts: int = 0
    routed_events: int = 0
    expired_tickets: int = 0


class LocalPipeline:
    """Feeds log analysis and the search index. `receivers` get what the relay would send to Kafka, at least once."""

    def __init__(self, context: Context, load_model: Callable[[], Model], receivers: Sequence[Deliver] = ()) -> None:
        self._context = context
        self._load_model = load_model
        self._receivers = receivers
        self._ingest = Ingest(context.database, context.settings)
        self._dispatch = Dispatch(context.database, context.settings)
        self._logs = LogAnalysis(context.database)
        self.progress = Progress()

    def run(
        self, items: Iterable[Read], cause: Cause, on_refusal: Callable[[Refusal], None], *, suggest: bool = False
    ) -> list[names.Named]:
        """Returns when the items are stored, segmented and routed, and with them whatever an earlier run left.

        With `suggest` it returns their tickets, of which the new live ones have been given their suggestions.
        """
        database, settings = self._context.database, self._context.settings
        self._refuse_a_fleets_database()
        read: set[names.Name] = set()
        with Retrieval.open(database, settings) as retrieval:
            for batch in batches(items, text_chars, max_items=1000, max_size=2_000_000):
                self._store(batch, cause, on_refusal)
                read.update((one.source, one.ticket_id) for one in batch if suggest and isinstance(one, Update))
                self._work_off(retrieval)
            if days := settings.retention_days:
                self.progress.expired_tickets += forgetting.expire(database, forgetting.days_ago(days))
            self._work_off(retrieval)
            while not self._is_finished():  # the leases of a killed run have yet to expire, or another run holds them
                time.sleep(_IDLE_SECONDS)
                self._work_off(retrieval)
            # Last, so that a ticket finds every earlier one wherever it stands in the files.
            with database.read() as tx:
                tickets = [ticket for ticket in names.named(tx, read) if not ticket.deleted]
            self._context.patiently(partial(retrieval.suggest, [ticket.ref for ticket in tickets]))
            self._work_off(retrieval)
            forgetting.purge(database, retrieval)
        return tickets

    def _refuse_a_fleets_database(self) -> None:
        with self._context.database.read() as tx:
            workers = presences.living(tx)
        if workers:
            raise SettingError(
                f"workers are running on {self._context.database} ({workers[0].role}, {workers[0].place}), and this "
                "command would keep their events from Kafka: use `ticketseg publish`, another --db, or stop them"
            )

    def _store(self, batch: Sequence[Read], cause: Cause, on_refusal: Callable[[Refusal], None]) -> None:
        # Each arrives after the one before it, so that tickets without a date are ordered as in their file.
        now = datetime.now(UTC)
        incoming = [Incoming(one, now + timedelta(microseconds=place), cause) for place, one in enumerate(batch)]
        ingested = self._context.patiently(partial(self._ingest.store, incoming))
        self.progress.events += len(batch)
        self.progress.taken += ingested.taken
        self.progress.ignored += ingested.ignored
        self.progress.skipped += ingested.skipped
        self.progress.refused += len(ingested.refusals)
        for refusal in ingested.refusals:
            on_refusal(refusal)

    @cached_property
    def _segment(self) -> Segment:
        """Late, so that a run with nothing new loads no model."""
        return Segment(self._context, self._load_model())

    def _work_off(self, retrieval: Retrieval) -> None:
        self._dispatch.reclaim()
        while True:
            while sent := relay(self._context.database, partial(self._deliver, retrieval)):
                self.progress.routed_events += sent
            leases = self._dispatch.overdue() + self._dispatch.offer()
            if not leases:
                return
            for lease_id in leases:
                self.progress.segmented_parts += self._segment.process(lease_id)

    def _deliver(self, retrieval: Retrieval, messages: Sequence[Message]) -> None:
        self._refuse_a_fleets_database()  # one may have started meanwhile
        self._logs.receive(messages)
        retrieval.follow({one.ticket_ref for one in messages if one.stream is Stream.RETRIEVAL and one.ticket_ref})
        for receive in self._receivers:
            receive(messages)

    def _is_finished(self) -> bool:
        with self._context.database.read() as tx:
            return inbox.is_empty(tx)
