"""Every call into Celery, which has no types. A task is a lease's id: a hint that the database can always repeat."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import os
import socket
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from celery import Celery, shared_task, signals
from kombu.exceptions import OperationalError

from ..schemas.errors import SettingError, UnavailableError
from .settings import Settings

_TASK = "ticketseg.segment"
_SOCKET = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}


class Hints:
    """The sending end of the queue."""

    def __init__(self, settings: Settings) -> None:
        self._url, self._address = _redis(settings)
        self._queue = settings.celery_queue
        self._app = _app(settings)
        self._redis: Any = redis.Redis.from_url(self._url, retry=None, **_SOCKET)

    def send(self, lease_id: int) -> None:
        with self._explained():
            self._app.send_task(_TASK, (lease_id,), ignore_result=True, retry=False)

    def queue_length(self) -> int:
        with self._explained():
            return self._redis.llen(self._queue)

    @contextmanager
    def _explained(self) -> Generator[None]:
        try:
            yield
        except (redis.RedisError, OperationalError, OSError) as error:
            raise UnavailableError(f"Redis at {self._address} is unavailable: {type(error).__name__}") from None


def serve(settings: Settings, child_module: str) -> None:
    """Takes tasks until SIGTERM, in a child process that imports `child_module` and is replaced if it dies."""
    app = _app(settings)
    app.conf.imports = [child_module]
    _keep_our_logging()
    worker = app.Worker(
        hostname=f"segment-{os.getpid()}@{socket.gethostname()}",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()


def register(on_start: Callable[[], None], on_lease: Callable[[int], None]) -> None:
    """For the module that `serve` names."""
    _keep_our_logging()
    signals.worker_process_init.connect(lambda **_: on_start(), weak=False)  # pyright: ignore[reportUnknownLambdaType]
    shared_task(name=_TASK)(on_lease)


def _keep_our_logging() -> None:
    """Celery sets up no logging of its own once this signal has a receiver."""
    signals.setup_logging.connect(lambda **_: None, weak=False)  # pyright: ignore[reportUnknownLambdaType]


def _app(settings: Settings) -> Any:
    app: Any = Celery("ticketseg", broker=_redis(settings)[0])
    app.conf.update(
        accept_content=["json"],
        task_default_queue=settings.celery_queue,
        task_ignore_result=True,
        # With these two a worker holds only the task that it works on, and idle workers get the rest.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_concurrency=1,  # one model on one device; a fleet grows by workers
        worker_pool_start_method="spawn",  # CUDA does not survive a fork
        worker_proc_alive_timeout=600,  # longer than any model's load
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={**_SOCKET, "health_check_interval": 10},
    )
    return app


def _redis(settings: Settings) -> tuple[str, str]:
    """The URL, and an address that is safe to show."""
    if settings.redis_url is None:
        raise SettingError("no Redis is set: set TICKETSEG_REDIS_URL to redis://HOST:PORT/0")
    url = settings.redis_url.get_secret_value()
    try:
        parts = urlsplit(url)
        if (
            parts.scheme in {"redis", "rediss"}
            and parts.hostname
            and "@" not in parts.path + parts.query + parts.fragment
        ):
            return url, f"{parts.hostname}:{parts.port or 6379}"
    except ValueError:
        pass
    raise SettingError("TICKETSEG_REDIS_URL must be redis://:PASSWORD@HOST:PORT/0, with the password percent-encoded")
