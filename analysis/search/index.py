"""The search index, the same on either engine."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from ...schemas.errors import SettingError
from ..errors.codes import NO_CODES, ErrorCodes
from .candidates import Candidates, find_candidates
from .documents import Deletion, Document, Hit, Query, Scope
from .engine import Engine, NoIndexError, Write
from .ranking import rank
from .records import Record, id_of

MAX_HITS = 1000
_EVERYTHING_PUBLIC = Scope()


class SearchIndex:
    """Finds earlier tickets and articles. Threads may share one.

    Any method may block, and raises `UnavailableError` when trying again later can help.
    """

    def __init__(self, engine: Engine, codes: ErrorCodes = NO_CODES) -> None:
        self._engine = engine
        self._codes = codes

    @classmethod
    def open(
        cls,
        location: str | Path,
        *,
        name: str = "ticketseg",
        ca_file: str | None = None,
        owner: str = "",
        create: bool = False,
        reset: bool = False,
        codes: ErrorCodes = NO_CODES,
    ) -> Self:
        """Opens the embedded index in a folder, or the index `name` at the http(s) URL of OpenSearch.

        `create` makes one that is missing, and `reset` replaces any with an empty one. Failing that, an index that
        is missing, has another format or was made for another `owner` raises `NoIndexError`.
        """
        identity = f"{owner}/{secrets.token_hex(8)}"
        # Each engine's library is imported only by those who use it.
        if isinstance(location, Path) or "://" not in location:
            from .tantivy_engine import TantivyEngine

            engine, place = TantivyEngine(Path(location), identity, create=create, reset=reset), location
        elif not location.startswith(("http://", "https://")):
            raise SettingError("The search index must be a folder, or the http or https URL of OpenSearch.")
        elif not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,199}", name):
            raise SettingError("The name of the search index takes lower-case letters, digits, `_`, `.` and `-`.")
        else:
            from .opensearch_engine import OpenSearchEngine

            engine = OpenSearchEngine(location, name, ca_file, identity, create=create, reset=reset)
            place = f"`{name}` in OpenSearch"
        if engine.identity().rpartition("/")[0] != owner:
            engine.close()
            raise NoIndexError(
                f"The search index at {place} belongs to another database. "
                "Give this one an index of its own, or replace that one with `ticketseg reindex`."
            )
        return cls(engine, codes)

    def identity(self) -> str:
        """Differs between any two indexes, and changes with a reset."""
        return self._engine.identity()

    def write(self, changes: Iterable[Document | Deletion]) -> int:
        """Adds, replaces and deletes, and counts the documents that this changed. Safe to repeat, in any order.

        The highest version wins, and of equal versions a deletion. On return the changes are durable and every
        process finds them. Each call pays for a commit, so write in batches.
        """
        latest: dict[str, Write] = {}
        for write in (_write_of(change, self._codes) for change in changes):
            if write.version >= latest.get(write.id, write).version:
                latest[write.id] = write
        return self._engine.write(list(latest.values())) if latest else 0

    def search(self, query: Query, scope: Scope = _EVERYTHING_PUBLIC, *, limit: int = 10) -> list[Hit]:
        """The best hits first. Each shares at least one term with the query."""
        if not 1 <= limit <= MAX_HITS:
            raise SettingError(f"A search gives from 1 to {MAX_HITS} results.")
        return rank(self.candidates(query, scope, limit), limit)

    def candidates(self, query: Query, scope: Scope = _EVERYTHING_PUBLIC, at_least: int = 0) -> Candidates:
        """What a search would rank. The ranking's weights are fitted on this."""
        return find_candidates(self._engine, query, scope, self._codes, at_least)

    def count(self) -> int:
        """How many tickets and articles can be found."""
        return self._engine.count()

    def purge(self) -> None:
        """Removes what was deleted or replaced from the files. It may rewrite them all: erase many, purge once."""
        self._engine.purge()

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _write_of(change: Document | Deletion, codes: ErrorCodes) -> Write:
    if not 0 <= change.version < 2**62:
        raise ValueError("a version must be from 0 to 2**62 - 1")
    if isinstance(change, Deletion):
        return Write(id_of(change.key), 2 * change.version + 1, None)
    return Write(id_of(change.key), 2 * change.version, Record.of(change, codes))
