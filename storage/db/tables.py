"""What each family's `tables.py` is declared with. `migrations/` builds the schema, and a test holds the two equal."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    DateTime,
    Dialect,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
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
        return value if value is None or value.tzinfo else datetime.combine(value, value.time(), UTC)  # beats `replace`


# Only a key declared INTEGER numbers itself on SQLite.
Id = BigInteger().with_variant(Integer(), "sqlite")
Json = JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")


def partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, postgresql_where=text(where), sqlite_where=text(where))


metadata = MetaData()

# A column named *_ref holds another table's id. There are no foreign keys: PostgreSQL would check them row by row,
# and tickets and parts are never removed, only marked.

installation = Table(
    "installation",
    metadata,
    Column("digest_key", Text, primary_key=True),
)
