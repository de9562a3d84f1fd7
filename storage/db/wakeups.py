"""Telling a waiting role that its table has work. A wake-up is a hint: whoever waits also looks now and then."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial
from typing import Literal

from sqlalchemy import Connection, text

from .database import Database
from .dialects import is_postgresql

Queue = Literal["inbox", "outbox"]

_SQLITE_POLL_SECONDS = 0.1
_CHANNEL = "current_schema() || '_' || :queue"


def notify(tx: Connection, queue: Queue) -> None:
    """Takes effect when the transaction commits."""
    if is_postgresql(tx):
        tx.execute(text(f"SELECT pg_notify({_CHANNEL}, '')"), {"queue": queue})


@contextmanager
def listening(database: Database, queue: Queue) -> Generator[Callable[[float], bool | None]]:
    """Yields `wait(seconds)`, which returns True at once if there was a notification since it last returned.

    SQLite has no notifications, so there every wait is short.
    """
    if database.file:
        yield lambda seconds: time.sleep(min(seconds, _SQLITE_POLL_SECONDS))
        return
    from .postgresql import wait_for_notification

    with database.read() as listener:
        try:
            channel = listener.scalar(text(f"SELECT quote_ident({_CHANNEL})"), {"queue": queue})
            listener.exec_driver_sql(f"LISTEN {channel}")
            listener.commit()
            yield partial(wait_for_notification, listener)
        finally:
            listener.invalidate()  # back in the pool, it would go on collecting notifications
