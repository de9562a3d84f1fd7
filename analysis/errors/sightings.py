"""Finds the faults that the spans of one part show."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice

from ...schemas.spans import Label, Span, StoredSpan
from .codes import NO_CODES, ErrorCodes
from .edges import completed
from .fingerprints import Fault, of_message, of_trace, of_words
from .languages.native.symbols import is_running
from .languages.registry import parse_traces
from .messages import DECLARED_ERROR, has_failed_record, has_failure_word, key_message
from .pasted import as_printed, restore_breaks
from .surroundings import Surroundings, surroundings_of
from .traces import Trace
from .wording import terms
from .wording.tokens import Kind
from .wording.vocabulary import FILLER

MAX_FAULTS_PER_PART = 20
MAX_CODES_PER_PART = 200
_MAX_READ_PER_BLOCK = 500
_NEIGHBOUR_GAP_CHARS = 16  # room for a line break, quote marks and indentation, but for no sentence
_MAX_NOTICE_LINES = 4
_MAX_SHORT_CHARS, _MAX_REMEMBERED_CHARS = 30_000, 500_000
_LIKELY = 0.6
_PROBABLE = 0.85
_FAIRLY_SURE = 0.9
_SURE = 0.95


@dataclass(frozen=True, slots=True)
class Sighting:
    """A fault, and the offsets in the part of the spans that show it."""

    fault: Fault
    start: int
    end: int
    firm: bool = True
    """False inside a sentence, where only the model's guess says where the message begins and ends."""
    retold: bool = False
    """Whether it was found by the words of a known message, and not by the model."""


def find_faults(spans: Iterable[Span], codes: ErrorCodes = NO_CODES, text: str | None = None) -> list[Sighting]:
    """The distinct faults among the ordered spans of one part, at most `MAX_FAULTS_PER_PART`. `text` is the part's.

    A trace counts under any label and may run over several spans, and the span that ends directly before it belongs
    to it. Any other span gives one fault if it is an error, or a log with a record at the level of error, and reads
    like a program's message. If a person has corrected the spans, every error gives one, without a limit.

    Each of the team's `codes` in an error is a fault, in place of that of the message or trace around it. These come
    first, and have a limit of their own.
    """
    is_short = text is not None and len(text) <= _MAX_SHORT_CHARS
    is_long = text is not None and _MAX_SHORT_CHARS < len(text) <= _MAX_REMEMBERED_CHARS
    find = _remembered_faults if is_short else _remembered_long_faults if is_long else _faults
    return list(find(spans, codes, text)) if (spans := tuple(spans)) else []


def _faults(spans: tuple[Span, ...], codes: ErrorCodes, text: str | None) -> list[Sighting]:
    confirmed = any(isinstance(span, StoredSpan) and span.corrected for span in spans)
    coded = (
        Sighting(of_words(code, Kind.CODE), span.start, span.end)
        for span in spans
        if span.label == Label.ERROR
        for code in codes.in_span(span.text)
    )
    most = None if confirmed else _MAX_READ_PER_BLOCK
    others = (
        sighting
        for block in _blocks(spans)
        for sighting in _telling(islice(_sightings(block, codes, text, confirmed), most))
    )
    return _distinct(coded, MAX_CODES_PER_PART) + _distinct(others, None if confirmed else MAX_FAULTS_PER_PART)


# Error groups, the search index and the brief each ask about a part, a batch apart.
_remembered_faults = lru_cache(maxsize=1024)(_faults)
_remembered_long_faults = lru_cache(maxsize=16)(_faults)


def _distinct(sightings: Iterable[Sighting], limit: int | None) -> list[Sighting]:
    first: dict[str, Sighting] = {}
    for sighting in sightings:
        first.setdefault(sighting.fault.fingerprint, sighting)
        if len(first) == limit:
            break
    return list(first.values())


def _telling(of_block: Iterable[Sighting]) -> list[Sighting]:
    """In their order. A stack that names no failure counts only where nothing beside it does."""
    found = sorted(of_block, key=lambda one: one.start)
    return [one for one in found if one.fault.wording] or found[:1]


def _blocks(spans: Iterable[Span]) -> Iterator[list[Span]]:
    block: list[Span] = []
    for span in spans:
        if block and span.start - block[-1].end > _NEIGHBOUR_GAP_CHARS:
            yield block
            block = []
        block.append(span)
    if block:
        yield block


def _sightings(block: list[Span], codes: ErrorCodes, whole: str | None, confirmed: bool) -> Iterator[Sighting]:
    texts = [as_printed(span.text) for span in block]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    joined = "\n".join(texts)
    coded = {index for index, span in enumerate(block) if span.label == Label.ERROR and codes.in_span(span.text)}
    claimed, outcomes = set(coded), set[int]()
    for trace in parse_traces(joined):
        first, last = bisect_right(starts, trace.start) - 1, bisect_right(starts, trace.end - 1) - 1
        opens_span = joined.find("\n", starts[first], trace.start) < 0
        if first and opens_span and _introduces_trace(block[first - 1], texts[first - 1]):
            first -= 1
        is_coded = not coded.isdisjoint(range(first, last + 1)) and codes.in_span(joined[trace.start : trace.end])
        fault = of_trace(trace) if not is_coded and (confirmed or _shows_failure(trace)) else None
        (outcomes if fault and terms.is_outcome(fault.text, fault.wording) else claimed).update(range(first, last + 1))
        if fault:
            yield Sighting(fault, block[first].start, block[last].end)
    for index, (span, text) in enumerate(zip(block, texts, strict=True)):
        if index not in claimed and (span.label == Label.ERROR or (span.is_log and has_failed_record(text))):
            is_confirmed = confirmed and span.label == Label.ERROR and index not in outcomes
            found = _message_sighting(span, text, whole, confirmed=is_confirmed)
            # Above the trace of a failed command stands what that command said.
            yield from (one for one in found if not (index in outcomes and one.fault.generic))


def _introduces_trace(span: Span, text: str) -> bool:
    return span.is_log or (span.label == Label.ERROR and "\n" not in text)


def _shows_failure(trace: Trace) -> bool:
    """Not so a thread dump, or a few frames that were picked out of a trace."""
    if any(thrown.exception for thrown in trace.chain):
        return True
    if trace.language in ("native", "apple") and is_running(trace.chain[0].frames):  # pasted without its signal
        return True
    message = key_message(trace.chain[0].message)
    return terms.reports_failure(of_message(message).wording)


def _message_sighting(span: Span, text: str, whole: str | None, *, confirmed: bool) -> Iterator[Sighting]:
    if not confirmed and (longer := completed(span, whole)) is not span:
        span, text = longer, as_printed(longer.text)
    fault = of_message(key_message(restore_breaks(text, whole)))
    around = surroundings_of(span, fault.text, whole)
    if _is_error(span, text, fault, around) or (confirmed and terms.weight(fault.wording) > 1):
        yield Sighting(fault, span.start, span.end, confirmed or around.firm)
    elif confirmed:
        yield Sighting(of_words(span.text, Kind.CONSTANT), span.start, span.end)


def _is_error(span: Span, text: str, fault: Fault, around: Surroundings) -> bool:
    """People also write a word of an error into a sentence, and the model takes some complaints for errors."""
    words = [term for term in fault.wording if len(term) > 1 and term[1:] not in FILLER]
    if terms.has_code(words) or (any(map(terms.is_result, words)) and not around.narrated):
        return True
    if len(words) == 1 and fault.exception and not fault.message:
        return around.firm and around.set_off and span.confidence >= _SURE
    is_failure = terms.reports_failure(fault.wording) or has_failure_word(fault.text if span.is_log else text)
    # Some programs log a value at the level of error on every start, so it counts only if a person picked it out.
    is_picked = span.label == Label.ERROR and text.count("\n") < _MAX_NOTICE_LINES
    if span.is_log and not (is_failure or is_picked or terms.is_statement(fault.wording)):
        return False
    if fault.exception or DECLARED_ERROR.search(text) or (span.is_log and (is_failure or has_failed_record(text))):
        return len(words) > 1 or terms.weight(fault.wording) > 0 or bool(fault.exception and fault.message)
    if (
        around.narrated
        or terms.is_success(fault.wording)
        or (len(words) < 2 and not any(term[0] == Kind.CONSTANT for term in words))
    ):
        return False
    is_notice = fault.text.isupper() and "_" not in fault.text
    if is_notice and not (around.introduced or has_failure_word(text)):
        return False
    is_sure = span.confidence >= _SURE or terms.is_unspaced(fault.wording)
    if is_failure:
        is_plain = around.reported or around.firm or not fault.text[:1].islower() or has_failure_word(text)
        return is_sure or (around.set_off and is_plain and span.confidence >= _LIKELY)
    if fault.text[:1].islower() and not terms.is_statement(fault.wording):  # a command
        return False
    if around.reported and terms.is_statement(fault.wording):
        is_sentence = fault.text[:1].isupper() and terms.has_verb(fault.wording)
        is_sure = is_sure or span.confidence >= (_PROBABLE if is_sentence else _FAIRLY_SURE)
    return is_sure and around.set_off and terms.weight(fault.wording) > 1 and text.count("\n") < _MAX_NOTICE_LINES
