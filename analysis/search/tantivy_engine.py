"""The embedded engine: a folder that any number of processes read, and one at a time writes."""

import json
import re
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import tantivy
from tantivy import FieldType, Occur, Query

from ...schemas.errors import SettingError, UnavailableError
from . import engine
from .engine import FIELDS, Lookup, NoIndexError, Write, check_format
from .records import Record

WRITER_WAIT_S = 60.0
_WRITER_HEAP_BYTES = 30_000_000
_FORMAT_FILE = "ticketseg-format"
_IDENTITY_FILE = "ticketseg-identity"
_LOCK_FILE = "ticketseg-writer.lock"
_TANTIVY_FILE = re.compile(r"meta\.json|\.managed\.json|[0-9a-f]{32}\..+")


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("version", fast=True)
    builder.add_integer_field("created", fast=True)
    builder.add_bytes_field("record", stored=True)
    for field in FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


_SCHEMA = _schema()


class TantivyEngine:
    """Holds the writer only during a write, so that a command can erase or import beside a running worker."""

    def __init__(self, folder: Path, identity: str, *, create: bool, reset: bool) -> None:
        self._folder = folder
        self._view: tuple[bytes, tantivy.Searcher] | None = None
        try:
            if reset or (create and self._format() is None):
                self._create(identity, reset)
            check_format(self._format(), str(folder))
        except OSError as error:
            raise SettingError(f"Cannot use {folder} for the search index: {error.strerror}.") from None

    def identity(self) -> str:
        try:
            return (self._folder / _IDENTITY_FILE).read_text()
        except OSError:
            raise self._unreadable() from None

    def write(self, writes: Sequence[Write]) -> int:
        applied = 0
        with self._writing() as (searcher, writer):
            for write in writes:
                stored = searcher.search(Query.term_query(_SCHEMA, "id", write.id, "basic"), 1, count=False).hits
                if stored:
                    if _version(searcher, stored[0][1]) > write.version:
                        continue
                    writer.delete_documents_by_term("id", write.id)
                writer.add_document(_document(write))
                applied += 1
        return applied

    def frequencies(self, field: str, terms: Sequence[int]) -> list[int]:
        frequency = self._searcher().doc_freq
        return [frequency(field, str(term)) for term in terms]

    def find(self, lookup: Lookup) -> list[Record]:
        searcher = self._searcher()
        hits = searcher.search(_query(lookup), lookup.limit, count=False).hits
        return [Record.unpack(searcher.doc(address)["record"][0]) for _, address in hits]

    def count(self) -> int:
        documents = Query.term_set_query(_SCHEMA, "tags", ["ticket", "article"])
        searcher: Any = self._searcher()  # the binding leaves aggregations untyped
        counted = searcher.aggregate(documents, {"versions": {"value_count": {"field": "version"}}})
        return int(counted["versions"]["value"])

    def purge(self) -> None:
        # tantivy's Python binding cannot force a merge, so the living documents are written afresh, in one commit.
        with self._writing() as (searcher, writer):
            segments = json.loads((self._folder / "meta.json").read_bytes())["segments"]
            if any(segment["deletes"] for segment in segments):
                writer.delete_all_documents()
                for _, address in searcher.search(Query.all_query(), searcher.num_docs, count=False).hits:
                    stored = searcher.doc(address)
                    record = Record.unpack(stored["record"][0]) if stored["record"] else None
                    writer.add_document(_document(Write(stored["id"][0], _version(searcher, address), record)))

    def close(self) -> None:
        self._view = None

    def _format(self) -> str | None:
        marker = self._folder / _FORMAT_FILE
        return marker.read_text().strip() if marker.exists() and (self._folder / "meta.json").exists() else None

    def _create(self, identity: str, reset: bool) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in self._folder.iterdir()}
        if names and not names & {_FORMAT_FILE, _LOCK_FILE}:
            raise SettingError(f"{self._folder} holds other files: give the search index a folder of its own.")
        with self._lock():
            if reset or self._format() is None:
                for path in self._folder.iterdir():
                    if _TANTIVY_FILE.fullmatch(path.name):
                        path.unlink()
                (self._folder / _IDENTITY_FILE).write_text(identity)
                (self._folder / _FORMAT_FILE).write_text(engine.FORMAT)
                tantivy.Index(_SCHEMA, str(self._folder))

    def _open(self) -> tantivy.Index:
        try:
            index = tantivy.Index.open(str(self._folder))
            index.config_reader("manual")
        except ValueError:
            raise self._unreadable() from None
        return index

    def _unreadable(self) -> NoIndexError:
        return NoIndexError(f"The search index at {self._folder} cannot be read. `ticketseg reindex` rebuilds it.")

    def _searcher(self) -> tantivy.Searcher:
        """The latest commit of any process. Each commit replaces meta.json."""
        try:
            commit = (self._folder / "meta.json").read_bytes()
        except FileNotFoundError:
            raise UnavailableError(f"The search index at {self._folder} was removed or is being rebuilt.") from None
        view = self._view
        if view is None or view[0] != commit:
            view = self._view = (commit, self._open().searcher())
        return view[1]

    @contextmanager
    def _lock(self) -> Generator[None]:
        try:
            with filelock.FileLock(self._folder / _LOCK_FILE, timeout=WRITER_WAIT_S):
                yield
        except filelock.Timeout:
            raise UnavailableError(f"Another process is still writing the search index at {self._folder}.") from None

    @contextmanager
    def _writing(self) -> Generator[tuple[tantivy.Searcher, tantivy.IndexWriter]]:
        """Commits all or nothing. A commit also removes the files that no segment uses any more."""
        with self._lock():
            # Opened under the lock: tantivy reads its list of files once, and never removes one that the list lacks.
            index = self._open()
            try:
                writer = index.writer(_WRITER_HEAP_BYTES, num_threads=1)
                try:
                    yield index.searcher(), writer
                    writer.commit()
                finally:
                    writer.wait_merging_threads()
            except ValueError as error:  # the binding's one exception, for a full disk too
                raise UnavailableError(f"Cannot write the search index at {self._folder}: {error}") from None
            self._view = None  # lets go of the removed files


def _version(searcher: tantivy.Searcher, address: tantivy.DocAddress) -> int:
    return int(searcher.fast_field_values("version", [address])[0] or 0)


def _document(write: Write) -> tantivy.Document:
    document = tantivy.Document()
    document.add_text("id", write.id)
    document.add_integer("version", write.version)
    if write.record is not None:
        document.add_integer("created", write.record.created_us)
        document.add_bytes("record", write.record.pack())
        for field, tokens in write.record.fields().items():
            document.add_text(field, tokens)
    return document


def _query(lookup: Lookup) -> Query:
    terms = [
        (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, field, str(term), "freq"), boost))
        for field, term, boost in lookup.clauses
    ]
    filters = [Query.term_set_query(_SCHEMA, "tags", list(group)) for group in lookup.tags]
    if lookup.before_us is not None:
        filters.append(Query.range_query(_SCHEMA, "created", FieldType.Integer, None, lookup.before_us - 1))
    clauses = [(Occur.Must, Query.boolean_query(terms))]
    clauses += [(Occur.Must, Query.const_score_query(condition, 0.0)) for condition in filters]
    if lookup.exclude_id is not None:
        clauses.append((Occur.MustNot, Query.term_query(_SCHEMA, "id", lookup.exclude_id, "basic")))
    return Query.boolean_query(clauses)
