"""The server's model, in a process of its own: a text that hangs or kills it then costs only that process."""

import multiprocessing
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from ...schemas.errors import SettingError, TicketsegError, UnavailableError
from ...schemas.spans import Range, Span
from ..pipeline.inference import deadline_seconds, failure_of
from ..pipeline.stages import segment
from ..settings import Settings
from ..telemetry.log import log
from .readers import begin_child

_LOAD_SECONDS = 600.0  # longer than any model's load


class ModelProcess:
    """For one thread at a time. A process that has ended is replaced at the next call."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: tuple[BaseProcess, Any] | None = None  # with our end of its pipe
        self._has_failed = False
        self.version = ""
        self._start()

    def segment(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]] | None = None) -> list[list[Span]]:
        if not (self._child and self._child[0].is_alive()):
            self._start()
        try:
            found = self._ask((list(texts), code_blocks), deadline_seconds(self._settings, texts))
        except TicketsegError:
            if self._has_failed:  # twice in a row; a CUDA error stays for the life of its process
                self._end()
            self._has_failed = True
            raise
        self._has_failed = False
        return found

    def _start(self) -> None:
        self._end()
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self._settings), name="model", daemon=True)
        with theirs:
            process.start()
        self._child, self._has_failed = (process, ours), False
        try:
            self.version = self._ask(None, _LOAD_SECONDS)
        except TicketsegError:
            self._end()
            raise

    def _ask(self, question: Any, seconds: float) -> Any:
        assert self._child
        _, pipe = self._child
        try:
            if question:
                pipe.send(question)
            answer = pipe.recv() if pipe.poll(seconds) else None
            lost = "the model passed its deadline"
        except (EOFError, OSError):
            answer, lost = None, "the model's process died"
        if answer is None:
            self._end()
            raise UnavailableError(lost)
        if isinstance(answer, TicketsegError):
            raise answer
        return answer

    def _end(self) -> None:
        if self._child:
            process, pipe = self._child
            self._child = None
            process.kill()
            process.join(1)  # one that is stuck in a driver takes longer, and is reaped later
            pipe.close()


def _serve(pipe: Connection, settings: Settings) -> None:
    begin_child(settings.log_level)
    with suppress(EOFError, OSError):  # the server has gone
        try:
            model = segment.load_model(settings)
        except Exception as error:  # noqa: BLE001 - the default report is no JSON
            log.exception("the model does not load")
            pipe.send((SettingError if isinstance(error, SettingError) else UnavailableError)(failure_of(error)))
            return
        pipe.send(model.version)
        while True:
            texts, code_blocks = pipe.recv()
            try:
                answer = model.segment(texts, code_blocks)
            except Exception as error:  # noqa: BLE001 - whatever a text makes the model raise
                log.exception("the model failed")
                answer = UnavailableError(failure_of(error))
            pipe.send(answer)
