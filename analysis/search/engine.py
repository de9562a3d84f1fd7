"""What an engine must do. It stores records and finds candidates; analysis and ranking are the same for all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ...schemas.errors import SettingError
from ..errors.fingerprints import VERSION as FINGERPRINT_VERSION
from .records import Record

FORMAT = f"4.{FINGERPRINT_VERSION}"
"""Raise the first number when terms, vectors, records or fields change: an old index would silently match nothing."""

FIELDS = ("public", "notes", "tags")


class NoIndexError(SettingError):
    """There is no index here that this version can read: rebuild it."""


class OutdatedIndexError(NoIndexError):
    """An earlier release wrote the index, so whatever may write builds it again."""


def check_format(found: str, place: str) -> None:
    if found != FORMAT:
        numbers = [[int(number) for number in re.findall(r"\d+", one)] for one in (found, FORMAT)]
        raise (OutdatedIndexError if numbers[0] < numbers[1] else NoIndexError)(
            f"The search index at {place} has format {found}, and this version needs {FORMAT}. "
            "`ticketseg reindex` rebuilds it."
        )


@dataclass(frozen=True, slots=True)
class Write:
    """Without a record, the marker of a deletion."""

    id: str
    version: int
    record: Record | None
    vector: bytes = b""
    """What the document is found by, if by any."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Lookup:
    """The best by BM25 over weighted terms, and the nearest by a vector, of the documents that pass the filters."""

    clauses: Sequence[tuple[str, int, float]]
    """Field, term and boost."""
    vector: bytes
    """Empty, or with a byte for each dimension. An engine without a vector index passes over it."""
    tags: Sequence[Sequence[str]]
    """A document needs one tag of each group."""
    before_us: int | None
    limit: int
    """For the terms, and an engine may favour recent documents among them."""
    nearest: int
    """How many the vector may add."""


@dataclass(frozen=True)
class Hosting:
    """How an index lies in OpenSearch. Shards and replicas count when it is created."""

    ca_file: Path | None = None
    shards: int = 1
    replicas: int | None = None


class Engine(Protocol):
    """Any method may block, and raises `UnavailableError` when trying again later can help."""

    def format(self) -> str | None:
        """None if there is no index."""
        ...

    def create(self, identity: str, dimensions: int, *, reset: bool) -> None:
        """Makes an empty index, unless there is one and `reset` is false."""
        ...

    def identity(self) -> str:
        """What it was given when it was created, or last reset by any process."""
        ...

    def write(self, writes: Sequence[Write]) -> int:
        """Applies those that are not older than what is stored, and counts them. Their ids differ.

        On return they are durable, and every process finds them.
        """
        ...

    def frequencies(self, field: str, terms: Sequence[int]) -> list[int]:
        """How many documents have each term. Replaced and deleted ones may still count."""
        ...

    def find(self, lookups: Sequence[Lookup]) -> list[list[Record]]: ...

    def stored(self, ids: Sequence[str]) -> dict[str, Record]:
        """Without those that are unknown or deleted."""
        ...

    def count(self) -> int:
        """The documents, without the markers of deletions."""
        ...

    def purge(self) -> None:
        """Rewrites the files that still hold deleted or replaced documents."""
        ...

    def close(self) -> None: ...
