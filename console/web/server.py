"""Running the application, and with it the pipeline where there is no fleet."""

import signal
import socket
import sys
from contextlib import ExitStack
from functools import partial

import uvicorn

from ...model.catalog import describe
from ...schemas.errors import SettingError, UnavailableError
from ...services.settings import Settings
from ...services.telemetry.log import log
from ...services.upgrading import upgrade
from ...storage.db import schema
from ..cli.output import complain
from .app import create_app
from .background import running_pipeline
from .guard import is_loopback
from .model_process import ModelProcess
from .state import ServerState

_MAX_CONNECTIONS = 512


def serve(settings: Settings, host: str, port: int, *, webhooks_only: bool, pipeline: bool | None) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests in hand are answered."""
    has_token = settings.api_token and settings.api_token.get_secret_value().strip()
    if settings.api_token and not has_token:
        raise SettingError("TICKETSEG_API_TOKEN is blank")
    if not (has_token or webhooks_only or is_loopback(host)):
        raise SettingError(f"{host} is not a loopback address: set TICKETSEG_API_TOKEN, or use --webhooks-only")
    with (
        _listen(host, port) as listener,
        ServerState(settings, partial(ModelProcess, settings)) as state,
        ExitStack() as stack,
    ):
        if pipeline is None:
            pipeline = bool(state.database.file) and not settings.kafka_bootstrap_servers
        config = uvicorn.Config(
            create_app(state, webhooks_only=webhooks_only),
            log_config=None,
            access_log=False,  # a query string holds what was searched for
            server_header=False,
            proxy_headers=False,
            ws="none",
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=int(settings.grace_seconds),
        )
        server = uvicorn.Server(config)
        # Uvicorn raises the signal again when it has stopped, which must not cut short our own ending.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        if pipeline:
            describe(settings.model)
            upgrade(state.for_long_work, settings)
            stack.enter_context(running_pipeline(state))
        else:
            _check(state)
        _announce(settings, host, listener.getsockname()[1], webhooks_only=webhooks_only, pipeline=pipeline)
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SettingError(f"cannot listen on {host} port {port}: {error.strerror}") from None


def _check(state: ServerState) -> None:
    try:
        schema.check(state.database)
    except UnavailableError as outage:
        log.warning("waiting for a server", reason=str(outage))


def _announce(settings: Settings, host: str, port: int, *, webhooks_only: bool, pipeline: bool) -> None:
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("serving", url=url, webhooks=list(settings.webhooks), webhooks_only=webhooks_only, pipeline=pipeline)
    if webhooks_only and not settings.webhooks:
        log.warning("no webhook is configured: set TICKETSEG_WEBHOOKS__NAME__KIND and __SECRET")
    if sys.stderr.isatty():
        complain(f"serving {'webhooks ' if webhooks_only else ''}at {url}; Ctrl-C stops it")
        for source in settings.webhooks:
            complain(f"webhook {url}/webhooks/{source}, segmented {'here' if pipeline else 'by `ticketseg worker`'}")
