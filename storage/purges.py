"""Notes that removed text may still lie in the bytes of files, and clearing it out of SQLite's."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from ..schemas.errors import UnavailableError
from . import bulk
from .database import Database
from .search_tables import purges


def add(tx: Connection, ticket_refs: Collection[int | None]) -> None:
    """None stands for an article."""
    bulk.insert(tx, purges, [{"ticket_ref": ref} for ref in ticket_refs])


def due(tx: Connection) -> dict[int, int | None]:
    """The ticket of each note, by the note's id."""
    return {row.id: row.ticket_ref for row in tx.execute(select(purges))}


def clear(tx: Connection, ids: Collection[int]) -> None:
    bulk.delete(tx, purges.c.id, ids)


def scrub(database: Database) -> None:
    """Rewrites a SQLite file and empties its write-ahead log. PostgreSQL's files are the server's own affair."""
    if not database.file:
        return
    with database.write(exclusive=False) as tx:
        # `secure_delete` zeroes a row where it lies, but not the copies that it left behind when its page was split.
        tx.exec_driver_sql("VACUUM")
        if tx.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar_one():
            raise UnavailableError(f"another program is still reading an old state of {database}")
