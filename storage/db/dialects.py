"""What SQLite and PostgreSQL say differently. Outside `db/` and the migrations, no statement asks which it is."""

from sqlalchemy import ColumnElement, Connection, Double, Executable, func, literal, literal_column, text
from sqlalchemy.dialects.postgresql import TSQUERY


def is_postgresql(tx: Connection) -> bool:
    return tx.dialect.name == "postgresql"


def clock(tx: Connection) -> ColumnElement[float]:
    """Seconds since 1970 by the database's clock, the only one that all workers share."""
    if is_postgresql(tx):
        return literal_column("date_part('epoch', clock_timestamp())", Double)
    return literal_column("((julianday('now') - 2440587.5) * 86400)", Double)


def take_turn(tx: Connection, name: str) -> None:
    """Waits until no other transaction has this name. On SQLite, one that writes is alone anyway."""
    if is_postgresql(tx):
        tx.execute(
            text("SELECT pg_advisory_xact_lock(hashtext(:name || current_schema()))"), {"name": f"ticketseg {name} "}
        )


def lock_rows(tx: Connection, locking: Executable, **parameters: object) -> None:
    """Runs a query for its locks alone, which SQLite has no need of."""
    if is_postgresql(tx):
        tx.execute(locking, parameters)


def limit_lock_waits(tx: Connection, seconds: int) -> None:
    """For the rest of the transaction."""
    if is_postgresql(tx):
        tx.exec_driver_sql(f"SET LOCAL lock_timeout = '{seconds}s'")


def copy_identity(tx: Connection) -> str:
    """Differs between a PostgreSQL database and one restored from its dump. A SQLite file takes its index along."""
    if is_postgresql(tx):
        return tx.scalar(text("SELECT current_database() || ' ' || CAST(CAST('installation' AS regclass) AS oid)"))
    return ""


def stored_name(tx: Connection, table: str) -> str:
    """For use inside a common table expression of the same name, where SQLite would take the bare name for its own."""
    return table if is_postgresql(tx) else f"main.{table}"


def json_items_function(tx: Connection) -> str:
    """The name of the function that gives a JSON list's items as rows, each as its `value`."""
    return "jsonb_array_elements_text" if is_postgresql(tx) else "json_each"


def for_ascii_search(tx: Connection, column: ColumnElement[str]) -> ColumnElement[str]:
    """Folding the case of ASCII alone is several times as fast."""
    return column.collate("C") if is_postgresql(tx) else column


def has_word_index(tx: Connection) -> bool:
    return is_postgresql(tx)


def has_words(column: ColumnElement[str], query: str) -> ColumnElement[bool]:
    """Asks the word index, in the language of `tsquery`."""
    return func.span_words(column).bool_op("@@")(literal(query).cast(TSQUERY))
