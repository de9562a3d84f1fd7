"""The declared schema. `migrations/` builds it, along with the views, and a test holds the two equal."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB


class UtcTime(TypeDecorator[datetime]):
    """A time with its zone, on SQLite too, which keeps none."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC)


# Only a key declared INTEGER numbers itself on SQLite.
Id = BigInteger().with_variant(Integer(), "sqlite")
Json = JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")

metadata = MetaData()

# A column named *_ref holds another table's id. There are no foreign keys: PostgreSQL would check them row by row,
# and tickets and parts are never removed, only marked.

installation = Table(
    "installation",
    metadata,
    Column("digest_key", Text, primary_key=True),
)

ticket_state = Table(
    "ticket_state",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("ticket_id", Text, nullable=False),
    Column("ticket_key", Text),
    Column("subject", Text),
    Column("status", Text),
    Column("url", Text),
    Column("tags", Json),
    Column("attributes", Json),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    Column("deleted", Boolean, nullable=False),
    Column("field_times", Json, nullable=False),  # field -> microseconds since 1970 of the event that set it
    Column("restored_by", Json),
    Column("expired", Boolean, nullable=False, server_default=false()),
    Column("expired_through", UtcTime),
    Column("last_file", Json),
    Index("ticket_state_name", "ticket_id", "source", unique=True),
    Index(
        "ticket_state_key",
        "ticket_key",
        postgresql_where=text("ticket_key IS NOT NULL"),
        sqlite_where=text("ticket_key IS NOT NULL"),
    ),
)

part_state = Table(
    "part_state",
    metadata,
    Column("id", Id, primary_key=True),
    Column("ticket_ref", BigInteger, nullable=False),
    Column("part_id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("text", Text),  # null when deleted, or when only fields have come so far
    Column("text_digest", BigInteger),
    Column("markup", Json),  # {"code_blocks": ranges, "quotes": ranges}, or null when there are none
    Column("internal", Boolean, nullable=False),
    Column("author_role", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    Column("deleted", Boolean, nullable=False),
    Column("field_times", Json, nullable=False),
    Column("restored_by", Json),
    Column("alias", Text),
    Column("wording_digest", BigInteger),
    Column("model_version", Text),
    Column("sent_to_logs", Boolean, nullable=False),  # from then on, log analysis hears of every revision
    Index("part_state_name", "ticket_ref", "part_id", unique=True),
    Index("part_state_created", "created_at"),
)

part_spans = Table(
    "part_spans",
    metadata,
    Column("part_ref", BigInteger, primary_key=True),
    Column("start_offset", Integer, primary_key=True),
    Column("end_offset", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("is_log", Boolean, nullable=False),
    Column("quoted", Boolean, nullable=False),
    Column("text", Text, nullable=False),
)

seen_events = Table(
    "seen_events",
    metadata,
    Column("ticket_ref", BigInteger, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    Column("is_marker", Boolean, nullable=False),  # never forgotten: a restore, or a delivery
    Column("counted_at", UtcTime),
    Column("content", BigInteger),
)

# What `run` last found at each path, so that it knows a file that it reads again, also one that has grown.
read_files = Table(
    "read_files",
    metadata,
    Column("path_digest", Text, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("content_digest", Text, nullable=False),
)

# A row is a part that waits for the model, and goes when its spans are committed.
inbox = Table(
    "inbox",
    metadata,
    Column("part_ref", BigInteger, primary_key=True, autoincrement=False),
    Column("ticket_ref", BigInteger, nullable=False),
    Column("ticket_name", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("priority", SmallInteger, nullable=False),
    Column("queued_at", UtcTime, nullable=False),
    Column("chars", Integer, nullable=False),
    Column("lease_ref", BigInteger),
    Column("failure", Text),  # why its last batch failed
    Column("batch_limit", Integer),  # after a failure, the most parts that its batch may have
    Column("attempts", SmallInteger, nullable=False),
    Column("not_before", Double),  # after a timeout: seconds since 1970, by the database's clock
    Index(
        "inbox_waiting",
        "priority",
        "queued_at",
        "part_ref",
        postgresql_where=text("lease_ref IS NULL"),
        sqlite_where=text("lease_ref IS NULL"),
    ),
    Index(
        "inbox_leased",
        "lease_ref",
        postgresql_where=text("lease_ref IS NOT NULL"),
        sqlite_where=text("lease_ref IS NOT NULL"),
    ),
)

leases = Table(
    "leases",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("started", Boolean, nullable=False),
    Column("expires_at", Double, nullable=False),  # seconds since 1970, by the database's clock
)

# The last minute's, for the rate that `status` shows.
finished_leases = Table(
    "finished_leases",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("finished_at", Double, nullable=False),
    Column("parts", Integer, nullable=False),
)

# A row is an event that Kafka has not acknowledged yet, and goes when it has.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Id, primary_key=True),
    Column("stream", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("ticket_ref", BigInteger),
    Column("part_ref", BigInteger),
    Column("size_bytes", Integer, nullable=False),
    Column("payload", Text, nullable=False),
    # It could not leave, for a reason of its own. It is tried again now and then, and holds up no other.
    Column("set_aside", Boolean, nullable=False, server_default=false()),
    Index("outbox_turn", "stream", "set_aside", "id"),
    # A failing stream piles up without a bound, so a deletion must find its rows without reading them all.
    Index("outbox_ticket", "ticket_ref"),
    Index("outbox_part", "part_ref"),
    sqlite_autoincrement=True,  # a relay marks ids that it claimed earlier, so none may be used twice
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("id", Text, primary_key=True),  # derived from the position, so that a replay adds no second row
    Column("stage", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("position", Text, nullable=False),
    Column("source", Text),
    Column("ticket_id", Text),
    Column("part_id", Text),
    Column("part_ref", BigInteger),
    Column("kafka_topic", Text),
    Column("kafka_partition", Integer),
    Column("kafka_offset", BigInteger),
    Column("created_at", UtcTime, nullable=False),
    Index("dead_letters_part", "part_ref"),
)
