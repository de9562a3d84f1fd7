"""Answers that stream a file."""

from collections.abc import Callable, Generator, Iterator
from itertools import chain

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from sqlalchemy import Connection
from starlette.types import Receive, Scope, Send

from ....services.pipeline.batching import batches
from ....storage.db.database import Database

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_CHUNK_BYTES = 256 * 1024

_Encode = Callable[[Connection], Iterator[bytes]]


class Download(StreamingResponse):
    """The first chunk is read at once, so that an outage gets its status. A later one breaks off the answer."""

    def __init__(self, database: Database, name: str, kind: str, encode: _Encode) -> None:
        self._chunks = _chunks(database, encode)
        first = next(self._chunks, b"")
        disposition = {"Content-Disposition": f'attachment; filename="{name}.{kind}"'}
        super().__init__(chain([first], self._chunks), 200, disposition, MEDIA_TYPES[kind])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # a client that hangs up must not leave the transaction open
            await run_in_threadpool(self._chunks.close)


def _chunks(database: Database, encode: _Encode) -> Generator[bytes]:
    with database.read() as tx:
        for pieces in batches(encode(tx), len, max_items=_CHUNK_BYTES, max_size=_CHUNK_BYTES):
            yield b"".join(pieces)
