"""Running the model within a deadline, and telling a text that it cannot take from a device that is broken."""

import faulthandler
import math
import socket
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Protocol, TextIO

from ...schemas.errors import TicketsegError, UnavailableError
from ...schemas.spans import Range, Span
from ...storage.db.database import Database
from ...storage.queues.troubles import Kind
from ..settings import Settings
from ..telemetry import metrics
from ..telemetry.log import log
from ..telemetry.notices import Notice

KNOWN_GOOD_TEXT = (
    "Since the upgrade the service does not start, and /var/log/app.log ends like this:\n\n"
    'Traceback (most recent call last):\n  File "/srv/app/main.py", line 7, in <module>\n    serve(port)\n'
    "OSError: [Errno 98] Address already in use\n\nWhat can I do about it?"
)
_LEAST_CHECK_SECONDS = 10.0  # it is often a process's first call, which is slow
_LAST_LINE_SECONDS = 0.5


class Model(Protocol):
    """What the pipeline needs of a `Segmenter`."""

    @property
    def version(self) -> str: ...

    def segment(
        self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]] | None = None
    ) -> list[list[Span]]: ...


class DeviceError(UnavailableError):
    """The model fails on a known good text, so no ticket is to blame."""


def deadline_seconds(settings: Settings, texts: Sequence[str]) -> float:
    seconds = settings.deadline_seconds + sum(map(len, texts)) / settings.deadline_chars_per_second
    return max(seconds, _LEAST_CHECK_SECONDS) if list(texts) == [KNOWN_GOOD_TEXT] else seconds


def failure_of(error: Exception) -> str:
    """A foreign exception's message may quote the text."""
    return str(error) if isinstance(error, TicketsegError) else f"the model raised {type(error).__name__}"


class DeviceNotice(Notice):
    def __init__(self, database: Database, settings: Settings) -> None:
        super().__init__(database, Kind.MODEL, f"device {settings.device} on {socket.gethostname()}")
        self._seconds = 60 + settings.deadline_seconds  # a new process loads the model, and may then hang

    def report_broken(self, reason: str) -> None:
        self.report(reason, stopped=True, seconds=self._seconds)


class Inference:
    """With `ends_process`, a model that passes its deadline ends this process and leaves its stack in `stack_file`.

    Without it, the model must keep the deadline itself.
    """

    def __init__(
        self, model: Model, settings: Settings, *, ends_process: bool, stack_file: TextIO | None = None
    ) -> None:
        self._model = model
        self._settings = settings
        self._ends_process = ends_process
        self._stack_file = stack_file or sys.__stderr__ or sys.stderr

    def segment(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Span]]:
        seconds = deadline_seconds(self._settings, texts)
        metrics.beat(seconds)
        is_check = list(texts) == [KNOWN_GOOD_TEXT]
        with _exit_after(seconds, self._stack_file, is_check) if self._ends_process else nullcontext():
            found = self._model.segment(texts, code_blocks)
        if not math.isfinite(sum(span.confidence for spans in found for span in spans)):
            raise UnavailableError("the model's confidences are not finite")
        return found

    def check(self) -> None:
        """Raises `DeviceError` unless the model can segment a known good text."""
        try:
            self.segment([KNOWN_GOOD_TEXT], [()])
        except Exception as error:  # noqa: BLE001 - whatever a broken device makes the model raise
            raise DeviceError(
                f"the model fails on a known good text, so no ticket is to blame: {failure_of(error)}"
            ) from None


@contextmanager
def _exit_after(seconds: float, stack_file: TextIO, is_check: bool) -> Generator[None]:
    """Only faulthandler's watchdog works while native code holds the GIL. Where it can, a line says why first."""
    suspect = "a known good text: its device is broken" if is_check else "a batch, which is kept and comes again"
    last_line = threading.Timer(
        seconds, log.error, [f"the process ends, as the model passed its deadline on {suspect}"]
    )
    last_line.daemon = True
    last_line.start()
    faulthandler.dump_traceback_later(seconds + _LAST_LINE_SECONDS, exit=True, file=stack_file)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        last_line.cancel()
