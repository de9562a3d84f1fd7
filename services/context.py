"""What every stage has around it: its settings, its database, a way to stop, and retries through outages."""

import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ..schemas.errors import UnavailableError
from ..storage.db.database import ConflictError, Database
from .settings import Settings
from .telemetry import metrics
from .telemetry.log import log

T = TypeVar("T")

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 3.0
_REMINDER_SECONDS = 60.0


class StoppedError(Exception):
    """The role was told to stop while it waited for a server. What it held is not acknowledged, so it comes again."""


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    stopping: threading.Event = field(default_factory=threading.Event)

    def stop_on_signals(self) -> None:
        """SIGTERM and Ctrl-C let the batch in hand finish."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda _number, _frame: self.stop())

    def stop(self) -> None:
        """Asks the role to stop, and ends the process if it has not within the grace period."""

        def insist() -> None:
            self.stopping.set()
            time.sleep(self.settings.grace_seconds)
            log.warning("did not stop in time: the batch in hand comes again")
            os._exit(1)

        threading.Thread(target=insist, daemon=True).start()  # a signal may interrupt the holder of the event's lock

    def raise_if_stopping(self) -> None:
        if self.stopping.is_set():
            raise StoppedError

    def retry(self, work: Callable[[], T], unless: type[UnavailableError] | None = None) -> T:
        """Calls `work` until no server that it needs is unavailable, however long that takes.

        `unless` is a kind of failure for which the caller knows better than to wait.
        """
        pause, reported, reported_at = _FIRST_PAUSE_SECONDS, None, 0.0
        while True:
            metrics.beat()
            try:
                return work()
            except ConflictError as conflict:
                log.info("trying again", reason=str(conflict))
                continue
            except UnavailableError as outage:
                if unless and isinstance(outage, unless):
                    raise
                metrics.LAST_OUTAGE.set(time.time())
                if str(outage) != reported or time.monotonic() - reported_at > _REMINDER_SECONDS:
                    reported, reported_at = str(outage), time.monotonic()
                    log.warning("waiting for a server", reason=reported)
            if self.stopping.wait(pause):
                raise StoppedError
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
