"""Dispatch: waiting parts are leased in batches, within the bounds, and lost leases are taken back."""

import logging
import time

from ....storage.db.database import Database
from ....storage.queues import backlog, inbox, outbox
from ...settings import Settings
from ...telemetry import metrics
from ...telemetry.log import log_tickets
from ..batch_limits import BatchLimit

_RESEND_SECONDS = 3.0
_OUTBOX_LOOK_SECONDS = 0.5


class Dispatch:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._limit = BatchLimit(database, "dispatch", settings.batch_parts)
        self._outbox_size = 0
        self._outbox_looked_at = float("-inf")
        self._parts_since_look = 0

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
        """The ids of leases that nobody has started for a while, to be sent again. A second hint does no harm."""
        with self._database.write() as tx:
            return list(inbox.offer_again(tx, seconds=_RESEND_SECONDS))

    def reclaim(self) -> None:
        """Lets the parts of expired leases wait again, and forgets old finished ones."""
        with self._database.write() as tx:
            names = inbox.release_expired(tx)
            backlog.prune_finished(tx)
        metrics.EXPIRED.add(len(names))
        log_tickets("lease expired", names, level=logging.WARNING)
