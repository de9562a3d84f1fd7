"""Settings: flags win over `TICKETSEG_*` variables, which win over files of secrets and then the TOML file."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict, SettingsError

from ..intake.options import ReadOptions
from ..schemas.audiences import Audiences
from ..schemas.errors import SettingError
from ..schemas.events import Identifier
from ..schemas.routed import Stream
from ..schemas.webhooks import Webhook

CONFIG_VARIABLE = "TICKETSEG_CONFIG"
SECRETS_VARIABLE = "TICKETSEG_SECRETS_DIR"
_DEFAULT_FILE = Path("ticketseg.toml")


def _split_commas(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")]


class Settings(BaseSettings):
    """Everything that an installation can set. `docs/configuration.md` lists each field."""

    model_config = SettingsConfigDict(
        env_prefix="TICKETSEG_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    database_url: SecretStr = SecretStr("sqlite:///ticketseg.db")
    database_schema: Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]{0,49}$")] | None = None
    kafka_bootstrap_servers: str | None = None
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_sasl_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    kafka_sasl_username: str | None = None
    kafka_sasl_password: SecretStr | None = None
    kafka_ssl_cafile: FilePath | None = None
    redis_url: SecretStr | None = None

    model: str = "fast"
    device: str = "auto"
    read: ReadOptions = ReadOptions()

    input_topics: Annotated[tuple[Topic, ...], NoDecode, BeforeValidator(_split_commas), Field(min_length=1)] = (
        "tickets.events",
    )
    history_topic: Topic | None = None
    topic_sources: dict[Topic, Identifier] = Field(default_factory=dict[str, str])
    logs_topic: Topic = "segments.logs"
    retrieval_topic: Topic = "segments.retrieval"
    alerts_topic: Topic = "errors.alerts"
    suggestions_topic: Topic = "tickets.suggestions"
    partitions: PositiveInt = 6
    replication_factor: PositiveInt | None = None
    group_prefix: str = "ticketseg"
    celery_queue: str = "ticketseg"
    max_event_bytes: Annotated[int, Field(ge=16_384)] = 1_000_000

    batch_parts: PositiveInt = 512
    batch_chars: PositiveInt = 400_000
    max_offered_batches: PositiveInt = 2
    max_batches_in_flight: PositiveInt = 256
    max_backlog: PositiveInt = 100_000
    max_outbox: PositiveInt = 50_000

    lease_seconds: PositiveFloat = 15
    max_attempts: PositiveInt = 3
    deadline_seconds: PositiveFloat = 30
    deadline_chars_per_second: PositiveFloat = 2000
    read_deadline_seconds: PositiveFloat = 30
    grace_seconds: PositiveFloat = 25

    metrics_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    metrics_host: str = "127.0.0.1"
    hang_seconds: PositiveFloat = 120

    opensearch_url: SecretStr | None = None
    opensearch_index: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]{0,199}$")] = "ticketseg"
    index_path: Path | None = None
    max_suggestions: PositiveInt = 5
    source_pools: tuple[tuple[Identifier, ...], ...] = ()
    article_audiences: dict[Identifier, tuple[Identifier, ...]] = Field(default_factory=dict[str, tuple[str, ...]])
    retention_days: PositiveFloat | None = None

    api_token: SecretStr | None = None
    webhooks: dict[Identifier, Webhook] = Field(default_factory=dict[str, Webhook])

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lambda v: str(v).lower())] = (
        "info"
    )

    @model_validator(mode="after")
    def _distinct_topics(self) -> Self:
        topics = [*self.ingest_topics, *map(self.topic, Stream)]
        if len(set(topics)) < len(topics):
            raise ValueError("each topic must have a name of its own, or the pipeline would read its own output")
        return self

    @model_validator(mode="after")
    def _whole_kafka_login(self) -> Self:
        protocol = self.kafka_security_protocol
        if "SASL" in protocol and not (self.kafka_sasl_username and self.kafka_sasl_password):
            raise ValueError(f"{protocol} needs kafka_sasl_username and kafka_sasl_password")
        if self.kafka_sasl_password and "SASL" not in protocol:
            raise ValueError(
                "kafka_sasl_password is used only with the kafka_security_protocol SASL_SSL or SASL_PLAINTEXT"
            )
        if self.kafka_ssl_cafile and "SSL" not in protocol:
            raise ValueError("kafka_ssl_cafile is used only with the kafka_security_protocol SSL or SASL_SSL")
        return self

    @property
    def topic_for_history(self) -> str:
        """History has a topic of its own, so that live events never stand behind it in a partition."""
        return self.history_topic or f"{self.input_topics[0]}.history"

    @property
    def ingest_topics(self) -> tuple[str, ...]:
        return *self.input_topics, self.topic_for_history

    @property
    def audiences(self) -> Audiences:
        return Audiences(self.source_pools, self.article_audiences)

    def topic(self, stream: Stream) -> str:
        return getattr(self, f"{stream.value}_topic")

    def group(self, role: str) -> str:
        return f"{self.group_prefix}.{role}"


def load_settings(flags: Mapping[str, Any] | None = None) -> Settings:
    """`flags` has the shape of the TOML file; a None in it was not given."""
    try:
        variables = EnvSettingsSource(Settings)
        variables.env_vars = {**_read_secrets(), **variables.env_vars}
        return Settings(**_overlay(_overlay(_read_file(), variables()), flags or {}))
    except SettingsError as error:
        raise SettingError(f"a TICKETSEG_ variable is not valid JSON: {error}") from None
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'settings'}: {_explain(fault['type'], fault['msg'])}"
            for fault in error.errors()
        ]
        raise SettingError("wrong setting " + "; ".join(faults)) from None


def _explain(kind: str, message: str) -> str:
    return "there is no such setting" if kind == "extra_forbidden" else message.removeprefix("Value error, ")


def _read_file() -> dict[str, Any]:
    named = os.environ.get(CONFIG_VARIABLE)
    if not named and not _DEFAULT_FILE.exists():
        return {}
    path = Path(named or _DEFAULT_FILE)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingError(f"cannot read the settings in {path}: {error}") from None


def _read_secrets() -> dict[str, str]:
    """Files that are named like the variables, as Kubernetes and Compose mount them."""
    if not (folder := os.environ.get(SECRETS_VARIABLE)):
        return {}
    try:
        files = [path for path in Path(folder).iterdir() if path.name.upper().startswith("TICKETSEG_")]
        values = {path.name.lower(): path.read_text(encoding="utf-8-sig").rstrip("\n") for path in files}
    except OSError as error:
        raise SettingError(f"cannot read the secrets in {error.filename}: {error.strerror}") from None
    except UnicodeError:
        raise SettingError(f"cannot read the secrets in {folder}: a file there is not UTF-8") from None
    return {name: value for name, value in values.items() if value}


def _overlay(below: Mapping[str, Any], above: Mapping[str, Any], table: str | None = None) -> dict[str, Any]:
    """`read` and each webhook merge field by field, so that a secret can be kept apart. Other tables are replaced."""
    merged = dict(below)
    for name, value in above.items():
        merges = table == "webhooks" or (table is None and name in {"read", "webhooks"})
        if merges and isinstance(value, dict) and isinstance(merged.get(name, {}), dict):
            merged[name] = _overlay(merged.get(name, {}), above[name], name)
        elif value is not None:
            merged[name] = value
    return merged
