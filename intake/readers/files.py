"""Files, folders and standard input to events."""

import mimetypes
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import IO

from ...schemas.errors import BadInputError, SettingError
from ...schemas.updates import Refusal, Skip
from ..events import Item
from ..options import ReadOptions
from ..values.characters import storable
from .kinds import find_reader
from .streams import GZIP_DAMAGE, HEAD_BYTES, STDIN_NAME, open_bytes, unpacked
from .text import decoded_head, for_file

_NOT_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip", "application/msword")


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
    except GZIP_DAMAGE:
        yield Refusal(name, "the gzip data is damaged or cut short; the rest of the file is not read")
    except OSError as error:
        yield _unreadable(name, error)


def _shown(path: str) -> str:
    return STDIN_NAME if path == "-" else storable(str(PurePath(path)))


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
        with open_bytes(path) as stream:
            yield from read_stream(stream, path, options)
    except OSError as error:
        yield _unreadable(path, error)


def _read_stream(file: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    stream, head = unpacked(file)
    options = for_file(head, options)
    text_head = decoded_head(head, options)
    if not text_head.strip() and len(head) < HEAD_BYTES:
        yield Skip(name, "an empty file")
    else:
        yield from find_reader(name, text_head, options)(stream, name, options)
