"""A document as an engine keeps it: enough to rank it, to show it, and to index it again."""

import hashlib
import json
import struct
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from ..errors.codes import NO_CODES, ErrorCodes
from .bags import ENTRY, Entries, bag_of, in_subject
from .documents import Document, Key, Section
from .words import term_of

SECTIONS: tuple[Section, ...] = ("text", "replies", "notes")
UNDATED_US = -(2**62)
EVERY_DOCUMENT = term_of("every document")
"""A term that all documents have. Its frequency is their number, counted as the engine counts other terms."""

_HEADER = struct.Struct("<q??III")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MAX_SUBJECT_CHARS = 500
_MAX_REPEATS = 10  # BM25 has all but saturated by then


def microseconds(time: datetime) -> int:
    """A time without a zone is UTC, as SQLite returns it."""
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def id_of(key: Key) -> str:
    """An id of fixed length, as both engines limit theirs."""
    return _digest([key.kind, key.source, key.id])


def own_term(key: Key) -> int:
    """A term that only this document has. Its frequency says how many of its versions the engine still counts."""
    return term_of(f"document {id_of(key)}")


def source_tag(source: str) -> str:
    return _digest([source])


def _digest(names: list[str]) -> str:
    return hashlib.blake2b(json.dumps(names).encode(), digest_size=16).hexdigest()


@dataclass(slots=True)
class Record:
    """Holds no text but the key and the subject. Names stay encoded, as most candidates never become hits."""

    created_us: int
    is_article: bool
    resolved: bool
    sections: tuple[bytes, ...]
    """The entries of each of `SECTIONS`. The subject is part of the first."""
    names: bytes

    @classmethod
    def of(cls, document: Document, codes: ErrorCodes = NO_CODES) -> Self:
        key = document.key
        contents = [(document.subject, document.text), ("", document.replies), ("", document.notes)]
        return cls(
            UNDATED_US if document.created_at is None else microseconds(document.created_at),
            key.kind == "article",
            document.resolved,
            tuple(
                bag_of(subject, parts, codes).entries.tobytes() if subject or parts else b""
                for subject, parts in contents
            ),
            json.dumps([key.source, key.id, document.subject[:_MAX_SUBJECT_CHARS]]).encode(),
        )

    def pack(self) -> bytes:
        header = _HEADER.pack(self.created_us, self.is_article, self.resolved, *map(len, self.sections))
        return b"".join([header, *self.sections, self.names])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        created_us, is_article, resolved, text_size, replies_size, notes_size = _HEADER.unpack_from(packed)
        replies = _HEADER.size + text_size
        notes = replies + replies_size
        names = notes + notes_size
        sections = packed[_HEADER.size : replies], packed[replies:notes], packed[notes:names]
        return cls(created_us, is_article, resolved, sections, packed[names:])

    @property
    def created_at(self) -> datetime | None:
        return None if self.created_us == UNDATED_US else _EPOCH + self.created_us * _MICROSECOND

    def key_and_subject(self) -> tuple[Key, str]:
        source, document_id, subject = json.loads(self.names)
        return Key(source, document_id, "article" if self.is_article else "ticket"), subject

    def fields(self) -> dict[str, str]:
        """The tokens of each of the engine's `FIELDS`, between spaces."""
        key, _ = self.key_and_subject()
        text, replies, notes = (np.frombuffer(section, ENTRY) for section in self.sections)
        settled = " settled" if self.resolved or self.is_article else ""
        return {
            "public": f"{EVERY_DOCUMENT} {own_term(key)} {_tokens(text)} {_tokens(replies)}",
            "subject": _tokens(text[in_subject(text)]),
            "notes": _tokens(notes),
            "tags": f"{source_tag(key.source)} {key.kind}{settled}",
        }


def _tokens(entries: Entries) -> str:
    if not len(entries):
        return ""
    repeats = np.minimum(entries["count"], _MAX_REPEATS)
    return " ".join(map(str, entries["term"].repeat(repeats).tolist()))
