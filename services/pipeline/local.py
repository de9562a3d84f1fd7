"""The second wiring: the same stages, one after the other in this process, with no server."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial

from ...schemas.errors import SettingError, TicketsegError, UnavailableError
from ...schemas.routed import Cause, Stream
from ...schemas.updates import Refusal, Update
from ...storage.db.database import TooSlowError
from ...storage.queues import heartbeats, inbox
from ...storage.queues.outbox import Message
from ...storage.tickets import names
from ..context import Context, StoppedError
from ..inputs.reading import Read
from ..privacy import erasure
from ..telemetry.log import log
from .batch_limits import BatchLimit, StuckError
from .batching import batches, text_chars
from .inference import Model
from .stages.dispatch import Dispatch
from .stages.ingest import Incoming, Ingest
from .stages.log_analysis import LogAnalysis
from .stages.relay import StreamRelay, Undelivered
from .stages.retrieval import Retrieval
from .stages.segment import Segment

Receiver = Callable[[Sequence[Message]], object]
"""Returns only when every message is safe with it."""

_IDLE_SECONDS = 0.2
_SUGGESTIONS_AT_ONCE = 200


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
    """Feeds log analysis and the search index. `receivers` get what the relay would send to Kafka, at least once.

    A stream, the model's device or a duty that fails holds up no other. Its work is kept, and its failure is raised
    when all the rest is done.
    """

    def __init__(
        self,
        context: Context,
        load_model: Callable[[], Model],
        receivers: Sequence[Receiver] = (),
        *,
        suggests_at_once: bool = False,
        deadline_ends_process: bool = True,
    ) -> None:
        self._context = context
        self._load_model = load_model
        self._receivers = receivers
        self._suggests_at_once = suggests_at_once
        self._deadline_ends_process = deadline_ends_process
        self._ingest = Ingest(context.database, context.settings)
        self._dispatch = Dispatch(context.database, context.settings)
        self._logs = LogAnalysis(context.database)
        self._relays = {one: StreamRelay(context.database, one, partial(self._deliver, one)) for one in Stream}
        self._opened: Retrieval | None = None
        self._failures: dict[str, Exception] = {}
        self.progress = Progress()

    def run(
        self, items: Iterable[Read], cause: Cause, on_refusal: Callable[[Refusal], None], *, suggest: bool = False
    ) -> list[names.Named]:
        """Returns when the items are stored, segmented and routed, and with them whatever an earlier run left.

        With `suggest` it returns their tickets, of which the new live ones have been given their suggestions.
        """
        read: set[names.Name] = set()
        with self._finishing():
            with suppress(UnavailableError):
                self._retrieval()  # a wrong setting shows before any work is done
            for batch in batches(items, text_chars, max_items=1000, max_size=2_000_000):
                self._store(batch, cause, on_refusal)
                read.update((one.source, one.ticket_id) for one in batch if suggest and isinstance(one, Update))
                self._work_off()
                if "model" in self._failures:
                    break
            self._expire_and_drain()
            # Last, so that a ticket finds every earlier one wherever it stands in the files.
            with self._context.database.read() as tx:
                tickets = [ticket for ticket in names.named(tx, read) if not ticket.deleted]
            if not (self._failures or self._relays[Stream.RETRIEVAL].failure):
                with self._apart("suggestions"):
                    self._suggest([ticket.ref for ticket in tickets])
                self._work_off()
        return tickets

    def finish(self) -> None:
        """Returns when nothing that is stored waits any more."""
        with self._finishing():
            self._expire_and_drain()

    @contextmanager
    def _finishing(self) -> Generator[None]:
        """Ends with the purge, and with the first failure if there was any."""
        self._refuse_a_fleets_database()
        self._failures.clear()
        try:
            yield
            with self._apart("index"):
                self._retrieval()
            with self._apart("purge"):
                erasure.purge(self._context.database, self._opened)
        finally:
            if self._opened:
                self._opened.index.close()
            self._opened = None
        for failure in self._failures.values():
            raise failure
        for stream, relay in self._relays.items():
            if relay.failure:
                raise UnavailableError(f"events of the stream {stream} are kept for the next time: {relay.failure}")

    @contextmanager
    def _apart(self, duty: str) -> Generator[None]:
        try:
            yield
        except TicketsegError as failure:
            self._failures[duty] = failure

    def _retrieval(self) -> Retrieval:
        self._opened = self._opened or Retrieval.open(self._context.database, self._context.settings)
        return self._opened

    def _suggest(self, ticket_refs: Sequence[int]) -> None:
        limit = BatchLimit(self._context.database, "suggestions", _SUGGESTIONS_AT_ONCE)
        self._context.retry(partial(limit.each, ticket_refs, self._retrieval().suggest), unless=StuckError)

    def _expire_and_drain(self) -> None:
        if days := self._context.settings.retention_days:
            with self._apart("expiry"):
                self.progress.expired_tickets += erasure.expire(self._context.database, erasure.days_ago(days))
        self._work_off()
        # The leases of a killed run have yet to expire, or another run holds them.
        while self._may_segment_more():
            time.sleep(_IDLE_SECONDS)
            self._work_off()

    def _refuse_a_fleets_database(self) -> None:
        with self._context.database.read() as tx:
            workers = heartbeats.living(tx)
        if workers:
            raise SettingError(
                f"workers are running on {self._context.database} ({workers[0].role}, {workers[0].place}), and this "
                "command would keep their events from Kafka: use `ticketseg publish`, another --db, or stop them"
            )

    def _store(self, batch: Sequence[Read], cause: Cause, on_refusal: Callable[[Refusal], None]) -> None:
        # Each arrives after the one before it, so that tickets without a date are ordered as in their file.
        now = datetime.now(UTC)
        incoming = [Incoming(one, now + timedelta(microseconds=place), cause) for place, one in enumerate(batch)]
        ingested = self._context.retry(partial(self._ingest.store, incoming), unless=StuckError)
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
        return Segment(self._context, self._load_model(), deadline_ends_process=self._deadline_ends_process)

    def _work_off(self) -> None:
        self._dispatch.reclaim()
        while True:
            while sent := sum(relay.turn() for relay in self._relays.values()):
                self.progress.routed_events += sent
            if "model" in self._failures:
                return
            leases = self._dispatch.overdue() + self._dispatch.offer()
            if not leases:
                return
            for lease_id in leases:
                self._process(lease_id)

    def _process(self, lease_id: int) -> None:
        if self._context.stopping.is_set():
            raise StoppedError  # the rest of a backlog waits for the next start
        if "model" not in self._failures:
            try:
                self.progress.segmented_parts += self._segment.process(lease_id)
            except StuckError as stuck:
                self._failures["segment"] = stuck
            except TicketsegError as failure:
                self._failures["model"] = failure

    def _deliver(self, stream: Stream, messages: Sequence[Message]) -> Undelivered | None:
        if self._context.stopping.is_set():
            raise StoppedError
        self._refuse_a_fleets_database()  # one may have started meanwhile
        try:
            self._context.retry(partial(self._follow, stream, messages), unless=UnavailableError)
        except TooSlowError:
            raise  # the relay comes again with less
        except TicketsegError as failure:
            return Undelivered(str(failure), unsent=messages)
        except Exception as bug:  # noqa: BLE001 - loud, but the other streams go on
            log.exception("a stream's consumer failed", stream=stream)
            return Undelivered(f"its consumer raised {type(bug).__name__}, which is a bug", unsent=messages)
        for receive in self._receivers:
            receive(messages)
        return None

    def _follow(self, stream: Stream, messages: Sequence[Message]) -> None:
        if stream is Stream.LOGS:
            self._logs.receive(messages)
        elif stream is Stream.RETRIEVAL:
            tickets = {one.ticket_ref for one in messages if one.ticket_ref}
            self._retrieval().follow(tickets)
            if self._suggests_at_once:
                self._retrieval().suggest(tickets)

    def _may_segment_more(self) -> bool:
        """Not after a failure that may be what keeps the rest waiting."""
        stopped = all(self._relays[stream].failure for stream in (Stream.LOGS, Stream.RETRIEVAL))
        with self._context.database.read() as tx:
            return not (stopped or {"model", "segment"} & self._failures.keys() or inbox.is_empty(tx))
