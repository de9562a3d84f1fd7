"""A plain text and its spans as CommonMark: the spans are code, and the rest renders as the text it was."""

import re
from collections.abc import Iterator, Sequence

from ....schemas.spans import Range, Span
from ..formats import printable
from .marks import Mark, find_marks
from .prose import escape, paragraphs
from .ranges import outside, overlapping, without

__all__ = ["heading", "to_markdown"]

_QUOTE_MARK = r"^>(?: |$|(?=>))"
_QUOTE = re.compile(rf"{_QUOTE_MARK}.*+(?:\n{_QUOTE_MARK}.*+)*+", re.MULTILINE)
_MAX_QUOTE_DEPTH = 5
_SPACE_CONTROLS = str.maketrans("\r\v\f\x85", "\n   ")


def to_markdown(text: str, spans: Sequence[Span]) -> str:
    """Ends without a line break."""
    carriage_returns = [found.span() for found in re.finditer(r"\r(?=\n)", text)]
    text, ranges = without(text, [(span.start, span.end) for span in spans], carriage_returns)
    return _render(printable(text.translate(_SPACE_CONTROLS)), ranges, depth=0)


def heading(name: str) -> str:
    return "## " + re.sub(r"(?<= )#", r"\\#", escape(" ".join(printable(name).split())))


def _render(text: str, spans: Sequence[Range], depth: int) -> str:
    blocks: list[str] = []
    position = 0
    for start, end in _quotes(text, spans) if depth < _MAX_QUOTE_DEPTH else ():
        blocks += _blocks(*_excerpt(text, spans, position, start))
        quote, inside = _excerpt(text, spans, start, end)
        marks = [found.span() for found in re.finditer(_QUOTE_MARK, quote, re.MULTILINE)]
        lines = _render(*without(quote, inside, marks), depth + 1).split("\n")
        blocks.append("\n".join(f"> {line}" if line else ">" for line in lines))
        position = end
    return "\n\n".join([*blocks, *_blocks(*_excerpt(text, spans, position, len(text)))])


def _quotes(text: str, spans: Sequence[Range]) -> Iterator[Range]:
    """The runs of lines whose `>` quotes, and is not a prompt or a part of some output."""
    for run in _QUOTE.finditer(text):
        start, end = run.span()
        inside = overlapping(spans, start, end)
        if run[0].startswith(">>>") or (inside and (inside[0][0] < start or inside[-1][1] > end)):
            continue
        has_prose = any(text[first:last].strip("> \t\n") for first, last in outside(inside, start, end))
        if has_prose or (inside and inside[0][0] > start):
            yield start, end


def _excerpt(text: str, spans: Sequence[Range], start: int, end: int) -> tuple[str, list[Range]]:
    return text[start:end], [(first - start, last - start) for first, last in overlapping(spans, start, end)]


def _blocks(text: str, spans: Sequence[Range]) -> Iterator[str]:
    inline: list[Mark] = []
    position = 0
    for mark in find_marks(text, spans):
        if mark.is_block:
            yield from paragraphs(text, position, mark.start, inline)
            yield mark.markdown
            position, inline = mark.end, []
        else:
            inline.append(mark)
    yield from paragraphs(text, position, len(text), inline)
