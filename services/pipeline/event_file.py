"""A file that takes the events which a fleet would send to Kafka, as JSON Lines."""

import os
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_json

from ...schemas.errors import SettingError
from ...schemas.routed import Message
from ..settings import Settings
from ..tickets.rules.routing import fit
from .local import Receiver


@contextmanager
def appending_to(path: Path, settings: Settings) -> Generator[Receiver]:
    try:
        file = path.open("ab")
    except OSError as error:
        raise SettingError(f"cannot write to {path}: {error.strerror}") from None

    def append(messages: Sequence[Message]) -> None:
        for message in messages:
            topic, value = settings.topic(message.stream), fit(message.payload, settings.max_event_bytes)
            file.write(b'{"topic":%s,"key":%s,"value":%s}\n' % (to_json(topic), to_json(message.key), value))
        file.flush()
        if file.seekable():
            os.fsync(file.fileno())  # the outbox forgets them next

    with file:
        yield append
