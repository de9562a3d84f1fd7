"""Which search index belongs to this database."""

import hashlib

from sqlalchemy import Connection, select, text

from .database import is_postgresql
from .search_tables import search_index
from .tables import installation


def installation_id(tx: Connection) -> str:
    """Differs between any two installations, and on PostgreSQL also between one and a copy made from its dump."""
    identity = tx.execute(select(installation.c.digest_key)).scalar_one()
    if is_postgresql(tx):
        identity += tx.scalar(text("SELECT current_database() || ' ' || CAST(CAST('installation' AS regclass) AS oid)"))
    return hashlib.blake2b(identity.encode(), digest_size=8).hexdigest()


def filled_index(tx: Connection) -> str | None:
    """The identity of the index that holds everything. None before the first is filled, and while one is."""
    return tx.scalar(select(search_index.c.identity))


def set_filled_index(tx: Connection, identity: str | None) -> None:
    tx.execute(select(installation).with_for_update())  # replicas that start together take turns
    tx.execute(search_index.delete())
    if identity:
        tx.execute(search_index.insert().values(identity=identity))
