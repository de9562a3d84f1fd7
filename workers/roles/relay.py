"""The role `relay`: the outbox to Kafka."""

from collections.abc import Sequence
from functools import partial

from ...schemas.errors import UnavailableError
from ...schemas.routed import Stream, fit
from ...storage.outbox import Message
from ...storage.wakeups import listening
from .. import metrics
from ..kafka import Producer
from ..lifetime import Context
from ..settings import Settings
from ..stages.relay import relay
from ..topics import require_topics

_TICK_SECONDS = 1.0


def run(context: Context) -> None:
    context.patiently(partial(_until_a_server_fails, context))


def _until_a_server_fails(context: Context) -> None:
    settings = context.settings
    require_topics(settings, map(settings.topic, Stream))
    with Producer(settings) as producer, listening(context.database, "outbox") as wait:
        while not context.stopping.is_set():
            metrics.beat()
            sent = relay(context.database, partial(_deliver, producer, settings))
            wait(0 if sent else _TICK_SECONDS)


def _deliver(producer: Producer, settings: Settings, messages: Sequence[Message]) -> None:
    too_large = producer.send(
        (settings.topic(message.stream), message.key.encode(), fit(message.payload, settings.max_event_bytes))
        for message in messages
    )
    if too_large:
        raise UnavailableError(
            f"the topic {settings.topic(messages[too_large[0]].stream)} refuses an event as too large: "
            "raise its max.message.bytes, or lower TICKETSEG_MAX_EVENT_BYTES"
        )
