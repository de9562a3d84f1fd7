"""One model for the requests of a server and for its pipeline."""

import threading
from collections.abc import Callable, Sequence

from ...schemas.errors import BadInputError, UnavailableError
from ...schemas.spans import Range, Span
from ..pipeline.inference import Inference, Model, failure_of
from ..settings import Settings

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
        with self._lock:
            self._loaded = self._loaded or self._load()
        return self

    @property
    def version(self) -> str:
        return (self._loaded or self.loaded()).version

    def segment(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]] | None = None) -> list[list[Span]]:
        """For the pipeline, which waits for its turn however long, and deals with failures itself."""
        with self._lock:
            return (self._loaded or self.loaded()).segment(texts, code_blocks)

    def segment_on_request(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Span]]:
        """A text that the model cannot take is bad input, and a broken device an outage."""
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
