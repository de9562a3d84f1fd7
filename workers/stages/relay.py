"""Relay: events leave the outbox."""

from collections import Counter
from collections.abc import Callable, Sequence

from ...storage import outbox
from ...storage.database import Database
from ...storage.outbox import Message
from .. import metrics
from ..logs import log_tickets

Deliver = Callable[[Sequence[Message]], None]
"""Returns only when every message is safe with its receiver, and raises otherwise."""

_MAX_MESSAGES = 2000
_MAX_BYTES = 4_000_000


def relay(database: Database, deliver: Deliver) -> int:
    """Sends the oldest unsent events, and returns their number. A crash before the commit sends them again."""
    with database.write(exclusive=False) as tx:  # a receiver in this process may write to the same SQLite file
        messages = outbox.claim(tx, max_messages=_MAX_MESSAGES, max_bytes=_MAX_BYTES)
        if messages:
            deliver(list(messages.values()))
            outbox.mark_sent(tx, messages)
    log_tickets("routed", (message.key for message in messages.values()))
    for stream, count in Counter(message.stream for message in messages.values()).items():
        metrics.ROUTED.add(count, stream)
    return len(messages)
