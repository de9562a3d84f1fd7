"""Retention and purges in a fleet. `dispatch` sees to them, as every fleet has one; any number of workers may."""

import time
from contextlib import nullcontext

from ...analysis.search import NoIndexError
from ...schemas.errors import TicketsegError
from ...storage.queues import heartbeats, purges
from ..context import Context
from ..pipeline.batch_limits import StuckError
from ..pipeline.stages.retrieval import Retrieval
from ..telemetry.log import log
from . import erasure

_TICK_SECONDS = 2.0
_EXPIRY_SECONDS = 600.0
_RETRY_SECONDS = 15.0
# A purge rewrites the index. A rest in proportion bounds its share of a core that the model needs.
_REST_PER_PURGE = 20
_LONGEST_REST_SECONDS = purges.OVERDUE_SECONDS / 3


def keep_up(context: Context) -> None:
    """For a thread of its own. Nothing that fails here ends the role."""
    upkeep = Upkeep(context)
    while True:
        try:
            upkeep.do_what_is_due()
            pause = _TICK_SECONDS
        except Exception:  # noqa: BLE001 - loud, but tickets must still be dispatched
            log.exception("upkeep failed, and is tried again")
            pause = _RETRY_SECONDS
        if context.stopping.wait(pause):
            return


class Upkeep:
    """Expiry and the purge fail and wait apart. `retrieval` is given by the role that keeps the index."""

    def __init__(self, context: Context, retrieval: Retrieval | None = None) -> None:
        self._context = context
        self._database = context.database
        self._settings = context.settings
        self._retrieval = retrieval
        self._due_at = {self._expire: 0.0, self._purge: 0.0}

    def do_what_is_due(self) -> None:
        for duty, due_at in self._due_at.items():
            if time.monotonic() < due_at:
                continue
            self._due_at[duty] = time.monotonic() + _RETRY_SECONDS
            try:
                rest_seconds = duty()
            except NoIndexError:
                raise
            except TicketsegError as failure:
                log.warning("upkeep is put off", reason=str(failure))
                rest_seconds = max(_RETRY_SECONDS, failure.rest_seconds if isinstance(failure, StuckError) else 0)
            self._due_at[duty] = time.monotonic() + rest_seconds

    def _expire(self) -> float:
        if not (days := self._settings.retention_days):
            return float("inf")
        erasure.expire(self._database, erasure.days_ago(days))
        return min(_EXPIRY_SECONDS, days * 86_400 / 10)

    def _purge(self) -> float:
        began = time.monotonic()
        if not erasure.purge(self._context, self._retrieval) and not self._retrieval:
            self._purge_index_without_role()
        return min(_REST_PER_PURGE * (time.monotonic() - began), _LONGEST_REST_SECONDS)

    def _purge_index_without_role(self) -> None:
        """Such as one that `reindex` built for a fleet without `retrieval`, if it is within reach."""
        if any(worker.role == "retrieval" for worker in self._database.query(heartbeats.living)):
            return
        with Retrieval.with_existing_index(self._context) or nullcontext() as retrieval:
            if retrieval and retrieval.has_the_index_in_use():
                erasure.purge(self._context, retrieval)
