"""Cuts the prose of a part into sentences. A span inside a line counts as one word, and any other is a block."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from ...schemas.spans import Label, Range, Span

MAX_SENTENCE_CHARS = 500
MARKERS = {label: chr(0xE000 + number) for number, label in enumerate(Label)}
"""What stands for a span among a sentence's words."""

_FILLER = "\ue00f"
_RESERVED = re.compile("[\ue000-\ue02f]")  # for markers, here and in `features`
_ABBREVIATIONS = ("e.g", "i.e", "eg", "ie", "vs", "Mr", "Mrs", "Ms", "Dr", "approx", "z.B", "bzw", "ca", "cf", "ver")
_NO_ABBREVIATION = "".join(rf"(?<!\b{re.escape(one)}\.)" for one in _ABBREVIATIONS)
# Every branch starts with a known character, which lets the search skip all others.
_END = re.compile(
    r"[.!?\n\f。！？-](?:"
    r"(?<=[\n\f。！？])"
    rf"|(?<=[.!?])(?<!\.\.){_NO_ABBREVIATION}[\"'”’)]{{0,2}}(?=[ \t\xa0])"
    r"|(?<=\.\.)(?= [A-Z])"
    # Helpdesks lose line breaks: "it fails.This is", "I tried:- Restarting- Reinstalling".
    r"|(?<=[a-z)\"\d][.!?])[)\]\"]?(?=(?:I|A|[A-Z][a-z]{1,12})(?:[ ,]|['’][a-z]))"
    r"|(?<=[a-z!?][!?])(?=[A-Z][a-z]{1,12}(?:[.!?-]|$))"
    r"|(?<=[a-z:.]-)(?= [A-Z][a-z]))"
)
_DOTTED_NAME = re.compile(r"(?:\w\.\w++|[A-Z]\w*+)\.$")
_RUN_ON_NUMBER = re.compile(r"(?<=[a-z)])[.:!?]?([1-9])\. $")
_BULLET = re.compile(r"(?:[-*•#–]{1,3}[ \t]++|\(?\d{1,2}[.)](?!\d)[ \t]*+|[a-z]\)[ \t]++){1,3}")
_HEADING_MARKUP = re.compile(r"h[1-6]\. ?")  # Jira's, where a slip kept it from being converted
_UNFINISHED = re.compile(r"(?:,|\b(?:a|an|and|as|at|but|by|for|from|in|is|my|of|on|or|that|the|to|when|with|I))$")
_NO_CONTENT = " \t\r\n\f\xa0>"
_HAS_WORD = re.compile(rf"[^\W\d_]|[{''.join(MARKERS.values())}]")
_WRAP_COLUMNS = range(50, 101)


class Sentence(NamedTuple):
    start: int
    end: int
    words: str
    """Its text, with a marker for each span in it."""
    opens_line: bool
    is_item: bool
    """Of a list. The bullet or number is not part of it."""
    block: Span | None
    """The one that follows it directly."""


def is_block(text: str, span: Span) -> bool:
    if "\n" in span.text:
        return True
    opens = not text[max(0, span.start - 12) : span.start].rpartition("\n")[2].strip(_NO_CONTENT)
    return opens and not text[span.end : span.end + 12].partition("\n")[0].strip()


def split(text: str, spans: Sequence[Span] = (), skipped: Sequence[Range] = ()) -> list[Sentence]:
    """The sentences outside the blocks and the `skipped` ranges. Takes time in proportion to the prose."""
    if not (spans or skipped):
        return list(_sentences(_masked(text, (), ()), 0, len(text)))
    blocks = [span for span in spans if is_block(text, span)]
    block_at = {block.start: block for block in blocks}
    masked = _masked(text, spans, block_at)
    gaps = sorted([*((block.start, block.end) for block in blocks), *skipped, (len(text), len(text))])
    sentences: list[Sentence] = []
    position = 0
    for gap_start, gap_end in gaps:
        if position < gap_start and (found := list(_sentences(masked, position, gap_start))):
            sentences += found
            if gap_start in block_at:
                sentences[-1] = found[-1]._replace(block=block_at[gap_start])
        position = max(position, gap_end)
    return sentences


def _masked(text: str, spans: Sequence[Span], block_starts: Container[int]) -> str:
    """Of the same length. A span keeps its final full stop, which may be the sentence's too."""
    text = text if text.isascii() else _RESERVED.sub(" ", text)
    pieces: list[str] = []
    position = 0
    for span in spans:
        if span.start >= position and span.start not in block_starts:
            end = span.end - (len(span.text) > 1 and span.text[-1] in ".!?")
            pieces += text[position : span.start], MARKERS[span.label].ljust(end - span.start, _FILLER)
            position = end
    return "".join([*pieces, text[position:]])


def _sentences(masked: str, start: int, end: int) -> Iterator[Sentence]:
    for left, right in _ranges(masked, start, end):
        stretch = masked[left:right]
        words = stretch.lstrip(_NO_CONTENT)
        if words[:1] == "h" and (markup := _HEADING_MARKUP.match(words)):
            words = words[markup.end() :]
        opens_line = left == start or masked[left - 1] == "\n"
        bullet = _BULLET.match(words)
        words = words[bullet.end() :] if bullet else words
        first = right - len(words)
        words = words.rstrip().rstrip(" -")
        if _HAS_WORD.search(words):
            is_item = bool(bullet) or masked[left - 1 : left] == "-"
            yield Sentence(first, first + len(words), words.replace(_FILLER, ""), opens_line, is_item, None)


def _ranges(masked: str, start: int, end: int) -> Iterator[Range]:
    stops = [_stop(masked, found) for found in _END.finditer(masked, start, end) if _ends_sentence(masked, found)]
    for stop in (*stops, end):
        while stop - start > MAX_SENTENCE_CHARS:
            limit = start + MAX_SENTENCE_CHARS
            if not (cut := masked.rfind(", ", start + 100, limit) + 1 or masked.find(" ", limit, stop) + 1):
                break
            yield start, cut
            start = cut
        if stop - start > 1:
            yield start, stop
        start = stop


def _stop(masked: str, found: re.Match[str]) -> int:
    """In a list that has lost its line breaks, "1. Restart it2. Wait", the number belongs to what follows."""
    at, end = found.span()
    if masked[at - 1 : at].isdigit() and (item := _RUN_ON_NUMBER.search(masked, max(0, at - 2), at + 2)):
        before, after = masked[max(0, at - MAX_SENTENCE_CHARS) : at], masked[at : at + MAX_SENTENCE_CHARS]
        if f"{int(item[1]) - 1}. " in before or f"{int(item[1]) + 1}. " in after:
            return item.start(1)
    return end


def _ends_sentence(masked: str, found: re.Match[str]) -> bool:
    at, end = found.span()
    if found[0] == "\n":
        return not _is_wrapped(masked, at)
    following = masked[end : end + 2]
    if following[:1].isalpha():
        return found[0] != "." or not _DOTTED_NAME.search(masked[max(0, at - 30) : end].rpartition(" ")[2])
    if masked[at - 1 : at].isdigit():
        return not _BULLET.fullmatch(masked[max(0, at - 8) : end].rpartition("\n")[2].lstrip())
    # Many people start a sentence in lower case, but after a quotation it mostly goes on.
    is_quotation = end - at > 1 or masked[at - 1 : at] == _FILLER or masked.endswith("etc", 0, at)
    return not (is_quotation and following[1:].islower())


def _is_wrapped(masked: str, at: int) -> bool:
    """Whether a mail program or an editor, and not the writer, ended the line."""
    line = masked[max(0, at - _WRAP_COLUMNS.stop) : at].rpartition("\n")[2].rstrip()
    if len(line) not in _WRAP_COLUMNS or line[-1] in ".!?:":
        return False
    following = masked[at + 1 : at + 9].lstrip(" >")
    if not following[:1].strip() or _BULLET.match(following):
        return False
    return not following[0].isupper() or bool(_UNFINISHED.search(line[-6:]))


def wording(text: str) -> str:
    """The same for a sentence and its repetition."""
    return " ".join(text.lower().split()).rstrip(".!:")
