"""The second wiring: the same stages, one after the other in this process, with no server."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial

from ..schemas.routed import Cause
from ..schemas.updates import Refusal
from ..storage import inbox
from ..storage.outbox import Message
from .batching import batches, text_chars
from .lifetime import Context
from .stages.dispatch import Dispatch
from .stages.ingest import Incoming, Ingest
from .stages.reading import Read
from .stages.relay import Deliver, relay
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


class LocalPipeline:
    """`receivers` get what the relay would send to Kafka, at least once, and may write to the database."""

    def __init__(self, context: Context, load_model: Callable[[], Model], receivers: Sequence[Deliver] = ()) -> None:
        self._context = context
        self._load_model = load_model
        self._receivers = receivers
        self._ingest = Ingest(context.database, context.settings)
        self._dispatch = Dispatch(context.database, context.settings)
        self.progress = Progress()

    def run(self, items: Iterable[Read], cause: Cause, on_refusal: Callable[[Refusal], None]) -> None:
        """Returns when the items are stored, segmented and routed, and with them whatever an earlier run left."""
        for batch in batches(items, text_chars, max_items=1000, max_size=2_000_000):
            now = datetime.now(UTC)
            ingested = self._context.patiently(
                partial(self._ingest.store, [Incoming(one, now, cause) for one in batch])
            )
            self.progress.events += len(batch)
            self.progress.taken += ingested.taken
            self.progress.ignored += ingested.ignored
            self.progress.skipped += ingested.skipped
            self.progress.refused += len(ingested.refusals)
            for refusal in ingested.refusals:
                on_refusal(refusal)
            self._work_off()
        self._work_off()
        while not self._is_finished():  # the leases of a killed run have yet to expire, or another run holds them
            time.sleep(_IDLE_SECONDS)
            self._work_off()

    @cached_property
    def _segment(self) -> Segment:
        """Late, so that a run with nothing new loads no model."""
        return Segment(self._context, self._load_model())

    def _work_off(self) -> None:
        self._dispatch.reclaim()
        while True:
            while sent := relay(self._context.database, self._deliver):
                self.progress.routed_events += sent
            leases = self._dispatch.overdue() + self._dispatch.offer()
            if not leases:
                return
            for lease_id in leases:
                self.progress.segmented_parts += self._segment.process(lease_id)

    def _deliver(self, messages: Sequence[Message]) -> None:
        for receive in self._receivers:
            receive(messages)

    def _is_finished(self) -> bool:
        with self._context.database.read() as tx:
            return inbox.is_empty(tx)
