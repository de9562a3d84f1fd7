"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from ...schemas.errors import BadInputError
from ..changes import digest, present, shortened
from ..events import Item, to_items
from ..limits import max_message_bytes
from ..options import ReadOptions
from ..values.charsets import decode
from .streams import STDIN_NAME

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old Excel, Word or Outlook file, or a protected workbook; save it as xlsx, CSV or eml",
    b"%PDF-": "a PDF file, which is not read",
    b"PAR1\x15": "a Parquet file, which is not read; save it as JSON Lines or CSV",
    b"Obj\x01": "an Avro container file, which is not read; save it as JSON Lines",
    b"\x89PNG": "an image, which is not read",
    b"\xff\xd8\xff": "an image, which is not read",
}
_UNMARKED_UTF_16 = re.compile(rb"(?P<le>(?:[^\0]\0){8})|(?P<be>(?:\0[^\0]){8})")


def sniff(head: bytes, options: ReadOptions) -> tuple[str, ReadOptions]:
    """A file's beginning as text, and the options with the codec that its byte-order mark or else the user names.

    Raises BadInputError for what is plainly not text in that encoding.
    """
    name = decode(head[:4], options.encoding, "replace")[1]
    is_marked = name.startswith("utf-16") and head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    options = options.model_copy(update={"encoding": "utf-16" if is_marked else name})  # this codec drops the mark
    for magic, reason in _UNREADABLE.items():
        if head.startswith(magic):
            raise BadInputError(reason)
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) and not options.encoding.startswith("utf-32"):
        raise BadInputError("the file is UTF-32; pass --encoding utf-32")
    if (wide := _UNMARKED_UTF_16.match(head)) and not is_wide(options):
        raise BadInputError(f"the file is UTF-16 without a byte-order mark; pass --encoding utf-16-{wide.lastgroup}")
    return decode(head, options.encoding, "replace")[0], options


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


def read_text_file(stream: IO[bytes], name: str, options: ReadOptions, markup: str | None) -> Iterator[Item]:
    """The whole file is the description of one ticket."""
    with open_text(stream, options) as text:
        body = text.read(max_message_bytes(options))
    check_decoded(body, options)
    # The whole path, so that files of one name in two folders stay two tickets.
    ticket_id = f"{name}-{digest(body)[:8]}" if name == STDIN_NAME else shortened(name)
    change = present(ticket_id=ticket_id, body=body, body_format=options.body_format or markup)
    yield from to_items(iter([change]), options, name)
