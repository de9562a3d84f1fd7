"""Every call into kafka-python, which has no types: producing, consuming and administration."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import ssl
import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from kafka import (
    KafkaAdminClient,
    KafkaConsumer,
    KafkaProducer,
    OffsetSpec,  # pyright: ignore[reportAttributeAccessIssue]
    errors,
)
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.structs import OffsetAndMetadata, TopicPartition

from ..schemas.errors import SettingError, UnavailableError
from ..storage.dead_letters import KafkaPosition
from .logs import log
from .settings import Settings

# A subject and a body of 1,000,000 characters each, at the 6 bytes that JSON can take for one.
MAX_INPUT_BYTES = 16 * 1024 * 1024
# Shorter than PostgreSQL lets the relay's transaction stand idle.
_DELIVERY_SECONDS = 12


@dataclass(frozen=True, slots=True)
class Record:
    position: KafkaPosition
    key: bytes | None
    value: bytes | None
    headers: Mapping[str, bytes]
    time: datetime
    """When it was produced, which unlike the present is the same in a replay."""


def _record(fetched: Any) -> Record:
    # A producer's clock that runs ahead must not shut out the events that follow.
    now = time.time()
    seconds = min(fetched.timestamp / 1000, now) if (fetched.timestamp or 0) > 0 else now
    headers = {name: value for name, value in fetched.headers or () if value is not None}
    position = KafkaPosition(fetched.topic, fetched.partition, fetched.offset)
    return Record(position, fetched.key, fetched.value, headers, datetime.fromtimestamp(seconds, UTC))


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


class _Client:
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


class Producer(_Client):
    def __init__(self, settings: Settings) -> None:
        self._batch_bytes = min(256 * 1024, settings.max_event_bytes)
        super().__init__(
            settings,
            KafkaProducer,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            batch_size=self._batch_bytes,
            linger_ms=100,  # never waited out, as every `send` ends with a flush
            max_request_size=max(MAX_INPUT_BYTES, 2 * settings.max_event_bytes),
            max_block_ms=5000,
            delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
        )

    def send(self, records: Iterable[tuple[str, bytes, bytes]]) -> list[int]:
        """Waits until Kafka has each (topic, key, value). Returns the indexes of those it refused as too large."""
        with self._explained():
            futures = [self._send(topic, key, value) for topic, key, value in records]
            self._flush()
            too_large: list[int] = []
            for index, future in enumerate(futures):
                if future is None or isinstance(future.exception, errors.MessageSizeTooLargeError):
                    too_large.append(index)
                elif not future.succeeded():
                    raise future.exception or errors.KafkaTimeoutError()
            return too_large

    def _send(self, topic: str, key: bytes, value: bytes) -> Any:
        # Kafka refuses a batch as a whole, so a record that may be too large travels alone.
        alone = len(value) > self._batch_bytes // 2
        if alone:
            self._flush()
        try:
            future = self._client.send(topic, value, key)
        except errors.MessageSizeTooLargeError:
            return None
        if alone:
            self._flush()
            # After a refusal, an idempotent producer fails all that follows with the same error.
            if isinstance(future.exception, errors.MessageSizeTooLargeError):
                self._close()
                self._client = self._connect()
        return future

    def _flush(self) -> None:
        self._client.flush(_DELIVERY_SECONDS + 1)

    def _close(self) -> None:
        self._client.close(timeout=1)


class Consumer(_Client):
    def __init__(self, settings: Settings, role: str, topics: Sequence[str]) -> None:
        super().__init__(
            settings,
            KafkaConsumer,
            group_id=settings.group(role),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            metrics_enabled=False,
            fetch_max_bytes=8 * 1024 * 1024,
            max_poll_records=1000,
            session_timeout_ms=15_000,  # how long the partitions of a killed consumer stand still
            heartbeat_interval_ms=1500,
            metadata_max_age_ms=30_000,
        )
        self._client.subscribe(list(topics))

    def poll(self, seconds: float) -> list[Record]:
        """Returns as soon as there are any records."""
        with self._explained():
            fetched = self._client.poll(timeout_ms=int(seconds * 1000))
        return [_record(record) for records in fetched.values() for record in records]

    def commit(self, records: Sequence[Record]) -> None:
        """A commit that fails, as in a rebalance, only means that these records come again."""
        offsets = {
            TopicPartition(topic, partition): OffsetAndMetadata(offset + 1, "", -1)
            for topic, partition, offset in (record.position for record in records)
        }
        try:
            self._client.commit(offsets, timeout_ms=5000)
        except errors.KafkaError as error:
            log.warning("offsets not committed", reason=type(error).__name__)

    def pause_only(self, topics: Iterable[str]) -> None:
        """Pauses our partitions of these topics, and resumes the others."""
        wanted = set(topics)
        paused = self._client.paused()
        # A rebalance on the client's own thread may take a partition away at any moment.
        with suppress(errors.IllegalStateError, KeyError):
            for partition in self._client.assignment():
                if (partition.topic in wanted) != (partition in paused):
                    (self._client.pause if partition.topic in wanted else self._client.resume)(partition)

    def _close(self) -> None:
        self._client.close(autocommit=False, timeout_ms=3000)


class Fetcher(_Client):
    """Reads single records, outside any group."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, KafkaConsumer, allow_auto_create_topics=False, fetch_max_wait_ms=10)

    def fetch(self, position: KafkaPosition) -> Record | None:
        """None if the topic no longer has it."""
        partition = TopicPartition(position.topic, position.partition)
        with self._explained():
            if position.partition not in self._client.partitions_for_topic(position.topic):
                return None
            first, end = self._client.beginning_offsets([partition]), self._client.end_offsets([partition])
            if not first[partition] <= position.offset < end[partition]:
                return None
            self._client.assign([partition])
            self._client.seek(partition, position.offset)
            if not (fetched := self._client.poll(timeout_ms=10_000, max_records=1)):
                raise errors.KafkaTimeoutError
        record = _record(fetched[partition][0])
        return record if record.position == position else None


class Admin(_Client):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, KafkaAdminClient)

    def topics(self) -> set[str]:
        with self._explained():
            return set(self._client.list_topics())

    def create(self, topic: str, partitions: int, replication_factor: int | None, max_message_bytes: int) -> None:
        options = {
            "num_partitions": partitions,
            "replication_factor": replication_factor or -1,
            "configs": {"max.message.bytes": str(max_message_bytes), "cleanup.policy": "delete"},
        }
        with self._explained():
            try:
                self._client.create_topics({topic: options}, wait_for_metadata=True)
            except errors.TopicAlreadyExistsError:
                pass
            except errors.BrokerResponseError as error:
                raise SettingError(f"Kafka refuses to create the topic {topic}: {type(error).__name__}") from None

    def config(self, topic: str) -> dict[str, str]:
        """Empty for a login that may not see it."""
        with self._explained(), suppress(errors.TopicAuthorizationFailedError):
            described = self._client.describe_configs(
                [ConfigResource(ConfigResourceType.TOPIC, topic)], config_filter="all"
            )
            return {name: entry["value"] for name, entry in described.get("topic", {}).get(topic, {}).items()}
        return {}

    def lag(self, group: str, topics: Sequence[str]) -> int:
        """How many records of these topics the group has yet to commit."""
        with self._explained():
            partitions = [
                TopicPartition(topic["name"], partition["partition_index"])
                for topic in self._client.describe_topics(list(topics))
                for partition in topic["partitions"]
            ]
            committed = self._committed(group)
            first, last = (
                self._client.list_partition_offsets(dict.fromkeys(partitions, end))
                for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        done = {key: max(first[key].offset, committed[key].offset if key in committed else 0) for key in partitions}
        return sum(max(0, last[key].offset - done[key]) for key in partitions)

    def _committed(self, group: str) -> Any:
        """A new cluster sets up its coordinators only when it is first asked for one."""
        not_yet = (errors.CoordinatorNotAvailableError, errors.CoordinatorLoadInProgressError)
        for _ in range(20):
            with suppress(*not_yet):
                return self._client.list_group_offsets(group)[group]
            time.sleep(0.25)
        raise errors.CoordinatorNotAvailableError
