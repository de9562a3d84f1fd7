"""An mbox, cut into its messages. The standard `mailbox` needs a path, so it reads neither gzip nor a pipe."""

import re
from collections.abc import Iterator
from typing import IO

_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ (.{0,40}\d:\d\d.{0,40})")
_BARE_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From -? ?\n")  # Thunderbird's
# Not any word with a colon, as a body may go on with "Error: ".
_HEADER = re.compile(rb"(?:[a-z]++-[\w-]++|received|from|sender|to|cc|date|subject|references):", re.IGNORECASE)
_ESCAPED_FROM = re.compile(rb">+From ")


def split_messages(lines: IO[str], encoding: str, limit: int) -> Iterator[tuple[str, bytes]]:
    """Each message's bytes, after the date in its separator. A message over the limit is cut off just past it."""
    date, message = "", bytearray()
    following = lines.readline(limit).encode(encoding)
    while line := following:
        following = lines.readline(limit).encode(encoding)
        separator = _SEPARATOR.match(line)
        if separator or (_BARE_SEPARATOR.match(line) and _HEADER.match(following)):
            if message.strip():
                yield date, bytes(message)
            date = separator[1].decode("latin-1") if separator else ""
            message.clear()
        elif len(message) <= limit:
            message += line[1:] if _ESCAPED_FROM.match(line) else line
    if message.strip():
        yield date, bytes(message)
