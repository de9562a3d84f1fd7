"""Retrieval: the search index follows the database, and each new live ticket gets its suggestions.

A routed event only says which ticket to look at. What is written is the ticket's stored state under its version,
so events may come twice, late, truncated or to two replicas at once.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar

from sqlalchemy import Connection

from ....analysis.search import Deletion, Document, Key, NoIndexError, Passage, SearchIndex
from ....storage.db.database import Database
from ....storage.search import articles, index_state, suggestions
from ....storage.search.index_state import IndexState
from ....storage.tickets import threads
from ...queries.searching import citable, document_of, open_index, search_for
from ...settings import Settings
from ...telemetry.log import log, log_tickets
from ..batch_limits import BatchLimit

T = TypeVar("T")

_DOCUMENTS_PER_READ = 200
_DOCUMENTS_PER_WRITE = 2000


class Retrieval:
    def __init__(self, database: Database, settings: Settings, index: SearchIndex) -> None:
        self._database = database
        self._settings = settings
        self._read_limit = BatchLimit(database, "indexing", _DOCUMENTS_PER_READ)
        self.index = index

    @classmethod
    def open(
        cls, database: Database, settings: Settings, *, rebuild: bool = False, on_tickets: Callable[[int], object] = int
    ) -> Self:
        """With an index that holds everything: one that is new, half built or was not the last in use is filled."""
        try:
            index = open_index(database, settings, create=True, reset=rebuild)
        except NoIndexError:
            if settings.opensearch_url or settings.index_path:  # it may be another installation's
                raise
            index = open_index(database, settings, reset=True)
        stage = cls(database, settings, index)
        with database.read() as tx:
            in_use = index_state.in_use(tx)
        if in_use != IndexState(index.identity(), filled=True):
            stage._fill(on_tickets)
        return stage

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.index.close()

    def has_the_index_in_use(self) -> bool:
        """Not after `run`, `reindex` or a role has filled another, such as on another host."""
        with self._database.read() as tx:
            in_use = index_state.in_use(tx)
        return in_use is None or in_use.identity == self.index.identity()

    def follow(self, ticket_refs: Collection[int]) -> None:
        """Brings these tickets up to date in the index. Safe to repeat."""
        for refs in _cut(sorted(ticket_refs), _DOCUMENTS_PER_WRITE):
            self.index.write(map(document_of, self._read(threads.load, refs)))

    def follow_articles(self, ids: Collection[int]) -> None:
        for some in _cut(sorted(ids), _DOCUMENTS_PER_WRITE):
            self.index.write(map(_article_document, self._read(articles.load, some)))

    def suggest(self, ticket_refs: Collection[int]) -> None:
        """Stores and publishes the suggestions of those tickets that are due for them, which each is only once."""
        with self._database.read() as tx:
            due = suggestions.due(tx, ticket_refs)
        for refs in _cut(due, _DOCUMENTS_PER_READ):
            asking = [thread for thread in self._read(threads.load, refs) if not thread.is_empty]
            within, limit = citable(self._database, self._settings), self._settings.max_suggestions
            found = {one.ref: search_for(self.index, one, within(one.source), limit) for one in asking}
            with self._database.write() as tx:
                suggested = suggestions.store(tx, found, {one.ref: one.version for one in asking})
            log_tickets("suggested", suggested)

    def _read(self, load: Callable[[Connection, Sequence[int]], Sequence[T]], ids: Sequence[int]) -> Iterator[T]:
        """Holds little text at a time, and no transaction while the caller works on it."""

        def read(size: int) -> tuple[Sequence[T], Sequence[int]]:
            with self._database.read() as tx:
                return load(tx, ids[:size]), ids[size:]

        while ids:
            loaded, ids = self._read_limit.attempt(read)
            yield from loaded

    def _fill(self, on_tickets: Callable[[int], object]) -> None:
        log.info("filling the search index from the database")
        identity, last_ref = self.index.identity(), 0
        with self._database.write() as tx:
            index_state.use(tx, IndexState(identity, filled=False))
            stored_articles = articles.versions(tx)
        self.follow_articles(stored_articles)
        while True:
            with self._database.read() as tx:
                refs = threads.refs_after(tx, last_ref, _DOCUMENTS_PER_WRITE)
            if not refs:
                break
            self.follow(refs)
            on_tickets(len(refs))
            last_ref = refs[-1]
        with self._database.write() as tx:
            index_state.use(tx, IndexState(identity, filled=True))


def _cut(ids: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (ids[first : first + size] for first in range(0, len(ids), size))


def _article_document(row: Mapping[Any, Any]) -> Document | Deletion:
    key = Key(row["source"], row["article_id"], "article")
    if row["text"] is None:
        return Deletion(key, row["version"])
    body = Passage(row["text"], threads.spans_in(row["text"], row["spans"]))
    if row["internal"]:
        return Document(key=key, version=row["version"], notes=[Passage(row["title"]), body])
    return Document(key=key, version=row["version"], subject=row["title"], text=[body])
