"""What `run` last found at each path."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from ..db import bulk
from ..db.tables import installation
from .tables import read_files


class ReadFile(NamedTuple):
    channel: str
    size: int
    content_digest: str


def load(tx: Connection, path_digests: Collection[str]) -> dict[str, ReadFile]:
    rows = tx.execute(select(read_files).where(bulk.among(tx, read_files.c.path_digest, path_digests)))
    return {row.path_digest: ReadFile(row.channel, row.size, row.content_digest) for row in rows}


def save(tx: Connection, files: Mapping[str, ReadFile]) -> None:
    tx.execute(select(installation).with_for_update())  # two commands may read the same path
    bulk.delete(tx, read_files.c.path_digest, files)
    bulk.insert(tx, read_files, [{"path_digest": path, **file._asdict()} for path, file in files.items()])
