"""What the requests of one server share."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

from fastapi import Depends, Request

from ...schemas.errors import BadInputError, UnavailableError
from ...schemas.events import BodyFormat
from ...schemas.spans import Range, Span
from ...schemas.updates import PartText, Refusal, Update
from ...services.connection import open_database
from ...services.context import Context
from ...services.pipeline.inference import Inference, Model, failure_of
from ...services.pipeline.stages.ingest import Ingest
from ...services.settings import Settings
from .readers import Readers

MAX_TEXT_CHARS = 200_000
"""Of a text that is segmented on demand, while other requests and the pipeline wait for the model."""
_TURN_SECONDS = 60.0


class SharedModel:
    """Loaded on first use, and used by one thread at a time. The model itself must keep the deadline."""

    def __init__(self, load: Callable[[], Model], settings: Settings) -> None:
        self._load = load
        self._settings = settings
        self._loaded: Model | None = None
        self._lock = threading.RLock()

    def loaded(self) -> Model:
        """For the pipeline, which waits for its turn however long, and deals with failures itself."""
        with self._lock:
            self._loaded = self._loaded or self._load()
            return _InTurn(self._loaded, self._lock)

    @property
    def version(self) -> str:
        return (self._loaded or self.loaded()).version

    def segment(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Span]]:
        """For a request. A text that the model cannot take is bad input, and a broken device an outage."""
        if not self._lock.acquire(timeout=_TURN_SECONDS):
            raise UnavailableError("the model is busy")
        try:
            inference = Inference(self.loaded(), self._settings, ends_process=False)
            try:
                return inference.segment(texts, code_blocks)
            except Exception as error:  # noqa: BLE001 - whatever a text makes the model raise
                inference.check()
                raise BadInputError(f"this text cannot be segmented: {failure_of(error)}") from None
        finally:
            self._lock.release()


@dataclass(frozen=True)
class _InTurn:
    model: Model
    lock: AbstractContextManager[object]

    @property
    def version(self) -> str:
        return self.model.version

    def segment(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]] | None = None) -> list[list[Span]]:
        with self.lock:
            return self.model.segment(texts, code_blocks)


class ServerState:
    """Opens nothing until it is used, so that the server starts during an outage too."""

    def __init__(self, settings: Settings, load_model: Callable[[], Model]) -> None:
        self.settings = settings
        self.database = open_database(settings, unattended=True)
        # Pools of their own: analysts must not crowd out webhooks, and an export takes as long as its reader does.
        self.for_intake = open_database(settings, unattended=True)
        self.for_long_work = open_database(settings)
        self.readers = Readers(settings)
        self.model = SharedModel(load_model, settings)
        self.arrivals = threading.Event()
        """Set when events have been stored."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.readers.close()
        for database in (self.database, self.for_intake, self.for_long_work):
            database.engine.dispose()

    @cached_property
    def ingest(self) -> Ingest:
        return Ingest(Context(self.settings, self.for_intake))

    def prepared(self, text: str, body_format: BodyFormat) -> PartText:
        """A text as a ticket's body would be stored: converted and masked, within the same limits."""
        event = json.dumps({"ticket_id": "text", "body": text, "body_format": body_format}).encode()
        options = self.settings.read.model_copy(update={"mapping": {}})
        [read] = self.readers.read(event, options, "the text", {})
        if isinstance(read, Refusal):
            raise BadInputError(read.reason)
        return read.body if isinstance(read, Update) and read.body else PartText("")


async def _state(request: Request) -> ServerState:
    return request.app.state.server


State = Annotated[ServerState, Depends(_state)]
