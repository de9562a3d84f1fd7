"""The embedded engine: a folder that any number of processes read, and one at a time writes."""

import json
import os
import re
import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import tantivy
from tantivy import Query

from ...schemas.errors import SettingError, UnavailableError
from . import engine
from .engine import Lookup, NoIndexError, Write
from .meaning.encoders import DIGEST_BYTES
from .meaning.word_vectors import DIMENSIONS
from .records import Record, token_of
from .tantivy_finder import SCHEMA, Finder
from .vector_files import StoredVectors, VectorFiles, key_of

WRITER_WAIT_S = 60.0
_WRITER_HEAP_BYTES = 30_000_000
_FORMAT_FILE = "ticketseg-format"
_IDENTITY_FILE = "ticketseg-identity"
_LOCK_FILE = "ticketseg-writer.lock"
_TANTIVY_FILE = re.compile(r"meta\.json|\.managed\.json|[0-9a-f]{32}\..+")


class _View(NamedTuple):
    commit: bytes
    searcher: tantivy.Searcher
    vectors: StoredVectors


class TantivyEngine:
    """Holds the writer only during a write, so that a command can erase or import beside a running worker."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._vectors = VectorFiles(folder)
        self._reader: tantivy.Index | None = None
        self._view: _View | None = None

    def format(self) -> str | None:
        marker = self._folder / _FORMAT_FILE
        with self._usable():
            return marker.read_text().strip() if marker.exists() and (self._folder / "meta.json").exists() else None

    def create(self, identity: str, dimensions: int, *, reset: bool) -> None:
        with self._usable():
            self._folder.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in self._folder.iterdir()}
            if names and not names & {_FORMAT_FILE, _LOCK_FILE}:
                raise SettingError(f"{self._folder} holds other files: give the search index a folder of its own.")
            with self._lock():
                if reset or self.format() is None:
                    for path in self._folder.iterdir():
                        if _TANTIVY_FILE.fullmatch(path.name):
                            path.unlink()
                    self._vectors.replace([])
                    (self._folder / _IDENTITY_FILE).write_text(identity)
                    (self._folder / _FORMAT_FILE).write_text(engine.FORMAT)
                    tantivy.Index(SCHEMA, str(self._folder))
                    self._store_singly()

    def _store_singly(self) -> None:
        """Records hardly compress, and fetching one should not unpack its neighbours. The binding has no option."""
        meta = json.loads((self._folder / "meta.json").read_bytes())
        meta["index_settings"] |= {"docstore_compression": "none", "docstore_blocksize": 1024}
        changed = self._folder / "ticketseg-meta"
        with changed.open("w") as file:
            json.dump(meta, file)
            file.flush()
            os.fsync(file.fileno())
        changed.replace(self._folder / "meta.json")

    def identity(self) -> str:
        try:
            return (self._folder / _IDENTITY_FILE).read_text()
        except OSError:
            raise self._unreadable() from None

    def write(self, writes: Sequence[Write]) -> int:
        with self._lock():
            searcher = self._latest().searcher
            stored = {write.id: _address(searcher, write.id) for write in writes}
            applied = [one for one in writes if not (old := stored[one.id]) or _version(searcher, old) <= one.version]
            changing = [one for one in applied if not ((old := stored[one.id]) and _holds(searcher, old, one))]
            if changing:
                with self._writing() as (_, writer):
                    vectors: list[tuple[int, bytes]] = []
                    for write in changing:
                        key, old = _vector_key(write), stored[write.id]
                        if old:
                            writer.delete_documents_by_term("id", write.id)
                        writer.add_document(_document(write, key))
                        # Most writes bring a reply or a status, which leave the vector as it is.
                        if key is not None and not (old and searcher.fast_field_values("vector_key", [old]) == [key]):
                            vectors.append((key, write.vector))
                    self._vectors.add(vectors)
        return len(applied)

    def frequencies(self, field: str, terms: Sequence[int]) -> list[int]:
        frequency = self._latest().searcher.doc_freq
        return [frequency(field, token) for token in map(token_of, terms)]

    def find(self, lookups: Sequence[Lookup]) -> list[list[Record]]:
        _, searcher, vectors = self._latest()
        return Finder(searcher, vectors).find(lookups)

    def stored(self, ids: Sequence[str]) -> dict[str, Record]:
        searcher = self._latest().searcher
        found = {one: searcher.doc(address)["record"] for one in ids if (address := _address(searcher, one))}
        return {one: Record.unpack(record[0]) for one, record in found.items() if record}

    def count(self) -> int:
        documents = Query.term_set_query(SCHEMA, "tags", ["ticket", "article"])
        return _count(self._latest().searcher, documents, "version")

    def purge(self) -> None:
        # tantivy's Python binding cannot force a merge, so the living documents are written afresh, in one commit.
        with self._lock(), self._writing() as (searcher, writer):
            segments = json.loads((self._folder / "meta.json").read_bytes())["segments"]
            if any(segment["deletes"] for segment in segments):
                writer.delete_all_documents()
                for write in _everything(searcher):
                    writer.add_document(_document(write, _vector_key(write)))
            if len(self._vectors.load()) != _count(searcher, Query.all_query(), "vector_key"):
                keyed = ((_vector_key(one), one.vector) for one in _everything(searcher))
                self._vectors.replace((key, vector) for key, vector in keyed if key is not None)

    def close(self) -> None:
        self._view = self._reader = None
        self._vectors = VectorFiles(self._folder)

    def _open(self) -> tantivy.Index:
        try:
            index = tantivy.Index.open(str(self._folder))
            index.config_reader("manual")
        except ValueError:
            raise self._unreadable() from None
        return index

    def _unreadable(self) -> NoIndexError:
        return NoIndexError(f"The search index at {self._folder} cannot be read. `ticketseg reindex` rebuilds it.")

    def _latest(self) -> _View:
        """The latest commit of any process. Each commit replaces meta.json."""
        try:
            commit = (self._folder / "meta.json").read_bytes()
        except FileNotFoundError:
            raise UnavailableError(f"The search index at {self._folder} was removed or is being rebuilt.") from None
        view = self._view
        if view is None or view.commit != commit:
            try:
                # One reader is kept, so that the files that a commit leaves alone stay mapped into memory.
                reader = self._reader = self._reader or self._open()
                reader.reload()
                view = self._view = _View(commit, reader.searcher(), self._vectors.load())
            except (ValueError, OSError):
                raise self._unreadable() from None
        return view

    @contextmanager
    def _usable(self) -> Generator[None]:
        try:
            yield
        except OSError as error:
            raise SettingError(f"Cannot use {self._folder} for the search index: {error.strerror}.") from None

    @contextmanager
    def _lock(self) -> Generator[None]:
        try:
            with filelock.FileLock(self._folder / _LOCK_FILE, timeout=WRITER_WAIT_S):
                yield
        except filelock.Timeout:
            raise UnavailableError(f"Another process is still writing the search index at {self._folder}.") from None

    @contextmanager
    def _writing(self) -> Generator[tuple[tantivy.Searcher, tantivy.IndexWriter]]:
        """Under the lock. Commits all or nothing. A commit also removes the files that no segment uses any more."""
        # Opened under the lock: tantivy reads its list of files once, and never removes one that the list lacks.
        index = self._open()
        try:
            writer = index.writer(_WRITER_HEAP_BYTES, num_threads=1)
            try:
                yield index.searcher(), writer
                writer.commit()
            finally:
                writer.wait_merging_threads()
        except (ValueError, OSError) as error:  # the first is the binding's one exception, for a full disk too
            place = str(self._folder)
            with suppress(OSError):  # tantivy often says only that its thread failed
                place += f", whose disk has {shutil.disk_usage(place).free // 2**20:,} MB free"
            raise UnavailableError(f"Cannot write the search index at {place}: {error}") from None
        self._view = None
        self._latest()  # lets go of the removed files


def _address(searcher: tantivy.Searcher, document_id: str) -> tantivy.DocAddress | None:
    if not searcher.doc_freq("id", document_id):  # most are new, and this is quicker than a search
        return None
    hits = searcher.search(Query.term_query(SCHEMA, "id", document_id, "basic"), 1, count=False).hits
    return hits[0][1] if hits else None


def _count(searcher: Any, query: Query, field: str) -> int:
    """The binding leaves aggregations untyped."""
    return int(searcher.aggregate(query, {"values": {"value_count": {"field": field}}})["values"]["value"])


def _everything(searcher: tantivy.Searcher) -> Iterator[Write]:
    for _, address in searcher.search(Query.all_query(), searcher.num_docs or 1, count=False).hits:
        stored = searcher.doc(address)
        record = Record.unpack(stored["record"][0]) if stored["record"] else None
        has_vector = searcher.fast_field_values("vector_key", [address]) != [None]
        vector = (record.encoded[DIGEST_BYTES:] or record.vectors[:DIMENSIONS]) if record and has_vector else b""
        yield Write(stored["id"][0], _version(searcher, address), record, vector)


def _vector_key(write: Write) -> int | None:
    return key_of(write.id, write.record.created_us, write.vector) if write.record and write.vector else None


def _version(searcher: tantivy.Searcher, address: tantivy.DocAddress) -> int:
    return int(searcher.fast_field_values("version", [address])[0] or 0)


def _holds(searcher: tantivy.Searcher, address: tantivy.DocAddress, write: Write) -> bool:
    """As when an event comes twice, or a batch ends between the events of one ticket."""
    if _version(searcher, address) != write.version:
        return False
    return searcher.doc(address).get_first("record") == (write.record and write.record.pack())


def _document(write: Write, vector_key: int | None) -> tantivy.Document:
    document = tantivy.Document()
    document.add_text("id", write.id)
    document.add_integer("version", write.version)
    if write.record is not None:
        document.add_integer("created", write.record.created_us)
        document.add_bytes("record", write.record.pack())
        for field, tokens in write.record.fields().items():
            if tokens:
                document.add_text(field, tokens)
    if vector_key is not None:
        document.add_integer("vector_key", vector_key)
    return document
