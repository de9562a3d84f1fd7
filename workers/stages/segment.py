"""Segment: one lease, one model batch, one transaction."""

import faulthandler
import logging
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol, TextIO, TypeVar

from sqlalchemy import Connection

from ...schemas.errors import BadInputError, UnavailableError
from ...schemas.spans import Range, Span
from ...storage import inbox, results
from ...storage.inbox import Job
from .. import metrics
from ..lifetime import Context
from ..logs import log, log_tickets
from ..settings import Settings

T = TypeVar("T")


class Model(Protocol):
    """What this stage needs of a `Segmenter`."""

    @property
    def version(self) -> str: ...

    def segment(
        self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]] | None = None
    ) -> list[list[Span]]: ...


def load_model(settings: Settings) -> Model:
    from ...model import Segmenter  # late, as it brings torch

    return Segmenter.load(settings.model, settings.device)


class Segment:
    """If the model passes its deadline, the process ends and leaves its stack in `last_words` or on standard error."""

    def __init__(self, context: Context, model: Model, last_words: TextIO | None = None) -> None:
        self._last_words = last_words or sys.__stderr__ or sys.stderr
        self._context = context
        self._settings = context.settings
        self._model = model

    def process(self, lease_id: int) -> int:
        """Works off a lease, unless someone else has it. Returns how many parts were committed.

        The order is the guarantee. The start is committed before the model runs, so a part that kills the process
        is found out. Spans, routed events and the end of the lease are then committed together or not at all.
        """
        jobs = self._write(lambda tx: inbox.start(tx, lease_id, seconds=self._settings.lease_seconds))
        if not jobs:
            return 0
        if jobs[0].attempts > self._settings.max_attempts:
            self._give_up(lease_id, jobs[0], f"{jobs[0].failure}, in {self._settings.max_attempts} attempts alone")
            return 0
        began = time.monotonic()
        try:
            with self._renewing(lease_id):
                spans = self._infer(lease_id, jobs)
                if spans is None:
                    return 0
                done = self._write(lambda tx: results.commit(tx, lease_id, jobs, spans, self._model.version))
        except BadInputError as refusal:
            self._fail(lease_id, f"storing its spans failed: {refusal}")
            return 0
        except (KeyboardInterrupt, SystemExit):
            self._hand_back(lease_id, jobs)
            raise
        metrics.SEGMENTED.add(len(done), self._model.version)
        metrics.SEGMENTED_CHARS.add(sum(len(job.text.text) for job in done))
        names = (job.ticket_name for job in done)
        log_tickets("segmented", names, lease=lease_id, parts=len(done), seconds=round(time.monotonic() - began, 3))
        return len(done)

    def _infer(self, lease_id: int, jobs: Sequence[Job]) -> list[list[Span]] | None:
        """None if the model failed; the lease is released then."""
        texts = [job.text.text for job in jobs]
        seconds = self._settings.deadline_seconds + sum(map(len, texts)) / self._settings.deadline_chars_per_second
        metrics.beat(seconds)
        began = time.monotonic()
        try:
            with _exit_after(seconds, self._last_words):
                spans = self._model.segment(texts, [job.text.code_blocks for job in jobs])
        except Exception as error:  # noqa: BLE001 - whatever a text makes the model raise
            log.exception("the model failed", lease=lease_id)
            self._fail(lease_id, f"the model raised {type(error).__name__}")
            return None
        metrics.MODEL_SECONDS.observe(time.monotonic() - began)
        return spans

    def _fail(self, lease_id: int, failure: str) -> None:
        metrics.FAILED_BATCHES.add()
        names = self._write(lambda tx: inbox.release(tx, lease_id, failure))
        log_tickets("to be tried again", names, level=logging.WARNING, lease=lease_id, reason=failure)

    def _give_up(self, lease_id: int, job: Job, reason: str) -> None:
        if self._write(lambda tx: results.give_up(tx, lease_id, job, reason)):
            log.error("dead letter", reason=reason, tickets=[job.ticket_name])

    def _hand_back(self, lease_id: int, jobs: Sequence[Job]) -> None:
        """Being told to stop costs no attempt. Without a database, the lease is left to expire."""
        with suppress(UnavailableError), self._context.database.write() as tx:
            inbox.release(tx, lease_id)
            inbox.refund(tx, jobs)

    def _write(self, work: Callable[[Connection], T]) -> T:
        def attempt() -> T:
            with self._context.database.write() as tx:
                return work(tx)

        return self._context.patiently(attempt)

    @contextmanager
    def _renewing(self, lease_id: int) -> Generator[None]:
        finished = threading.Event()
        seconds = self._settings.lease_seconds

        def renew() -> None:
            while not finished.wait(seconds / 5):
                with suppress(UnavailableError), self._context.database.write() as tx:
                    inbox.renew(tx, lease_id, seconds=seconds)

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            finished.set()


@contextmanager
def _exit_after(seconds: float, last_words: TextIO) -> Generator[None]:
    """Ends the process, with the stack of what hung. Only this watchdog works while native code holds the GIL."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=last_words)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
