"""Files, folders and standard input to events."""

import gzip
import io
import mimetypes
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import IO, Any, cast

from ...schemas.errors import BadInputError, SettingError
from ...schemas.updates import Refusal, Skip
from ..changes import Changes, digest, present, shortened
from ..events import Item, to_items
from ..limits import max_message_bytes
from ..options import ReadOptions
from ..values.characters import storable
from .json.documents import read_document, read_lines
from .kinds import Kind, decoded_head, find_kind
from .mail.threads import read_eml, read_mbox
from .tables.delimited import read_delimited
from .text import check_decoded, for_file, open_text

_STDIN = "stdin"
_HEAD_BYTES = 2**16
_MARKUP_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}
_NOT_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip", "application/msword")
_READERS = {Kind.JSON_LINES: read_lines, Kind.JSON_DOCUMENT: read_document, Kind.EML: read_eml, Kind.MBOX: read_mbox}


def read_paths(paths: Sequence[str], options: ReadOptions) -> Iterator[Item]:
    """`-` is standard input. A missing file is a SettingError, raised before anything is read."""
    return (
        item for entry in walk(paths) for item in (_read_file(entry, options) if isinstance(entry, str) else [entry])
    )


def walk(paths: Sequence[str]) -> Iterator[str | Skip | Refusal]:
    """The files that `read_paths` reads, in its order, and what it passes over in folders. `-` stays `-`."""
    for path in paths:
        if path != "-" and not os.path.exists(path):  # noqa: PTH110 - Path("") would exist
            raise SettingError(f"{path}: no such file or folder")
    return (entry for path in paths for entry in ([path] if path == "-" else _entries(Path(path))))


def read_stream(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    """Reads one file, and leaves it open. `name` is its path, or `-`: it tells the kind, and is a text file's id."""
    name = _shown(name)
    try:
        yield from _read_stream(stream, name, options)
    except BadInputError as error:
        yield Refusal(name, str(error))
    except (gzip.BadGzipFile, zlib.error, EOFError):
        yield Refusal(name, "the gzip data is damaged or cut short; the rest of the file is not read")
    except OSError as error:
        yield _unreadable(name, error)


def _shown(path: str) -> str:
    return _STDIN if path == "-" else storable(str(PurePath(path)))


def _unreadable(path: str, error: OSError) -> Refusal:
    return Refusal(_shown(path), f"cannot be read: {error.strerror}")


def _entries(path: Path) -> Iterator[str | Skip | Refusal]:
    try:
        if not path.is_dir():
            yield "./-" if str(path) == "-" else str(path)
            return
        for child in sorted(path.iterdir()):
            if reason := _reason_to_skip(child):
                yield Skip(storable(str(child)), reason)
            else:
                yield from _entries(child)
    except OSError as error:
        yield _unreadable(str(path), error)


def _reason_to_skip(path: Path) -> str | None:
    if path.name.startswith((".", "~$")) or path.name in ("Thumbs.db", "desktop.ini", "__MACOSX"):
        return "a hidden file"
    if not (path.is_file() or (path.is_dir() and not path.is_symlink())):
        return "not a regular file, or a link to a folder"
    if path.is_file() and (mimetypes.guess_type(path.name)[0] or "").startswith(_NOT_TEXT):
        return "not a text file"
    return None


def _read_file(path: str, options: ReadOptions) -> Iterator[Item]:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            yield from read_stream(stream, path, options)
    except OSError as error:
        yield _unreadable(path, error)


def _read_stream(file: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    can_seek = file.seekable() and file.tell() == 0
    stream, head = _peeked(file, can_seek=can_seek)
    if head.startswith(b"\x1f\x8b"):
        stream, head = _peeked(cast("IO[bytes]", gzip.GzipFile(fileobj=stream, mode="rb")), can_seek=can_seek)
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    options = for_file(head, options)
    text_head = decoded_head(head, options)
    kind = find_kind(suffix, text_head, options)
    if not text_head.strip() and len(head) < _HEAD_BYTES:
        yield Skip(name, "an empty file")
    elif kind is Kind.WORKBOOK:
        from .tables.workbooks import read_workbook

        with _seekable(stream) as whole:
            yield from read_workbook(whole, name, options)
    elif kind is Kind.DELIMITED:
        with _seekable(stream) as whole:
            yield from read_delimited(whole, name, text_head, options)
    elif kind is Kind.TEXT:
        yield from to_items(_text_file(stream, name, suffix, options), options, name)
    else:
        yield from _READERS[kind](stream, name, options)


@contextmanager
def _seekable(stream: IO[bytes]) -> Generator[IO[bytes]]:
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
        head = stream.read(_HEAD_BYTES)
        stream.seek(0)
        return stream, head
    head = b""
    while len(head) < _HEAD_BYTES and (chunk := cast("Any", stream).read1(_HEAD_BYTES)):
        head += chunk
        if head.startswith(b'{"') and head.partition(b"\n")[0].rstrip().endswith(b"}") and b"\n" in head:
            break
    return io.BufferedReader(_Rejoined(head, stream), _HEAD_BYTES), head


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = cast("Any", rest)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)


def _text_file(stream: IO[bytes], name: str, suffix: str, options: ReadOptions) -> Changes:
    with open_text(stream, options) as text:
        body = text.read(max_message_bytes(options))
    check_decoded(body, options)
    # The whole path, so that files of one name in two folders stay two tickets.
    ticket_id = f"{_STDIN}-{digest(body)[:8]}" if name == _STDIN else shortened(name)
    yield present(ticket_id=ticket_id, body=body, body_format=options.body_format or _MARKUP_BY_SUFFIX.get(suffix))
