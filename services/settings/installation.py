"""All the settings. Those of Kafka and of error codes have files of their own."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)
from pydantic_settings import SettingsConfigDict

from ...intake.helpdesks.webhooks import Webhook
from ...intake.options import ReadOptions
from ...model.catalog import DEFAULT_MODEL
from ...schemas.destinations import Account, Channel
from ...schemas.events import Identifier
from ..access.sign_on import SignOn
from ..tickets.rules.audiences import Audiences
from .error_codes import ErrorSettings
from .kafka import KafkaSettings


class Settings(KafkaSettings):
    """Everything that an installation can set. `docs/reference/settings.md` is generated from these fields."""

    model_config = SettingsConfigDict(
        env_prefix="TICKETSEG_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    database_url: SecretStr = SecretStr("sqlite:///ticketseg.db")
    """The database: a SQLite file, or `postgresql://USER:PASSWORD@HOST:PORT/NAME` with any of libpq's parameters."""
    database_schema: Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]{0,49}$")] | None = None
    """The PostgreSQL schema for the tables, which `init` creates. Without it, the login's own schema is used."""
    redis_url: SecretStr | None = None
    """The Redis server that Celery uses: `redis://:PASSWORD@HOST:PORT/0`, or `rediss://...` for TLS."""
    celery_queue: str = "ticketseg"
    """The name of the Celery queue in Redis."""

    model: str = DEFAULT_MODEL
    """A bundled model, or the folder of one that you trained. `fast` and `accurate` are for non-commercial use only."""
    device: str = "auto"
    """Where the model runs: `cpu`, `cuda` or `cuda:N`. `auto` takes a GPU if there is one."""
    read: ReadOptions = ReadOptions()
    """How input is read and masked."""
    errors: ErrorSettings = ErrorSettings()
    """Your own error codes."""

    batch_parts: PositiveInt = 512
    """The most parts in one batch. Unless this is set, a worker with a GPU takes up to 3,600."""
    batch_chars: PositiveInt = 400_000
    """The most characters in one batch. A longer part goes alone. Unless this is set, a GPU takes up to 900,000."""
    max_offered_batches: PositiveInt = 2
    """The most batches that wait for a `segment` worker. Only the first of them may be less than full."""
    max_batches_in_flight: PositiveInt = 256
    """The most batches that are waiting or being worked on."""
    max_backlog: PositiveInt = 100_000
    """With this many parts waiting for the model, `ingest` pauses. Live and history parts are counted apart."""
    max_outbox: PositiveInt = 50_000
    """With this many outgoing events unsent, `dispatch` pauses."""

    lease_seconds: PositiveFloat = 15
    """How long the batch of a worker that has died waits before another worker gets it."""
    max_attempts: PositiveInt = 3
    """How often a part may fail in the model, in a batch by itself, before it becomes a dead letter."""
    deadline_seconds: PositiveFloat = 30
    """The time that the model has for any batch. `deadline_chars_per_second` adds to it."""
    deadline_chars_per_second: PositiveFloat = 2000
    """The model gets one more second for each this many characters. Lower it for a large model on a CPU."""
    read_deadline_seconds: PositiveFloat = 30
    """The processor time that converting and masking one event may take."""
    grace_seconds: PositiveFloat = 25
    """The longest that a worker takes to stop after SIGTERM."""

    metrics_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """The port on which `worker` serves `/metrics`, `/healthz` and `/readyz`, for all its roles together."""
    metrics_host: str = "127.0.0.1"
    """The address of that port. It has no login, and serves no ticket's name or text."""
    hang_seconds: PositiveFloat = 120
    """`/healthz` fails when a process has made no progress for this long.

    Keep it above 60, as one call to a silent server can take 30 seconds.
    """

    opensearch_url: SecretStr | None = None
    """OpenSearch, as `http://HOST:PORT` or `https://USER:PASSWORD@HOST:PORT`. Without it, the index is a folder."""
    opensearch_index: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]{0,199}$")] = "ticketseg"
    """The name of the search index in OpenSearch."""
    opensearch_ssl_cafile: FilePath | None = None
    """The PEM certificate of a private authority for OpenSearch. Without it, the public authorities are trusted."""
    opensearch_shards: Annotated[int, Field(ge=1, le=64)] = 1
    """The number of shards of that index. A change takes effect with `reindex`."""
    opensearch_replicas: Annotated[int, Field(ge=0)] | None = None
    """The number of replicas of each shard. A change takes effect with `reindex`.

    Without it: one if there is a second node, or a copy in each zone if the cluster demands that.
    """
    index_path: Path | None = None
    """The folder of the search index. Without it: beside the SQLite file, or else in the user's data folder."""
    max_suggestions: PositiveInt = 5
    """The most suggestions that a new ticket gets."""
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.02
    """The least confidence of a result that is shown or suggested. 0 lists everything."""
    search_encoder: str | None = None
    """A sentence encoder that search uses besides its own word vectors: a name on Hugging Face, or a folder.

    It runs on `device`, and needs the extra `accurate`. After a change, the index is built again.
    """
    source_pools: tuple[tuple[Identifier, ...], ...] = ()
    """Lists of sources whose tickets may be suggested for each other."""
    article_audiences: dict[Identifier, tuple[Identifier, ...]] = Field(default_factory=dict[str, tuple[str, ...]])
    """For a source of articles, the only sources whose tickets are shown those articles."""
    retention_days: PositiveFloat | None = None
    """A ticket without activity for this many days loses its text. Without it, tickets are kept for good."""
    purge_within_minutes: Annotated[float, Field(ge=0.1, le=43_200)] = 60
    """How long removed text may stay in the bytes of files under `serve` or a fleet. It leaves results at once."""

    api_token: SecretStr | None = None
    """A bearer token that allows everything. With no token of any kind, `serve` answers only on this machine."""
    sign_on: SignOn = SignOn()
    """The rights of people behind a [sign-on proxy](../how-to/control-access.md#behind-a-sign-on-proxy)."""
    webhooks: dict[Identifier, Webhook] = Field(default_factory=dict[str, Webhook])
    """A table for each helpdesk account that sends webhooks, with its `kind` and its `secret`."""

    helpdesks: dict[Identifier, Account] = Field(default_factory=dict[str, Account])
    """A [table](#helpdesksname) for each helpdesk that gets notes. Its name is the `source` of its tickets."""
    notify: dict[Identifier, Channel] = Field(default_factory=dict[str, Channel])
    """A [table](#notifyname) for each chat channel, mailbox or webhook that gets alerts or the report."""
    page_url: Annotated[str, Field(pattern=r"^https?://[^\s#]+$")] = "http://localhost:8000"
    """Where people reach the web page, for links to it. Notes have such links only if this is set."""

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lambda v: str(v).lower())] = (
        "info"
    )
    """The lowest level that is logged. `run` logs only errors unless this is set."""

    @property
    def audiences(self) -> Audiences:
        return Audiences(self.source_pools, self.article_audiences)

    @property
    def delivers(self) -> bool:
        return bool(self.notify) or any(account.write_back for account in self.helpdesks.values())
