"""Dispatch: waiting parts are leased in batches, within the bounds, and lost leases are taken back."""

import logging
import time
from typing import Never, Protocol

from ....storage.queues import backlog, inbox, outbox
from ...context import Context
from ...telemetry import metrics
from ...telemetry.log import log_tickets
from ..batch_limits import BatchLimit
from ..contract import Stage

_TICK_SECONDS = 1.0
_RESEND_SECONDS = 3.0
_OUTBOX_LOOK_SECONDS = 0.5


class LeaseQueue(Protocol):
    """Carries the ids of leases to `Segment`. It may lose or repeat them, as the database knows what is unfinished."""

    def send(self, lease_id: int) -> None: ...

    def queue_length(self) -> int: ...


class Dispatch(Stage[Never]):
    def __init__(self, context: Context, queue: LeaseQueue) -> None:
        super().__init__(context)
        self._queue = queue
        self._queue_has_room = False
        self._next_tick = self._reclaim_from = 0.0
        self._limit = BatchLimit(self._database, "dispatch", self._settings.batch_parts)
        self._outbox_size = 0
        self._outbox_looked_at = float("-inf")
        self._parts_since_look = 0

    def poll(self) -> int:
        """Sends new leases to the queue and, once a tick, those that seem to be lost."""
        leases: list[int] = []
        if time.monotonic() >= self._next_tick:
            if time.monotonic() >= self._reclaim_from:
                self.reclaim()
            queue_length = self._queue.queue_length()
            self._queue_has_room = queue_length < self._settings.max_batches_in_flight
            if queue_length < self._settings.max_offered_batches:  # else the ids are still there, and no worker is
                leases += self.overdue()
            self._next_tick = time.monotonic() + _TICK_SECONDS
        if self._queue_has_room:
            leases += self.offer()
        for lease_id in leases:
            self._queue.send(lease_id)
        return len(leases)

    @property
    def seconds_to_next_tick(self) -> float:
        return max(0.0, self._next_tick - time.monotonic())

    def defer_reclaiming(self) -> None:
        """After an outage every lease looks expired: living workers get the time to renew theirs."""
        self._next_tick, self._reclaim_from = 0.0, time.monotonic() + self._settings.lease_seconds / 2

    def offer(self) -> list[int]:
        """Leases new batches, and returns their ids.

        Few batches wait for a worker at any time, and only full ones behind the first. So a lone part leaves at once,
        parts that arrive while the workers are busy gather into one batch, and a live part has little history in front.
        """
        return self._limit.attempt(self._offer)

    def _offer(self, max_parts: int) -> list[int]:
        settings = self._settings
        offers: list[inbox.Offer] = []
        with self._database.write() as tx:
            is_due = time.monotonic() - self._outbox_looked_at > _OUTBOX_LOOK_SECONDS
            if is_due or self._parts_since_look > settings.max_outbox / 40:
                self._outbox_size = outbox.size(tx, up_to=settings.max_outbox)
                self._outbox_looked_at, self._parts_since_look = time.monotonic(), 0
            offered, started = inbox.count_leases(tx)
            room = min(settings.max_offered_batches, settings.max_batches_in_flight - started) - offered
            while len(offers) < room and self._outbox_size < settings.max_outbox:
                offer = inbox.offer(
                    tx,
                    max_parts=max_parts,
                    max_chars=settings.batch_chars,
                    seconds=_RESEND_SECONDS,
                    live_only=2 * self._outbox_size >= settings.max_outbox,
                    full_only=offered + len(offers) > 0,
                )
                if offer is None:
                    break
                offers.append(offer)
                self._parts_since_look += len(offer.ticket_names)
        metrics.DISPATCHED.add(len(offers))
        for offer in offers:
            log_tickets("dispatched", offer.ticket_names, lease=offer.lease_id)
        return [offer.lease_id for offer in offers]

    def overdue(self) -> list[int]:
        """The ids of leases that nobody has started for a while, to be sent again. A repeat does no harm."""
        return list(self._database.transact(inbox.offer_again, seconds=_RESEND_SECONDS))

    def reclaim(self) -> None:
        """Lets the parts of expired leases wait again, and forgets old finished ones."""
        with self._database.write() as tx:
            names = inbox.release_expired(tx)
            backlog.prune_finished(tx)
        metrics.EXPIRED.add(len(names))
        log_tickets("lease expired", names, level=logging.WARNING)
