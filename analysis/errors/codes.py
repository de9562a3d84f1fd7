"""A team's own error codes: finding them by its patterns, and making each an error among a text's spans."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import re2

from ...intake.logs.detection import is_log
from ...schemas.spans import Label, Range, Span, trimmed

MAX_CODE_BYTES = 100
# Between its characters stands every kind of place that an empty pattern such as `\b` or `$` can ask for.
_PLACES = b"aa  \n\na\n a"


class ErrorCodes:
    """RE2 does not backtrack, so no pattern takes more than linear time. A wrong pattern raises `ValueError`."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        patterns = sorted(set(patterns))
        self._patterns = [_compile(pattern) for pattern in patterns]
        self.version = f"+codes-{hashlib.sha256(json.dumps(patterns).encode()).hexdigest()[:8]}" if patterns else ""
        """Is added to the version of all that depends on the patterns, so that a change of them is noticed."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ErrorCodes) and other.version == self.version

    def __hash__(self) -> int:
        return hash(self.version)

    def find(self, text: str) -> list[Range]:
        """In order, and without white space at their ends. Of matches that overlap, the first and longest counts."""
        data = text.encode("utf-8", "replace") if self._patterns else b""  # a lone surrogate becomes one character
        matches = sorted((match for each in self._patterns for match in _matches(each, data)), key=_first_and_longest)
        found: list[Range] = []
        bytes_read = chars_read = 0
        for start, end in matches:
            if start >= bytes_read:
                first = chars_read + len(data[bytes_read:start].decode())
                bytes_read, chars_read = end, first + len(data[start:end].decode())
                found += _trimmed(text, first, chars_read)
        return found

    def in_span(self, text: str) -> list[str]:
        """The codes themselves. A span has lost the white space around it, which a pattern may ask for."""
        if not self._patterns:
            return []
        text = text if self.find(text) else f" {text} "
        return [text[start:end] for start, end in self.find(text)]

    def mark(self, text: str, spans: Sequence[Span]) -> list[Span]:
        """The ordered spans of the text, with every code in an error.

        An error that holds a code stays whole, and grows where the code crosses its edge. Any other span gives the code
        up, and a log its whole line, which keeps its records readable.
        """
        if not (codes := self.find(text)):
            return list(spans)
        errors = {(span.start, span.end): span for span in spans if span.label is Label.ERROR}
        codes = list(_with_log_lines(text, codes, [span for span in spans if span.is_log]))
        ranges, code_starts = _joined([*codes, *errors]), [start for start, _ in codes]
        marked: list[Span] = []
        for start, end in ranges:
            has_code = bisect_right(code_starts, start - 1) < bisect_right(code_starts, end - 1)
            marked.append(_span(text, start, end, Label.ERROR, 1.0) if has_code else errors[start, end])
        for span in spans:
            if span.label is not Label.ERROR:
                marked += _outside(text, span, ranges)
        return sorted(marked, key=lambda span: span.start)


def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        compiled = re2.compile(pattern.encode("utf-8", "replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(
            f"the pattern `{pattern}` cannot be used: {reason}. Patterns are in RE2's syntax, which has no lookahead, "
            "lookbehind or backreferences"
        ) from None
    if compiled.match(b"") or any(compiled.match(_PLACES, place, place) for place in range(len(_PLACES) + 1)):
        raise ValueError(f"the pattern `{pattern}` can match an empty text: a code needs at least one character")
    return compiled


def _matches(pattern: Any, data: bytes) -> Iterator[Range]:
    """In bytes. A search looks only a little ahead: to the end of the text for each match would take quadratic time."""
    position = 0 if pattern.search(data) else len(data)
    while position < len(data):
        match = pattern.search(data, position, position + 2 * MAX_CODE_BYTES)
        if match is None or match.start() >= position + MAX_CODE_BYTES:
            position += MAX_CODE_BYTES
            continue
        start, end = match.span()
        position = max(end, start + 1)
        if _starts_character(data, start) and _starts_character(data, end):  # `\C` matches a single byte
            yield start, end


def _starts_character(data: bytes, position: int) -> bool:
    return position == len(data) or data[position] & 0xC0 != 0x80


def _first_and_longest(match: Range) -> Range:
    return match[0], -match[1]


def _trimmed(text: str, start: int, end: int) -> list[Range]:
    """Empty if there is only white space."""
    return [trimmed(text, start, end)] if text[start:end].strip() else []


def _with_log_lines(text: str, codes: Iterable[Range], logs: Sequence[Span]) -> Iterator[Range]:
    covered = 0
    for start, end in codes:
        if end <= covered:
            continue
        before = bisect_right(logs, start, key=lambda log: log.start)
        if before and end <= (log := logs[before - 1]).end:
            line_start, line_end = text.rfind("\n", log.start, start) + 1, text.find("\n", end, log.end)
            [(start, end)] = _trimmed(text, line_start or log.start, log.end if line_end < 0 else line_end)
        covered = end
        yield start, end


def _joined(ranges: Iterable[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _outside(text: str, span: Span, ranges: Sequence[Range]) -> list[Span]:
    """What the ordered ranges leave of the span, but for pieces of mere punctuation."""
    first = bisect_right(ranges, span.start, key=lambda one: one[1])
    if not (cuts := ranges[first : bisect_right(ranges, span.end - 1, key=lambda one: one[0])]):
        return [span]
    edges = [span.start, *(edge for cut in cuts for edge in cut), span.end]
    pieces = (piece for gap in zip(edges[::2], edges[1::2], strict=True) for piece in _trimmed(text, *gap))
    return [
        _span(text, start, end, span.label, span.confidence)
        for start, end in pieces
        if any(map(str.isalnum, text[start:end]))
    ]


def _span(text: str, start: int, end: int, label: Label, confidence: float) -> Span:
    return Span(start, end, label, confidence, is_log(text[start:end]), text[start:end])


NO_CODES = ErrorCodes()
