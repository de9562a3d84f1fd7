"""Connecting to Kafka, and what its failures mean."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import ssl
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from kafka import errors

from ...schemas.errors import SettingError, UnavailableError
from ...services.settings import Settings
from ...storage.queues.dead_letters import KafkaPosition

COMMITTED_ONLY = "read_committed"  # the client's default would hand over what a producer has aborted


class Stretch(NamedTuple):
    """Offsets of one partition."""

    start: KafkaPosition
    end: int
    """Excluded."""


def security_options(settings: Settings) -> dict[str, Any]:
    protocol, password = settings.kafka_security_protocol, settings.kafka_sasl_password
    try:
        tls = ssl.create_default_context(cafile=settings.kafka_ssl_cafile) if "SSL" in protocol else None
    except OSError:
        raise SettingError(f"cannot read a PEM certificate in {settings.kafka_ssl_cafile}") from None
    return {
        "security_protocol": protocol,
        "ssl_context": tls,
        "sasl_mechanism": settings.kafka_sasl_mechanism if password else None,
        "sasl_plain_username": settings.kafka_sasl_username,
        "sasl_plain_password": password and password.get_secret_value(),
    }


class Client:
    def __init__(self, settings: Settings, kind: Any, **options: Any) -> None:
        if not settings.kafka_bootstrap_servers:
            raise SettingError("no Kafka is set: set TICKETSEG_KAFKA_BOOTSTRAP_SERVERS to HOST:PORT")
        self._servers = settings.kafka_bootstrap_servers
        self._kind = kind
        self._options = options | security_options(settings)
        self._client = self._connect()

    def _connect(self) -> Any:
        with self._explained():
            try:
                return self._kind(
                    bootstrap_servers=[server.strip() for server in self._servers.split(",")],
                    client_id="ticketseg",
                    request_timeout_ms=10_000,
                    bootstrap_timeout_ms=5000,
                    reconnect_backoff_max_ms=3000,
                    **self._options,
                )
            except ValueError:
                raise SettingError("TICKETSEG_KAFKA_BOOTSTRAP_SERVERS must be HOST:PORT[,HOST:PORT...]") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(errors.KafkaError):
            self._close()

    def _close(self) -> None:
        self._client.close()

    @contextmanager
    def _explained(self) -> Generator[None]:
        try:
            yield
        except errors.KafkaError as error:
            raise UnavailableError(f"Kafka at {self._servers} is unavailable: {self._reason(error)}") from None

    def _reason(self, error: Exception) -> str:
        if not isinstance(error, errors.KafkaTimeoutError):
            return type(error).__name__
        # The client repeats a failed handshake or login until its time is up, and then reports only that.
        suspects = {"sasl_mechanism": "it refuses the login", "ssl_context": "its certificate is not trusted"}
        return ", or ".join(["no answer", *(cause for option, cause in suspects.items() if self._options[option])])
