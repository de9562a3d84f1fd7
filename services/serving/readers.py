"""Reading and masking in processes of their own.

The deadline for reading is a signal, which reaches only a main thread, and requests are handled on others.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from ...intake.options import ReadOptions
from ...intake.readers.messages import read_message
from ...intake.runs import Run
from ...schemas.errors import UnavailableError
from ..inputs.reading import Read, read_guarded, unless_it_has_runs, with_runs_read
from ..settings import Settings
from ..telemetry.log import configure_logging

T = TypeVar("T")

_PROCESSES = 2  # so that one slow body does not hold up the rest


class Readers:
    """A process starts when it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._replacing = threading.Lock()
        self._pool = self._new_pool()

    def read(
        self,
        body: bytes,
        options: ReadOptions,
        position: str,
        headers: Mapping[str, bytes],
        without_known: Callable[[Sequence[Read | Run]], Sequence[Read | Run]] = list,
    ) -> list[Read]:
        """`without_known` takes out the runs that need not be read."""
        reading = partial(read_message, body, options, position=position, headers=headers)
        message = without_known(self._in_child(partial(read_guarded, reading, options, position, self._settings)))
        finishing = partial(with_runs_read, message, options, position, self._settings)
        return unless_it_has_runs(message) or self._in_child(finishing)

    def _in_child(self, work: Callable[[], T]) -> T:
        pool = self._pool
        try:
            return pool.submit(work).result()
        except BrokenProcessPool:
            with self._replacing:
                if self._pool is pool:
                    self._pool = self._new_pool()
            raise UnavailableError("a reading process died, and is started again") from None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(_PROCESSES, context, begin_child, (self._settings.log_level,))


def begin_child(log_level: str) -> None:
    """Ctrl-C reaches us too, and must let the requests in hand finish; a killed server leaves no orphan."""
    configure_logging(log_level, "serve")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
