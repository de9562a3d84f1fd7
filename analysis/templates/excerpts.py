"""The logs that people paste into tickets: which of their lines are worth a template, and which templates they use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import islice

from ...intake.logs.grammar import TRACE_LINE
from ...schemas.spans import Span
from .drain import Message, Miner, message_of, read_line
from .similarity import generalise, letters

MAX_LINES_PER_PART = 1_000

_QUOTE_MARKS = "> \t"
_TRACE_LINE = re.compile(rf"at \S|{TRACE_LINE}")


def read_logs(spans: Iterable[Span]) -> Counter[Message]:
    """How often each message occurs in the first `MAX_LINES_PER_PART` records of a part's log spans."""
    messages = (message for span in spans if span.is_log for message in _messages(span.text))
    return Counter(islice(messages, MAX_LINES_PER_PART))


def assign(miner: Miner, messages: Mapping[Message, int]) -> Iterator[tuple[str, int, str]]:
    """For each template of a part's messages: its id, its lines there, and the text that those alone would give it."""
    members: dict[str, list[Message]] = defaultdict(list)
    for message in messages:
        members[miner.add(message)].append(message)
    for template_id, some in members.items():
        text = " ".join(reduce(generalise, (message.tokens for message in some)))
        yield template_id, sum(messages[message] for message in some), text


def common_text(texts: Iterable[str]) -> str:
    """Rebuilds a template from the texts that `assign` gave for it, so that it keeps nothing of an erased part."""
    return " ".join(reduce(generalise, (tuple(text.split()) for text in sorted(texts))))


def _messages(log: str) -> Iterator[Message]:
    lines = (line.lstrip(_QUOTE_MARKS) for line in log.split("\n"))
    records = [read_line(line) for line in islice(filter(_may_be_record, lines), MAX_LINES_PER_PART)]
    # Where records have headers, a line without one is the rest of a record: a dump, a query, a wrapped line.
    for record in [record for record in records if record.has_header] or records:
        message = message_of(record)
        if any(map(letters, message.tokens)):
            yield message


def _may_be_record(line: str) -> bool:
    return bool(line.strip()) and not _TRACE_LINE.match(line)
