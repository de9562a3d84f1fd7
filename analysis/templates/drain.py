"""Drain (He, Zhu, Zheng and Lyu, ICWS 2017), with state that is plain data.

Drain's tree sends a line to a leaf by its length and first token, and compares it only with the templates there.
Here a leaf is a bucket with a key, so a database can hold the templates, and lock and load one bucket at a time.
"""

import hashlib
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ...intake.logs.grammar import COLOUR_CODE
from ...intake.logs.headers import Record, read_record
from .similarity import MIN_SIMILARITY, generalise, letters, similarity
from .wildcards import tokenise

MAX_LINE_CHARS = 4_000
_MAX_COMPARED = 200  # keeps the time linear on text that is no log, where every line makes a template

_COLOUR = re.compile(rf"\x1b{COLOUR_CODE}")


@dataclass(frozen=True, slots=True)
class Message:
    """A log line less its header and its obvious values."""

    bucket: str
    """A digest, so it holds no text. Only templates of the same bucket can match."""
    tokens: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Template:
    """What the lines of one event share. Its text grows more general as lines join it, while its id stays."""

    template_id: str
    bucket: str
    text: str


def read_message(line: str) -> Message:
    """Prepares one raw line. Only its first `MAX_LINE_CHARS` count."""
    return message_of(read_line(line))


def read_line(line: str) -> Record:
    line = unicodedata.normalize("NFC", line[:MAX_LINE_CHARS]).replace("\u00a0", " ")  # as in a log pasted into HTML
    return read_record(_COLOUR.sub("", line))


def message_of(record: Record) -> Message:
    tokens = tokenise(record.message)
    first_word = next((word for token in tokens if (word := letters(token))), "")
    return Message(_digest(str(len(tokens)), first_word), tokens)


class Miner:
    """Assigns messages to templates. Give it the stored templates of the messages' buckets, oldest first."""

    def __init__(self, templates: Iterable[Template] = ()) -> None:
        self._buckets: dict[str, dict[str, tuple[str, ...]]] = {}
        self._changed: dict[str, Template] = {}
        for template in templates:
            self._buckets.setdefault(template.bucket, {})[template.template_id] = tuple(template.text.split())

    def add(self, message: Message) -> str:
        """The id of the message's template, which is created or generalised if need be."""
        bucket = self._buckets.setdefault(message.bucket, {})
        template_id = _digest(*message.tokens)
        if template_id not in bucket:
            template_id = _best_match(bucket, message.tokens) or template_id
        before = bucket.get(template_id)
        after = message.tokens if before is None else generalise(before, message.tokens)
        if after != before:
            bucket[template_id] = after
            self._changed[template_id] = Template(template_id, message.bucket, " ".join(after))
        return template_id

    def changed(self) -> list[Template]:
        """The templates that this miner created or generalised, as they are now."""
        return list(self._changed.values())


def mine(lines: Iterable[str]) -> Iterator[Template]:
    """The final template of each line, in order. It keeps a reference for each line, and no line's text.

    Here an id is the digest of the final text, so the same template has the same id in another file.
    """
    miner = Miner()
    ids = [sys.intern(miner.add(read_message(line))) for line in lines]
    final = {found.template_id: replace(found, template_id=_digest(found.text)) for found in miner.changed()}
    return (final[template_id] for template_id in ids)


def _best_match(bucket: dict[str, tuple[str, ...]], tokens: tuple[str, ...]) -> str | None:
    best_id, best = None, MIN_SIMILARITY
    for template_id, template in islice(reversed(bucket.items()), _MAX_COMPARED):
        score = similarity(template, tokens)
        if score >= best:  # a tie goes to the oldest
            best_id, best = template_id, score
    return best_id


def _digest(*parts: str) -> str:
    return hashlib.blake2b(" ".join(parts).encode(errors="replace"), digest_size=8).hexdigest()
