"""A file's bytes as text."""

import codecs
import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from ...schemas.errors import BadInputError
from ..limits import max_message_bytes
from ..options import ReadOptions
from ..values.charsets import decode


def for_file(head: bytes, options: ReadOptions) -> ReadOptions:
    """The options with the codec that reads a file which begins so."""
    name = decode(head[:4], options.encoding, "replace")[1]
    is_marked = name.startswith("utf-16") and head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return options.model_copy(update={"encoding": "utf-16" if is_marked else name})  # this codec drops the mark


def is_wide(options: ReadOptions) -> bool:
    """Whether even ASCII takes more than a byte."""
    return options.encoding.startswith(("utf-16", "utf-32"))


def codec(options: ReadOptions) -> str:
    return "utf-8-sig" if options.encoding == "utf-8" else options.encoding


@contextmanager
def open_text(stream: IO[bytes], options: ReadOptions, newline: str | None = "") -> Generator[IO[str]]:
    """A byte that is not in the encoding becomes a surrogate, so that only its own record is refused."""
    text = io.TextIOWrapper(cast("Any", stream), codec(options), errors="surrogateescape", newline=newline)
    try:
        yield text
    except UnicodeError:
        raise wrong_encoding(options) from None
    finally:
        if not stream.closed:
            text.detach()


def check_decoded(text: str, options: ReadOptions) -> None:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise wrong_encoding(options, f" at character {error.start}") from None


def wrong_encoding(options: ReadOptions, place: str = "") -> BadInputError:
    return BadInputError(
        f"not valid {options.encoding.upper()}{place}; name the file's encoding, as in --encoding windows-1252"
    )


def bounded_lines(text: IO[str], options: ReadOptions) -> Iterator[str | None]:
    """None stands for a line over the limit, which is never held in memory."""
    limit = max_message_bytes(options)
    while line := text.readline(limit):
        if len(line) < limit:
            yield line
            continue
        while line and not line.endswith(("\n", "\r")):
            line = text.readline(2**20)
        yield None
