"""Ingest: read events go into the database, the unreadable ones as dead letters."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ....schemas.errors import BadInputError
from ....schemas.routed import Cause, ticket_name
from ....schemas.updates import Arrival, Refusal, Skip, Update
from ....storage.queues import dead_letters, inbox, outbox
from ....storage.queues.dead_letters import KafkaPosition, Unreadable
from ...context import Context
from ...delivery.own_notes import without_own_notes
from ...telemetry import metrics
from ...telemetry.log import log, log_tickets
from ...tickets import changes
from ..batch_limits import BatchLimit
from ..contract import Stage

_EVENTS_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Incoming:
    item: Update | Refusal | Skip
    arrived_at: datetime
    cause: Cause = Cause.LIVE
    record: KafkaPosition | None = None

    @property
    def subject(self) -> Hashable:
        """Events with the same must be applied in their order."""
        return (self.item.source, self.item.ticket_id) if isinstance(self.item, Update) else self.record or id(self)


@dataclass(slots=True)
class Ingested:
    taken: int = 0
    ignored: int = 0
    """Nothing new, or of a deleted ticket."""
    skipped: int = 0
    refusals: list[Refusal] = field(default_factory=list[Refusal])


class Ingest(Stage[Incoming]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._limit = BatchLimit(self._database, "ingest", _EVENTS_AT_ONCE)
        self._digests = self._database.query(changes.load_digests)

    def submit(self, batch: Sequence[Incoming], *, thorough: bool = False) -> Ingested:
        """Each event is applied, or becomes a dead letter. `thorough` is that of `BatchLimit.each`."""
        done: list[Ingested] = []
        self._limit.each(
            batch, lambda some: done.extend(self._store_or_refuse(some)), lambda one: one.subject, thorough=thorough
        )
        return Ingested(
            sum(one.taken for one in done),
            sum(one.ignored for one in done),
            sum(one.skipped for one in done),
            [refusal for one in done for refusal in one.refusals],
        )

    def full_of(self, causes: Iterable[Cause]) -> list[Cause]:
        """The causes whose events should stay where they are for now. History never counts against live."""
        max_backlog = self._settings.max_backlog
        # Changes of fields and deletions reach the outbox without passing dispatch, which stops at `max_outbox`.
        bounds = {cause: self._settings.max_outbox * (2 if cause is Cause.LIVE else 1) for cause in causes}
        with self._database.read() as tx:
            unsent = outbox.size(tx, up_to=max(bounds.values()))
            return [
                cause
                for cause, max_outbox in bounds.items()
                if unsent >= max_outbox or inbox.backlog(tx, cause, up_to=max_backlog) >= max_backlog
            ]

    def _store_or_refuse(self, batch: Sequence[Incoming]) -> list[Ingested]:
        try:
            return [self._store(batch)]
        except BadInputError as error:
            if len(batch) == 1:
                return [self._store([_refused(batch[0], error)])]
        # The database refuses a value that the readers let through: find it, and keep the rest.
        return self._store_or_refuse(batch[: len(batch) // 2]) + self._store_or_refuse(batch[len(batch) // 2 :])

    def _without_own_notes(self, batch: Sequence[Incoming]) -> list[Incoming]:
        items = without_own_notes(self._database, [one.item for one in batch])
        return [one if item is one.item else replace(one, item=item) for one, item in zip(batch, items, strict=True)]

    def _store(self, batch: Sequence[Incoming]) -> Ingested:
        batch = self._without_own_notes(batch)
        arrivals = [Arrival(one.item, one.arrived_at, one.cause) for one in batch if isinstance(one.item, Update)]
        unreadable = [Unreadable(one.item, one.record) for one in batch if isinstance(one.item, Refusal)]
        with self._database.write() as tx:
            applied = changes.apply(tx, self._digests, arrivals)
            dead_letters.add_unreadable(tx, unreadable)

        log_tickets("ingested", applied.taken)
        log_tickets("ignored", applied.ignored)
        passed_over = [one.item for one in batch if isinstance(one.item, Skip)]
        skips = Counter(skip.reason for skip in passed_over if not skip.repeats)
        for reason, count in skips.items():
            log.info("skipped", reason=reason, events=count)
        refusals = [refusal for refusal, _ in unreadable]
        for refusal in refusals:
            names = [ticket_name(refusal.source, refusal.ticket_id)] if refusal.source and refusal.ticket_id else []
            log.warning("dead letter", position=refusal.position, reason=refusal.reason, tickets=names)
        ignored = len(applied.ignored) + sum(skip.repeats for skip in passed_over)
        counts = {"taken": len(applied.taken), "ignored": ignored, "skipped": skips.total()}
        for outcome, count in (counts | {"refused": len(refusals)}).items():
            metrics.EVENTS.add(count, outcome)
        return Ingested(**counts, refusals=refusals)


def _refused(incoming: Incoming, error: BadInputError) -> Incoming:
    update = incoming.item
    if not isinstance(update, Update):
        raise error
    position = str(incoming.record or f"ticket {ticket_name(update.source, update.ticket_id)}")
    refusal = Refusal(position, str(error), update.source, update.ticket_id)
    return Incoming(refusal, incoming.arrived_at, incoming.cause, incoming.record)
