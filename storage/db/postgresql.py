"""What is particular to PostgreSQL connections: their settings, their timeouts, and listening."""

import time
from typing import Any, TypeVar, cast

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import _WaitTimeout  # pyright: ignore[reportPrivateUsage]
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc

from . import fence
from .schema import known_revisions

T = TypeVar("T")

_SILENCE_SECONDS = 30.0
_PING_SECONDS = 3.0
_SOCKET = {
    "application_name": "ticketseg",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_SESSION = {"timezone": "UTC", "jit": "off"}
# The second frees the locks of a frozen worker, in time for those who wait for them.
_UNATTENDED_SESSION = {"statement_timeout": "25s", "idle_in_transaction_session_timeout": "20s"}
# A stage looks rows up by the hundred, and most are recent. By default, that reads a table of 30,000 rows whole.
_WORKER_SESSION = {"random_page_cost": "1.1"}


class _ImpatientConnection(psycopg.Connection):
    """Gives up on a peer that keeps the socket alive and says nothing, which no TCP timeout notices."""

    _patience_seconds = _SILENCE_SECONDS
    _last_used = 0.0

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self._patience_seconds)
        except _WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer for {self._patience_seconds:.0f} seconds") from None
        finally:
            self._last_used = time.monotonic()

    def check_after_idling(self) -> None:
        """A connection that went silent while idle is replaced in seconds, or each role in turn would wait it out."""
        if time.monotonic() - self._last_used < _PING_SECONDS:
            return
        self._patience_seconds = _PING_SECONDS
        try:
            self.execute("SELECT 1")
            self.rollback()
        except psycopg.Error:
            raise exc.InvalidatePoolError from None
        finally:
            self._patience_seconds = _SILENCE_SECONDS


def create(url: URL, schema: str | None, *, unattended: bool, of_worker: bool, **options: Any) -> Engine:
    engine = create_engine(url, **options)
    session = _SESSION | (_UNATTENDED_SESSION if unattended else {}) | ({"search_path": schema} if schema else {})
    session |= _WORKER_SESSION if of_worker else {}
    session[fence.SETTING] = known_revisions()[-1]

    def connect(_dialect: object, _record: object, _arguments: object, given: dict[str, Any]) -> psycopg.Connection:
        # Nothing is prepared: a plan made while a queue was empty would scan it whole once it is full.
        parameters: dict[str, Any] = {**_SOCKET, **given, "autocommit": True, "prepare_threshold": None}
        if "," in parameters.get("host", ""):  # else the first that answers would be kept, even as a standby
            parameters.setdefault("target_session_attrs", "read-write")
        connection = (_ImpatientConnection if unattended else psycopg.Connection).connect(**parameters)
        connection.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS setting (name, value)",
            [list(session), list(session.values())],
        )
        connection.autocommit = False
        return connection

    def check(connection: _ImpatientConnection, _record: object, _proxy: object) -> None:
        connection.check_after_idling()

    event.listen(engine, "do_connect", connect)
    if unattended:
        event.listen(engine, "checkout", check)
    return engine


def wait_for_notification(listener: Connection, seconds: float) -> bool:
    connection = cast(psycopg.Connection, listener.connection.driver_connection)
    try:
        if notified := list(connection.notifies(timeout=seconds, stop_after=1)):
            list(connection.notifies(timeout=0))  # one look at the table answers them all
        return bool(notified)
    except psycopg.OperationalError as error:
        raise exc.OperationalError(None, None, error) from None
