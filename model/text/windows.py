"""Cuts a long text into windows that the network can hold, and joins their spans again."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...intake.logs.detection import is_log
from ...schemas.spans import Label, Range, Span, trimmed
from ..network.tags import LABELS
from ..tagger import Found
from .reports import join_reports

CORE_CHARS = 24_000
MARGIN_CHARS = 1_000
_MAX_LINES = 3_000
# A span inside a sentence is worth giving when it is about as likely right as wrong.
_MIN_INLINE_CONFIDENCE = 0.45


@dataclass(frozen=True, slots=True)
class Window:
    """The network reads `start` to `end`, and answers for the core. The margins around the core are context."""

    start: int
    end: int
    core_start: int
    core_end: int

    def code_blocks(self, blocks: Sequence[Range]) -> list[Range]:
        clipped = ((max(start, self.start), min(end, self.end)) for start, end in blocks)
        return [(start - self.start, end - self.start) for start, end in clipped if start < end]


def cut_windows(text: str) -> Iterator[Window]:
    """The cores cover all that is not white space."""
    core_start = 0
    while core_start < len(text):
        size = CORE_CHARS
        while text.count("\n", core_start, core_start + size) > _MAX_LINES:
            size //= 2
        limit = core_start + size
        core_end = len(text) if limit >= len(text) else _cut_before(text, limit, size // 2)
        if not text[core_start:core_end].isspace():
            start = _cut_before(text, core_start - MARGIN_CHARS, MARGIN_CHARS) if core_start else 0
            yield Window(start, min(len(text), core_end + MARGIN_CHARS), core_start, core_end)
        core_start = core_end


def _cut_before(text: str, limit: int, reach: int) -> int:
    """The last start of a line within `reach` before `limit`, else of a word, else `limit` itself."""
    return text.rfind("\n", limit - reach, limit) + 1 or text.rfind(" ", limit - reach, limit) + 1 or limit


def join_spans(text: str, windows: Iterable[tuple[Window, list[Found]]], code_blocks: Sequence[Range]) -> list[Span]:
    joined: list[Found] = []
    edges = sorted({edge for block in code_blocks for edge in block})
    for window, spans in windows:
        for span in spans:
            if not span.is_block and span.confidence < _MIN_INLINE_CONFIDENCE:
                continue
            start, end = span.start + window.start, span.end + window.start
            if end <= window.core_start or start >= window.core_end:
                continue
            crosses_seam = start < window.core_start
            if crosses_seam or end > window.core_end:
                start, end = trimmed(text, max(start, window.core_start), min(end, window.core_end))
            if start >= end:
                continue
            moved = Found(start, end, span.label, span.confidence, span.is_block)
            if joined and _continues(text, joined[-1], moved, edges, crosses_seam):
                before = joined.pop()
                # A window in the middle of a long block sees neither its head nor its lead-in, which tell its type.
                enough = min(end - start, MARGIN_CHARS) if crosses_seam else end - start
                typed = before if before.end - before.start >= enough else moved
                moved = typed._replace(start=before.start, end=end, is_block=span.is_block)
            joined.append(moved)
    return [_as_span(text, span) for span in join_reports(text, joined, edges)]


def _continues(text: str, before: Found, after: Found, edges: list[int], crosses_seam: bool) -> bool:
    if before.label != after.label and not crosses_seam:
        return False
    gap = text[before.end : after.start]
    edge = bisect_left(edges, before.end)
    if gap.strip() or (edge < len(edges) and edges[edge] <= after.start):
        return False
    if crosses_seam or (before.is_block and after.is_block):
        return True
    # A block that starts in mid-line, or a wrapped line.
    return gap.count("\n") == 1 and LABELS[after.label] != Label.PATH_URL


def _as_span(text: str, found: Found) -> Span:
    inner = text[found.start : found.end]
    label = LABELS[found.label]
    return Span(found.start, found.end, label, round(found.confidence, 2), is_log(inner), inner)
