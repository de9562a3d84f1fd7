"""JSON Lines, and JSON documents: an array, an API's page, or records one after another."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any, cast

import ijson

from ....schemas.errors import BadInputError
from ....schemas.updates import Refusal
from ...changes import Changes
from ...events import Item, to_items
from ...limits import MAX_NESTING, max_message_bytes, too_large
from ...options import ReadOptions
from ..text import bounded_lines, check_decoded, open_text
from .decoding import parse_json_text, too_deep
from .records import PAGE_KEYS, read_record

_PAGE = rf"""\{{[^\n]{{0,1000}}?(?<!\\)"(?:{"|".join(PAGE_KEYS)})": ?\[ ?\{{"""
_SPREAD_OVER_LINES = r"""[\[{][^\r\n]{0,1000}+(?<![}\]])[\r\n]++(?:[ \t]++["{\[]|"[^"\n]*+" ?:)|\[\s++\{"""
_DOCUMENT = re.compile(rf"\s*+(?:\[\s*+[{{\]]|{_PAGE}|{_SPREAD_OVER_LINES})")
_SEVERAL_LINES = re.compile(r"[}\]][ \t]*+[\r\n]++\{")
_SURROGATE_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_ESCAPED_PAIR_CHARS = 12
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

_Events = Iterator[tuple[str, Any]]
_ijson = cast("Any", ijson)


def is_document(head: str) -> bool:
    """As opposed to a record on each line, where one broken line costs no other."""
    first_line = head.lstrip().partition("\n")[0]
    return _DOCUMENT.match(head) is not None and not _SEVERAL_LINES.match(head.lstrip(), len(first_line.rstrip()) - 1)


def read_lines(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    with open_text(stream, options) as text:
        for number, line in enumerate(bounded_lines(text, options), 1):
            if line is None or not line.isspace():
                yield from to_items(_line(line, options), options, f"{name} line {number}")


def _line(line: str | None, options: ReadOptions) -> Changes:
    if line is None:
        raise too_large(options)
    check_decoded(line, options)
    yield from read_record(parse_json_text(line.removeprefix("\ufeff")), options)  # files joined with `cat`


def read_document(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    with open_text(stream, options) as text:
        source = _Source(text, options)
        events = _ijson.basic_parse(source, multiple_values=True)
        number = 1
        try:
            for record in _records(events):
                yield from to_items(read_record(record, options), options, f"{name} item {number}")
                number += 1
                source.record_chars = 0
        # Their messages quote the text. SystemError is how ijson reports a number of thousands of digits.
        except (_ijson.JSONError, ValueError, ArithmeticError, SystemError):
            yield Refusal(f"{name} item {number}", "not valid JSON; the rest of the file is not read")
        except BadInputError as error:
            yield Refusal(f"{name} item {number}", f"{error}; the rest of the file is not read")


class _Source:
    """Feeds the parser UTF-8 without lone surrogates, which it cannot read. Stops a record that outgrows the limit."""

    def __init__(self, text: IO[str], options: ReadOptions) -> None:
        self._text = text
        self._options = options
        self.record_chars = 0

    def read(self, size: int) -> bytes:
        # The parser scans a long string again at each read, so the reads grow with it.
        pieces = [self._counted(size and max(size, self.record_chars // 2))]
        while "\\" in pieces[-1][-_ESCAPED_PAIR_CHARS:]:  # never stop inside an escape
            pieces.append(self._counted(4 * _ESCAPED_PAIR_CHARS))
        chunk = "".join(pieces)
        check_decoded(chunk, self._options)
        if "\\ud" in chunk or "\\uD" in chunk:
            chunk = _SURROGATE_ESCAPE.sub(lambda escape: escape[1] or "\ufffd", chunk)
        return chunk.encode()

    def _counted(self, size: int) -> str:
        piece = self._text.read(size)
        self.record_chars += len(piece)
        if self.record_chars > max_message_bytes(self._options):
            raise too_large(self._options)
        return piece


def _records(events: _Events) -> Iterator[Any]:
    for first in events:
        if first[0] == "start_array":
            yield from _elements(events)
        elif first[0] == "start_map":
            yield from _page_or_record(events)
        else:
            yield first[1]


def _elements(events: _Events) -> Iterator[Any]:
    while (first := next(events))[0] != "end_array":
        yield _value(first, events)


def _page_or_record(events: _Events) -> Iterator[Any]:
    record: dict[str, Any] = {}
    is_page = False
    while (key := next(events))[0] == "map_key":
        first = next(events)
        if key[1] in PAGE_KEYS and first[0] == "start_array" and not record.keys() & {"id", "ticket_id"}:
            is_page = True
            yield from _elements(events)
        else:
            record[key[1]] = _value(first, events)
    if not is_page or record.keys() & {"id", "ticket_id"}:
        yield record


def _value(event: tuple[str, Any], events: _Events) -> Any:
    builder = _ijson.ObjectBuilder()
    depth = 0
    while True:
        builder.event(event[0], float(event[1]) if isinstance(event[1], Decimal) else event[1])
        depth += _NESTING.get(event[0], 0)
        if depth == 0:
            return builder.value
        if depth > MAX_NESTING:
            raise too_deep()
        event = next(events)
