"""What the requests of one server share."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Self

from ...intake.runs import Run
from ...schemas.errors import BadInputError, UnavailableError
from ...schemas.events import BodyFormat
from ...schemas.routed import Cause
from ...schemas.updates import PartText, Refusal, Update
from ...storage.db.database import ConflictError
from ..connection import open_database
from ..context import Context
from ..inputs.reading import Read
from ..inputs.threads import without_known_runs
from ..pipeline.inference import Model
from ..pipeline.stages.ingest import Incoming, Ingest, Ingested
from ..settings import Settings
from .file_readers import FileReaders
from .readers import Readers
from .shared_model import SharedModel


class ServerState:
    """Opens nothing until it is used, so that the server starts during an outage too."""

    def __init__(self, settings: Settings, load_model: Callable[[], Model]) -> None:
        self.settings = settings
        self.database = open_database(settings, unattended=True)
        # Pools of their own: analysts must not crowd out webhooks, and an export takes as long as its reader does.
        self.for_intake = open_database(settings, unattended=True)
        self.for_long_work = open_database(settings)
        self.readers = Readers(settings)
        self.file_readers = FileReaders(settings)
        self.runs_pipeline = False
        self.model = SharedModel(load_model, settings)
        self.arrivals = threading.Event()
        """Set when events have been stored."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.readers.close()
        self.file_readers.close()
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

    def read(self, body: bytes, source: str, position: str, headers: Mapping[str, bytes]) -> list[Read]:
        """A request's events, for `store`."""
        options = self.settings.read.model_copy(update={"source": source})
        return self.readers.read(body, options, position, headers, self._without_known_runs)

    def store(self, items: Sequence[Read], cause: Cause) -> Ingested:
        """Returns after the commit."""
        now = datetime.now(UTC)
        # Each arrives after the one before it, so that tickets without a date are ordered as they were sent.
        batch = [Incoming(item, now + timedelta(microseconds=place), cause) for place, item in enumerate(items)]
        try:
            stored = self._commit(batch)
        except UnavailableError:  # perhaps only a pooled connection that the database has closed since
            stored = self._commit(batch)
        self.arrivals.set()
        return stored

    def _without_known_runs(self, message: Sequence[Read | Run]) -> Sequence[Read | Run]:
        try:
            return without_known_runs(self.for_intake, message)[0]
        except UnavailableError:  # `store` finds out whether that lasts
            return message

    def _commit(self, batch: Sequence[Incoming]) -> Ingested:
        while True:
            with suppress(ConflictError):  # another request has just created the same ticket
                return self.ingest.submit(batch)
