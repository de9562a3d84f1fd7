"""The telling line of each fault of a ticket: the one that names its cause."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...intake.logs.headers import Record, read_record
from ...schemas.briefs import Excerpt
from ...schemas.events import SUBJECT_PART
from ...schemas.spans import Range, Span, StoredSpan, trimmed
from ..errors.codes import ErrorCodes
from ..errors.fingerprints import Fault
from ..errors.sightings import Sighting, find_faults
from .parts import Part
from .sentences import is_block

MAX_ERRORS = 10
_MAX_LINE_CHARS = 300
_MAX_LINES = 2000
_SOUGHT_WORDS = 12
_MIN_HEADER_CHARS = 12

_LINE = re.compile(r"[^\s>][^\n]*+")
_OF_A_PROGRAM = re.compile(r"(?i)[_:\d]|error|exception")
_WORD = re.compile(r"[^\W_]{2,}")
# Where line breaks were lost or escaped, the message ends at the first frame.
_FIRST_FRAME = re.compile(r"(?:\\[nrt]|\s)+at [\w$<>]+[.:][\w$.<>/]+ ?\(|\\n")


class Error(NamedTuple):
    line: Excerpt
    sighting: Sighting


def find_errors(parts: Sequence[Part], codes: ErrorCodes) -> list[Error]:
    """In the order of the thread, and in each part the traces first.

    The subject, and a banner such as "Internal Server Error", count only where there is nothing else.
    """
    found: list[Error] = []
    for part in sorted(parts, key=lambda part: part.part_id == SUBJECT_PART):
        if len(found) >= MAX_ERRORS or (found and part.part_id == SUBJECT_PART):
            break
        spans = [span for span in part.spans if not _is_quoted(span)]
        if part.part_id == SUBJECT_PART:  # a terse complaint is easily taken for a program's message
            spans = [span for span in spans if span.confidence == 1 or _OF_A_PROGRAM.search(span.text)]
        elif found and part.is_reply and not part.states_problem:  # a helper's sentence may only guess at an error
            spans = [span for span in spans if is_block(part.text, span)]
        for sighting in sorted(find_faults(spans, codes, part.text), key=lambda one: one.fault.root_cause is None):
            if all(sighting.fault.fingerprint != one.sighting.fault.fingerprint for one in found):
                line = part.excerpt(*_telling_line(part.text, sighting))
                if not any(_say_the_same(line.text, one.line.text) for one in found):
                    found.append(Error(line, sighting))
    return ([one for one in found if not one.sighting.fault.generic] or found)[:MAX_ERRORS]


def _say_the_same(line: str, other: str) -> bool:
    """Also where one has a package's name or a wrapping exception before it."""
    shorter, longer = sorted((_WORD.findall(line.lower()), _WORD.findall(other.lower())), key=len)
    return shorter == longer or (len(shorter) > 2 and longer[-len(shorter) :] == shorter)


def _is_quoted(span: Span) -> bool:
    return isinstance(span, StoredSpan) and span.quoted and not span.corrected


def lines_of(text: str, start: int, end: int) -> Iterator[Range]:
    """Those that are not blank, less their indentation and quote marks."""
    return map(re.Match[str].span, _LINE.finditer(text, start, end))


def without_header(line: str, record: Record) -> str:
    """A bare level stays, as in "ERROR 1045 (28000): Access denied"."""
    return record.message if record.message and len(line) - len(record.message) >= _MIN_HEADER_CHARS else line


def _telling_line(text: str, sighting: Sighting) -> Range:
    """A fault's words have been tidied, so this is the line that has most of them."""
    sought = _words(sighting.fault)
    lines = list(islice(lines_of(text, sighting.start, sighting.end), _MAX_LINES)) or [(sighting.start, sighting.end)]
    held = [list(filter(text[start:end].__contains__, sought)) for start, end in lines]
    # Of equals the shortest, as a wrapping exception repeats the words of its cause.
    most = max(map(len, held))
    _, best = min((end - start, index) for index, (start, end) in enumerate(lines) if len(held[index]) == most)
    start, end = lines[best]
    missing = set(sought).difference(held[best])
    if best and text[slice(*lines[best - 1])].rstrip().endswith(":") and missing.intersection(held[best - 1]):
        start = lines[best - 1][0]
    elif best + 1 < len(lines) and missing.intersection(held[best + 1]) and text[end : end + 2] != "\n\n":
        end = lines[best + 1][1]  # the message goes on there
    return _message(text, start, end, held[best][:1])


def _words(fault: Fault) -> list[str]:
    cause = fault.root_cause
    said = f"{cause.exception.rpartition('.')[2]} {cause.message}" if cause else fault.text
    return list(dict.fromkeys(_WORD.findall(said)))[:_SOUGHT_WORDS]


def _message(text: str, start: int, end: int, first_word: Sequence[str]) -> Range:
    """The line less its log header. Of a long one, the stretch from where the fault's words begin."""
    line = text[start:end]
    first_line = line[: 4 * _MAX_LINE_CHARS].partition("\n")[0]
    message = without_header(first_line, read_record(first_line))
    if all(word in message for word in first_word):
        start += max(line.find(message), 0)
    if end - start > _MAX_LINE_CHARS and first_word:
        at = text.rfind("Caused by: ", start, end)
        at = max(text.find(first_word[0], max(at, start), end), start)
        start = start if at - start < _MAX_LINE_CHARS // 3 else max(text.rfind(" ", at - 80, at) + 1, at - 80)
    if frame := _FIRST_FRAME.search(text, start + 1, min(end, start + 2 * _MAX_LINE_CHARS)):
        end = frame.start()
    if end - start > _MAX_LINE_CHARS:
        middle, limit = start + _MAX_LINE_CHARS // 3, start + _MAX_LINE_CHARS
        end = text.rfind(". ", middle, limit) + 1 or text.rfind(" ", middle, limit) + 1 or limit
    return trimmed(text, start, end)
