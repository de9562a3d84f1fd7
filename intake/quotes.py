"""The stretches of an e-mail reply that repeat earlier messages."""

import re
from collections.abc import Iterable

from ..schemas.spans import Range

_QUOTED_LINES = re.compile(r"^ ?>.*+(?:\n ?>.*+)*+", re.MULTILINE)
_EARLIER_MESSAGE = re.compile(
    r"^ ?(?:-{2,20} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original) ?-{2}"
    r"|\*?(?:From|Von|De|Van|发件人) ?[:：].*+\s{1,4}"
    r"\*?(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden|发送时间) ?[:：])",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARDED = re.compile(r"^(?:-{2,20} ?Forwarded message|Begin forwarded message)", re.MULTILINE | re.IGNORECASE)


def find_quotes(text: str, marked: Iterable[Range]) -> tuple[Range, ...]:
    """Ordered and apart. `marked` are the quotes that the markup showed."""
    # What is forwarded is new to the ticket.
    forwarded = _FORWARDED.search(text)
    end = forwarded.start() if forwarded else len(text)
    quotes = [(start, min(stop, end)) for start, stop in marked if start < end]
    quotes += (lines.span() for lines in _QUOTED_LINES.finditer(text, 0, end) if not _is_python_prompt(lines[0]))
    if header := _EARLIER_MESSAGE.search(text, 0, end):
        quotes.append((header.start(), len(text)))
    merged: list[Range] = []
    for start, stop in sorted(quotes):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return tuple(merged)


def _is_python_prompt(lines: str) -> bool:
    return all(line.startswith(">>> ") for line in lines.split("\n"))
