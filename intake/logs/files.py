"""A log file's lines."""

import gzip
import io
from collections.abc import Iterator
from typing import Any

from ...schemas.errors import BadInputError, SettingError
from ..options import ReadOptions
from ..readers.streams import GZIP_DAMAGE, GZIP_MAGIC, STDIN_NAME, open_bytes
from ..readers.text import codec, sniff, wrong_encoding

_OTHER_ARCHIVES = (b"PK\3\4", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def read_log(path: str, options: ReadOptions, max_line_chars: int) -> Iterator[str]:
    """The start of each line of a plain or gzip file; `-` is standard input.

    A byte that is not in the encoding becomes U+FFFD: logs hold whatever programs wrote, and no line may drop out.
    """
    name = STDIN_NAME if path == "-" else path
    try:
        with open_bytes(path) as file:
            yield from _lines(file, options, max_line_chars)
    except BadInputError as error:
        raise BadInputError(f"{name}: {error}") from None
    except UnicodeError:
        raise BadInputError(f"{name}: {wrong_encoding(options)}") from None
    except GZIP_DAMAGE:
        raise BadInputError(f"{name}: the gzip data is damaged or cut short") from None
    except OSError as error:
        raise SettingError(f"{name} cannot be read: {error.strerror}") from None


def _lines(stream: Any, options: ReadOptions, max_chars: int) -> Iterator[str]:
    if stream.peek(2).startswith(GZIP_MAGIC):
        stream = gzip.GzipFile(fileobj=stream, mode="rb")
    head: bytes = stream.peek(4096)
    if head.startswith(_OTHER_ARCHIVES):
        raise BadInputError("compressed, but not with gzip; unpack it, or pipe it in")
    start, options = sniff(head, options)
    # Between line feeds, a carriage return redraws a progress bar and starts no line.
    newline = "\r" if "\r" in start[:-1] and "\n" not in start else "\n"
    text = io.TextIOWrapper(stream, codec(options), errors="replace", newline=newline)
    while line := text.readline(max_chars):
        yield line
        while len(line) == max_chars and not line.endswith(newline):
            line = text.readline(max_chars)
