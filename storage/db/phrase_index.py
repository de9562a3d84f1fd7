"""An inverted index from numbers to the rows that hold them: FTS5 on SQLite, and GIN on PostgreSQL.

Both gather what is added and merge it in bulk. A B-tree would write a page for each number.
"""

from collections.abc import Collection, Mapping, Sequence

from pydantic_core import to_json
from sqlalchemy import BigInteger, Connection, column, table, text

from . import bulk
from .dialects import is_postgresql

TABLE = "part_phrases"
_ROWS = table(TABLE, column("rowid", BigInteger))


def replace(tx: Connection, phrases: Mapping[int, Collection[int]]) -> None:
    """Makes these the only phrases of their rows. The caller makes sure that nobody else writes these rows."""
    tx.execute(_ROWS.delete().where(bulk.among(tx, _ROWS.c.rowid, phrases)))
    rows = [(ref, _listed(some)) for ref, some in sorted(phrases.items()) if some]
    if rows and is_postgresql(tx):
        given = "unnest(CAST(:refs AS bigint[]), CAST(:phrases AS text[])) AS given (ref, phrases)"
        statement = f"INSERT INTO {TABLE} SELECT ref, CAST('{{' || phrases || '}}' AS integer[]) FROM {given}"
        tx.execute(text(statement), {"refs": [row[0] for row in rows], "phrases": [row[1] for row in rows]})
    elif rows:
        tx.exec_driver_sql(f"INSERT INTO {TABLE} (rowid, phrases) VALUES (?, ?)", rows)


def holding(tx: Connection, searches: Sequence[Collection[int]]) -> Sequence[tuple[int, int]]:
    """Each row that has all the phrases of a search, with that search's place among them."""
    if is_postgresql(tx):
        holders = f"SELECT rowid FROM {TABLE} WHERE phrases @> CAST('{{' || search || '}}' AS integer[]) OFFSET 0"
        given = "unnest(CAST(:searches AS text[])) WITH ORDINALITY AS given (search, number)"
        query = f"SELECT rowid, number - 1 FROM {given}, LATERAL ({holders}) AS held"
        return tx.execute(text(query), {"searches": list(map(_listed, searches))}).all()
    query = f"SELECT {TABLE}.rowid, search.key FROM json_each(:all) search CROSS JOIN {TABLE}(search.value)"
    return tx.execute(text(query), {"all": to_json([" ".join(map(str, some)) for some in searches]).decode()}).all()


def forget_deleted(tx: Connection) -> None:
    """FTS5 keeps the phrases of a deleted row until it merges, and a guessed text could be checked against them."""
    if not is_postgresql(tx):
        tx.exec_driver_sql(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('optimize')")


def _listed(numbers: Collection[int]) -> str:
    """With commas between them."""
    return to_json(list(numbers))[1:-1].decode()
