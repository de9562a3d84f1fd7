"""Files and pipes as streams of bytes that can be looked into before they are read."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, cast

STDIN_NAME = "stdin"
HEAD_BYTES = 2**16
GZIP_MAGIC = b"\x1f\x8b"
GZIP_DAMAGE = (gzip.BadGzipFile, zlib.error, EOFError)


def open_bytes(path: str) -> AbstractContextManager[IO[bytes]]:
    """`-` is standard input, which stays open."""
    return nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb")


def unpacked(file: IO[bytes]) -> tuple[IO[bytes], bytes]:
    """A stream of the content, whether or not it is gzipped, and a copy of its beginning."""
    can_seek = file.seekable() and file.tell() == 0
    stream, head = _peeked(file, can_seek=can_seek)
    if head.startswith(GZIP_MAGIC):
        return _peeked(cast("IO[bytes]", gzip.GzipFile(fileobj=stream, mode="rb")), can_seek=can_seek)
    return stream, head


@contextmanager
def seekable(stream: IO[bytes]) -> Generator[IO[bytes]]:
    """A table is read more than once, so one from a pipe goes through a temporary file without a name."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def _peeked(stream: IO[bytes], *, can_seek: bool) -> tuple[IO[bytes], bytes]:
    """The beginning of a stream, and the stream with that put back. A pipe of JSON Lines is never waited for."""
    if can_seek:
        head = stream.read(HEAD_BYTES)
        stream.seek(0)
        return stream, head
    head = b""
    while len(head) < HEAD_BYTES and (chunk := cast("Any", stream).read1(HEAD_BYTES)):
        head += chunk
        if head.startswith(b'{"') and head.partition(b"\n")[0].rstrip().endswith(b"}") and b"\n" in head:
            break
    return io.BufferedReader(_PrefixedStream(head, stream), HEAD_BYTES), head


class _PrefixedStream(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = cast("Any", rest)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)
