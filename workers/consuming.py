"""The loop of every role that consumes from Kafka."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from . import metrics
from .batching import batches, let_more_gather
from .kafka import Consumer, Record
from .lifetime import Context
from .logs import log
from .topics import require_topics

_POLL_SECONDS = 0.5
_BATCH_BYTES = 4_000_000


def consume(
    context: Context,
    role: str,
    topics: Sequence[str],
    handle: Callable[[Sequence[Record]], object],
    paused_topics: Callable[[], Iterable[str]] = tuple,
) -> None:
    """Hands over batches until the role is stopped, and commits a batch's offsets only after `handle` has returned.

    So `handle` must make its work durable, and be safe to repeat. It is called again while it raises
    `UnavailableError`. If Kafka fails, a new consumer goes on from the last commit.
    """

    def until_kafka_fails() -> None:
        require_topics(context.settings, topics)
        with Consumer(context.settings, role, topics) as consumer:
            metrics.CONSUMED.add(0)
            log.info("consuming", topics=topics)
            while not context.stopping.is_set():
                consumer.pause_only(context.patiently(paused_topics))
                records = consumer.poll(_POLL_SECONDS)
                polled_at = time.monotonic()
                for batch in batches(records, lambda one: len(one.value or b""), max_items=1000, max_size=_BATCH_BYTES):
                    began = time.monotonic()
                    context.patiently(partial(handle, batch))
                    consumer.commit(batch)
                    metrics.HANDLING_SECONDS.observe(time.monotonic() - began)
                    metrics.CONSUMED.add(len(batch))
                if records:
                    let_more_gather(polled_at)

    context.patiently(until_kafka_fails)
