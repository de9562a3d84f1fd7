"""Blocks as pieces of a digest: a log by its templates, a trace by its cause and own frames, and code by its start."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...intake.logs.grammar import COLOUR_CODE
from ...schemas.spans import Label, Range, Span
from ..errors.traces import Frame, file_name
from ..templates.drain import Miner, message_of, read_line
from .errors import Error, lines_of, without_header
from .pieces import CUT, Piece, Rank, clipped

_MAX_LINES = 2000
"""Of a ticket's logs and traces, only so many lines are looked at, and so many different ones shown."""
_MAX_SHAPES = 150
_MAX_LINE_CHARS = 200
_OWN_FRAMES = 3
_HEAD_LINES = 4
_SHORT_BLOCK_CHARS = 160
_CAUSE_TAIL_CHARS = 40

_COLOUR = re.compile(rf"\x1b{COLOUR_CODE}")
_FRAME = re.compile(
    r"at(?: \S*[.:/(\\]| (?:async |new )?\S+ \(|\s*$)|[\w$.<>/]+\(\w+\.\w+:\d+\)|File [\"“]|(?:\.\.\.|…) ?\d+ "
    r"|Traceback \(|--- End of |#?\d+:? +(?:0x|pc |\S+ +0x|[\w<]+::)|from \S+:\d|\S+:\d+(?::in | \+0x)"
)
_EXCEPTION = re.compile(r"Caused by|[\w.$]+(?:Error|Exception)(?::|\s*$)")
_NUMBERS = re.compile(r"\d\d*")  # unlike `\d+`, this lets the search skip ahead


class RankedError(NamedTuple):
    error: Error
    rank: float


class _Line(NamedTuple):
    template: str
    message: str
    has_header: bool
    is_failure: bool


class Folder:
    """Folds the blocks of one ticket, so that what an earlier block has shown is not shown again."""

    def __init__(self) -> None:
        self._miner = Miner()
        self._blocks: set[str] = set()
        self._shapes: dict[str, _Line] = {}
        self._firsts: dict[str, Piece] = {}
        self._counts: Counter[str] = Counter()
        self._lines_left = _MAX_LINES

    def fold(self, text: str, block: Span, errors: Sequence[RankedError]) -> list[Piece]:
        """`errors` are those seen in the block."""
        is_repeat = block.text in self._blocks
        self._blocks.add(block.text)
        if is_repeat and not errors:
            return [_dropped(block.start, block.text.count("\n") + 1)]
        if not (errors or block.is_log or block.label is Label.ERROR):
            return list(_listing(text, block))
        lines = list(islice(lines_of(text, block.start, block.end), self._lines_left))
        self._lines_left -= len(lines)
        pieces = list(self._records(text, block, lines, errors))
        if (seen := lines[-1][1] if lines else block.start) < block.end:
            pieces.append(_dropped(seen, max(text.count("\n", seen, block.end), 1)))
            pieces += (_telling(one, text) for one in errors if seen <= one.error.line.start < block.end)
        return pieces

    def note_counts(self) -> None:
        """Once all blocks are folded: each line that stands for several says for how many."""
        for template, piece in self._firsts.items():
            if self._counts[template] > 1:
                piece.text += f" [×{self._counts[template]}]"

    def _records(
        self, text: str, block: Span, lines: Sequence[Range], errors: Sequence[RankedError]
    ) -> Iterator[Piece]:
        frames = _own_frames(text, lines, errors)
        causes = [one.error.line.text[-_CAUSE_TAIL_CHARS:] for one in errors if one.error.sighting.fault.root_cause]
        kept, among_frames = 0, False
        first_told = min((one.error.line.start for one in errors), default=0)
        last_told = max((one.error.line.end for one in errors), default=0)
        passed: Piece | None = None  # the run of frames that is being left out
        for start, end in lines:
            line = text[start:end][: 2 * _MAX_LINE_CHARS]
            may_tell = first_told < end and start < last_told
            told = may_tell and [one for one in errors if one.error.line.start < end and start < one.error.line.end]
            if not told and start not in frames and _FRAME.match(line):
                among_frames = True
                if passed:
                    passed.lines += 1
                else:
                    yield (passed := _dropped(start))
                continue
            passed = None
            if told:
                for piece in (_telling(one, text) for one in told if one.error.line.start >= start):
                    self._count(self._read(line), piece)
                    yield piece
            elif start in frames:
                among_frames = True
                yield Piece(start, _shown(line), frames[start], lines=1)
            elif (read := self._read(line)) is None or any(cause in text[start:end] for cause in causes):
                yield _dropped(start)  # a wrapping exception tells nothing but its cause
            else:
                # Between frames stand lines of source code, and the halves of frames that were wrapped.
                among_frames &= not (read.has_header or _EXCEPTION.match(line))
                piece = _dropped(start)
                if not among_frames and self._count(read, piece):
                    piece.text, piece.rank = _shown(read.message), _rank(read, block, kept)
                    kept += 1
                yield piece

    def _read(self, line: str) -> _Line | None:
        shape = _NUMBERS.sub("0", line)  # spares most lines of a log the mining
        if shape not in self._shapes and len(self._shapes) < _MAX_SHAPES:
            record = read_line(line)
            if any(map(str.isalpha, record.message)):
                template = self._miner.add(message_of(record)) if record.has_header else shape
                self._shapes[shape] = _Line(
                    template, without_header(line, record), record.has_header, record.is_failure
                )
        return self._shapes.get(shape)

    def _count(self, line: _Line | None, piece: Piece) -> bool:
        """Whether it is the first of its template."""
        if line is None:
            return False
        self._counts[line.template] += 1
        return self._firsts.setdefault(line.template, piece) is piece


def _rank(line: _Line, block: Span, kept: int) -> float:
    """`kept` lines of the block came before."""
    opens_error = block.label is Label.ERROR and not (block.is_log or kept)
    if line.is_failure or opens_error or _EXCEPTION.match(line.message):
        return Rank.FAILURE - min(kept, 10)
    return Rank.ARTIFACT - kept if kept < _HEAD_LINES else Rank.DETAIL


def _telling(ranked: RankedError, text: str) -> Piece:
    line = ranked.error.line
    is_cut = bool(text[line.end : line.end + 8].partition("\n")[0].strip()) and line.end < ranked.error.sighting.end
    return Piece(line.start, _tidy(line.text) + f" {CUT}" * is_cut, ranked.rank, lines=1)


def _own_frames(text: str, lines: Sequence[Range], errors: Sequence[RankedError]) -> dict[int, float]:
    """The starts of the lines of each cause's innermost frames outside libraries, with their ranks."""
    ranks: dict[int, float] = {}
    for number, ((line, sighting), _) in enumerate(errors):
        fault = sighting.fault
        frames = [*(fault.root_cause.frames if fault.root_cause else ()), *fault.frames]
        within = [(start, text[start:end]) for start, end in lines if sighting.start <= start < sighting.end]
        for depth, frame in enumerate(_innermost_own(frames) or frames[:1]):
            name, place = file_name(frame.file) or frame.function.rpartition(".")[2], str(frame.line or "")
            if found := [(abs(start - line.start), start) for start, said in within if name in said and place in said]:
                ranks.setdefault(min(found)[1], max(Rank.OWN_FRAME - 8 * depth - 4 * number, Rank.ARTIFACT))
    return ranks


def _innermost_own(frames: Sequence[Frame]) -> list[Frame]:
    own: list[Frame] = []
    for frame in frames:
        if len(own) < _OWN_FRAMES and frame.in_app and frame not in own:
            own.append(frame)
    return own


def _listing(text: str, block: Span) -> Iterator[Piece]:
    """Its first lines, and the rest if there is room for all of it."""
    indentation = text[max(0, block.start - 40) : block.start].rpartition("\n")[2]
    whole = block.text if indentation.strip() or "\n" not in block.text else indentation + block.text
    lines = [line.rstrip() for line in whole.split("\n") if line.strip()]
    is_short = len(block.text) <= _SHORT_BLOCK_CHARS
    count = len(lines) if is_short else _HEAD_LINES
    is_telling = block.label is not Label.PATH_URL and (is_short or block.label is Label.SEMI_STRUCTURED)
    shown = "\n".join(clipped(line, _MAX_LINE_CHARS) for line in lines[:count])
    head = Piece(block.start, shown, Rank.PROSE - 5 if is_telling else Rank.ARTIFACT, lines=len(lines[:count]))
    yield head
    if rest := lines[count:]:
        yield Piece(block.end - 1, "\n".join(rest), Rank.DETAIL, lines=len(rest), needs=head)


def _dropped(start: int, lines: int = 1) -> Piece:
    return Piece(start, "", Rank.DROPPED, lines=lines)


def _tidy(line: str) -> str:
    return " ".join(_COLOUR.sub("", line).split())


def _shown(line: str) -> str:
    return clipped(_tidy(line), _MAX_LINE_CHARS)
