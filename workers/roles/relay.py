"""The role `relay`: the outbox to Kafka."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ...schemas.errors import UnavailableError
from ...schemas.routed import Stream, fit
from ...storage import presences
from ...storage.outbox import Message
from ...storage.presences import Presence
from ...storage.wakeups import listening
from .. import metrics
from ..batching import let_more_gather
from ..kafka import Producer
from ..lifetime import Context
from ..settings import Settings
from ..stages.relay import relay
from ..topics import require_topics

_TICK_SECONDS = 1.0


def run(context: Context) -> None:
    # It keeps `ticketseg run` off this database, which would empty the outbox without sending to Kafka.
    me = Presence.of_this_process("relay")
    try:
        context.patiently(partial(_until_a_server_fails, context, me))
    finally:
        with suppress(UnavailableError), context.database.write() as tx:
            presences.end(tx, me)


def _until_a_server_fails(context: Context, me: Presence) -> None:
    settings = context.settings
    require_topics(settings, map(settings.topic, Stream))
    with Producer(settings) as producer, listening(context.database, "outbox") as wait:
        renew_at = 0.0
        while not context.stopping.is_set():
            metrics.beat()
            if time.monotonic() >= renew_at:
                with context.database.write() as tx:
                    presences.renew(tx, me, seconds=presences.SECONDS)
                renew_at = time.monotonic() + presences.SECONDS / 3
            began = time.monotonic()
            if sent := relay(context.database, partial(_deliver, producer, settings)):
                let_more_gather(began)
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
