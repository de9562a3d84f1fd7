"""The stretches of an e-mail reply that repeat earlier messages."""

import re
from collections.abc import Iterable

from ...schemas.spans import Range
from .outlook_headers import find_header_block

_QUOTED_LINES = re.compile(r"^ ?>.*+(?:\n ?>.*+)*+", re.MULTILINE)
_FORWARDED = re.compile(
    r"^(?:-{2,20} ?Forwarded message|Begin forwarded message"
    r"|-{10} [^\n-]{5,50} -{9,10}\r?$)",  # Gmail's line, in any language
    re.MULTILINE | re.IGNORECASE,
)


def find_quotes(text: str, marked: Iterable[Range]) -> tuple[Range, ...]:
    """Ordered and apart. `marked` are the quotes that the markup showed."""
    # What is forwarded is new to the ticket.
    forwarded = _FORWARDED.search(text)
    end = forwarded.start() if forwarded else len(text)
    quotes = [(start, min(stop, end)) for start, stop in marked if start < end]
    quotes += (lines.span() for lines in _QUOTED_LINES.finditer(text, 0, end) if not _is_python_prompt(lines[0]))
    if (header_start := find_header_block(text[:end])) is not None:
        quotes.append((header_start, len(text)))
    merged: list[Range] = []
    for start, stop in sorted(quotes):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return tuple(merged)


def _is_python_prompt(lines: str) -> bool:
    return all(line.startswith(">>> ") for line in lines.split("\n"))
