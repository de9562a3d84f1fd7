"""Names the fault behind an error, so that its sightings fall into one group on any worker and in any order."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from ...schemas.spans import Label, Span, StoredSpan
from .codes import NO_CODES, ErrorCodes
from .languages.registry import parse_traces
from .messages import is_specific, key_message, reports_failure, split_exception
from .normalise import comparable, first_words, normalise, readable
from .pasted import undo_pasting
from .traces import Frame, Thrown, Trace, file_name

VERSION = 1
"""Part of every fingerprint. Raise it with any change that gives some text another one."""

MAX_FAULTS_PER_PART = 20
MAX_CODES_PER_PART = 200
_TITLE_CHARS = 160
_OPENING_WORDS = 3
_NAME_WORDS = 4
_NEIGHBOUR_GAP_CHARS = 16  # room for a line break, quote marks and indentation, but for no sentence

# A loader raises these from the same frames whatever is missing, so the name of what is missing is the fault.
_MISSING_CODE = re.compile(
    r"(?:ModuleNotFound|Import|NoClassDefFound|NoSuchMethod|NoSuchField|UnsatisfiedLink)Error:"
    r"|ClassNotFoundException:|Error: Cannot find (?:module|package)"
)
_CODE_NAME = re.compile(r"""(?<!\w)['"][^'"]+['"]|[^\s('"]+[./]\w[^\s(]*""")


@dataclass(frozen=True, slots=True)
class Fault:
    """What went wrong. Only `fingerprint` is sure to be the same for every member of a group."""

    fingerprint: str
    title: str
    reason: str
    """A sentence on what the members of the group share."""
    exception: str
    """The outermost exception, or empty. `message` and `frames` are its own, innermost frame first."""
    message: str
    frames: tuple[Frame, ...] = ()
    root_cause: Thrown | None = None
    """The end of the chain of causes, which is the exception itself if it has no cause. None without a trace."""
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Sighting:
    """A fault, and the offsets in the part of the spans that show it."""

    fault: Fault
    start: int
    end: int


def fingerprint(text: str) -> Fault:
    """The fault of an error's text: that of its first trace, or else of its most informative line."""
    text = undo_pasting(text)
    traces = parse_traces(text)
    return _trace_fault(traces[0]) if traces else _message_fault(key_message(text))


def find_faults(spans: Iterable[Span], codes: ErrorCodes = NO_CODES) -> list[Sighting]:
    """The distinct faults among the ordered spans of one part, at most `MAX_FAULTS_PER_PART`.

    A trace counts under any label and may run over several spans, and the span that ends directly before it belongs
    to it. Any other span gives one fault if it is an error, or a log with a record at the level of error, and says
    enough to tell it from others. If a person has corrected the spans, every error gives one, without a limit.

    Each of the team's `codes` in an error is a fault, in place of that of the message or trace around it. These come
    first, and have a limit of their own.
    """
    spans = list(spans)
    confirmed = any(isinstance(span, StoredSpan) and span.corrected for span in spans)
    coded = (
        Sighting(_code_fault(code), span.start, span.end)
        for span in spans
        if span.label == Label.ERROR
        for code in codes.in_span(span.text)
    )
    others = (
        sighting
        for block in _blocks(spans)
        for sighting in sorted(_sightings(block, codes, confirmed), key=lambda sighting: sighting.start)
    )
    return _distinct(coded, MAX_CODES_PER_PART) + _distinct(others, None if confirmed else MAX_FAULTS_PER_PART)


def _distinct(sightings: Iterable[Sighting], limit: int | None) -> list[Sighting]:
    first: dict[str, Sighting] = {}
    for sighting in sightings:
        first.setdefault(sighting.fault.fingerprint, sighting)
        if len(first) == limit:
            break
    return list(first.values())


def _blocks(spans: Iterable[Span]) -> Iterator[list[Span]]:
    block: list[Span] = []
    for span in spans:
        if block and span.start - block[-1].end > _NEIGHBOUR_GAP_CHARS:
            yield block
            block = []
        block.append(span)
    if block:
        yield block


def _sightings(block: list[Span], codes: ErrorCodes, confirmed: bool) -> Iterator[Sighting]:
    texts = [undo_pasting(span.text) for span in block]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    joined = "\n".join(texts)
    coded = {index for index, span in enumerate(block) if span.label == Label.ERROR and codes.in_span(span.text)}
    claimed = set(coded)
    for trace in parse_traces(joined):
        first, last = bisect_right(starts, trace.start) - 1, bisect_right(starts, trace.end - 1) - 1
        opens_span = joined.find("\n", starts[first], trace.start) < 0
        if first and opens_span and _introduces_trace(block[first - 1], texts[first - 1]):
            first -= 1
        claimed.update(range(first, last + 1))
        if coded.isdisjoint(range(first, last + 1)) or not codes.in_span(joined[trace.start : trace.end]):
            yield Sighting(_trace_fault(trace), block[first].start, block[last].end)
    for index, (span, text) in enumerate(zip(block, texts, strict=True)):
        if index not in claimed and (span.label == Label.ERROR or (span.is_log and reports_failure(text))):
            message = key_message(text)
            if is_specific(message, text):
                yield Sighting(_message_fault(message), span.start, span.end)
            elif confirmed and span.label == Label.ERROR:
                yield Sighting(_literal_fault(span.text), span.start, span.end)


def _introduces_trace(span: Span, text: str) -> bool:
    return span.is_log or (span.label == Label.ERROR and "\n" not in text)


def _trace_fault(trace: Trace) -> Fault:
    chain = [thrown for thrown in trace.chain if thrown.exception] or trace.chain
    outer, root = chain[0], chain[-1]
    # A cause that was cut off above its frames is placed by the exception that wraps it.
    frames = _identifying_frames(next((thrown.frames for thrown in reversed(trace.chain) if thrown.frames), ()))
    kind = trace.kind_of(root)
    words = _identifying_words(root, frames)
    name = root.exception.rpartition(".")[2]
    title = ": ".join(filter(None, [name, readable(root.message).rstrip(".:")])) or "Stack trace"
    place = f" in {_short_name(frames[-1])}" if frames else ""
    return Fault(
        fingerprint=_digest("trace", kind, words, *(frame.identity for frame in frames)),
        title=_shorten(title, _TITLE_CHARS - len(place)) + place,
        reason=_reason(kind, words, frames),
        exception=outer.exception,
        message=outer.message,
        frames=outer.frames,
        root_cause=root,
        language=trace.language,
    )


def _identifying_frames(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
    """The top frame and, if that is a library's, the application's frame that led there.

    Deeper frames would split one fault by its callers and by how much of the trace was pasted.
    """
    caller = next((frame for frame in frames if frame.in_app), None)
    return frames[:1] if caller is None or caller is frames[0] else (frames[0], caller)


def _identifying_words(root: Thrown, frames: tuple[Frame, ...]) -> str:
    """The part of the message that belongs to the fault's identity. Mostly none, as messages hold users' values."""
    if _MISSING_CODE.search(f"{root.exception}: {root.message}"):
        name = _CODE_NAME.search(root.message)
        return comparable(name[0]) if name else first_words(root.message, _NAME_WORDS)
    if any(frame.in_app and not frame.function.startswith("<") for frame in frames) or "Host" in root.exception:
        return ""
    # Frames of libraries alone, or without a name, fit too many faults.
    opening = re.split(r"[<'\"`:]", normalise(root.message))[0]
    return first_words(opening, _OPENING_WORDS)


def _reason(kind: str, words: str, frames: tuple[Frame, ...]) -> str:
    places = ", called from ".join(frame.identity.strip(":") or frame.function for frame in frames)
    shared = [f"root cause {kind}" if kind else "", f'message "{words}"' if words else "", f"top frame {places}"]
    return "Same " + "; same ".join(filter(None, shared))


def _message_fault(line: str) -> Fault:
    exception, message = split_exception(line)
    line = f"{exception}: {message}".removesuffix(": ") if exception else line
    return Fault(
        fingerprint=_digest("message", comparable(line)),
        title=_shorten(readable(line), _TITLE_CHARS),
        reason="Same message, apart from hosts, paths, times, ids and numbers",
        exception=exception,
        message=message,
    )


def _code_fault(code: str) -> Fault:
    title = _shorten(" ".join(code.split()), _TITLE_CHARS)
    return Fault(_digest("code", "".join(code.split()).casefold()), title, "Same error code", "", title)


def _literal_fault(text: str) -> Fault:
    """Of a text that says little, such as a bare number, the particulars are all there is to go by."""
    line = " ".join(text.split())
    title = _shorten(line, _TITLE_CHARS)
    return Fault(_digest("literal", line.casefold()), title, "Same words, which a person marked as an error", "", title)


def _short_name(frame: Frame) -> str:
    if not frame.function or frame.function.startswith("<"):
        return _shorten(file_name(frame.file) or frame.function, 60)
    return _shorten(".".join(frame.function.rpartition("/")[2].split(".")[-2:]), 60)


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _digest(*parts: str) -> str:
    digest = hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=10)
    return f"v{VERSION}-{digest.hexdigest()}"
