"""Who asks, and what they may see."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Concatenate

from sqlalchemy import Connection

from ...schemas.errors import NotAllowedError
from ...storage import visibility
from ...storage.db.database import Database, P, T
from ..connection import open_database, prepare_database
from ..settings import Settings


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    sources: frozenset[str] | None
    """The sources whose tickets and articles it may see. None is all of them."""
    internal: bool
    """Whether it may see internal notes and articles."""

    @property
    def sees_everything(self) -> bool:
        return self.sources is None and self.internal


OPERATOR = Caller("operator", sources=None, internal=True)
"""Whoever runs a command holds the database's own login."""


@dataclass(frozen=True, slots=True)
class Access:
    """An installation, as one caller may see it."""

    database: Database
    settings: Settings
    caller: Caller
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    @contextmanager
    def read(self) -> Generator[Connection]:
        """On this connection, what the caller may not see does not exist: not in a list, a count or a title."""
        with self.database.read() as tx:
            if not self.caller.sees_everything:
                visibility.restrict(tx, self.caller.sources, internal=self.caller.internal)
            yield tx

    def query(self, read: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.read() as tx:
            return read(tx, *args, **kwargs)

    def require_everything(self, what: str) -> None:
        """For what cannot be told apart by source, such as the queues."""
        if not self.caller.sees_everything:
            raise NotAllowedError(f"{self.caller.name} may not see {what}")


@contextmanager
def operator_access(settings: Settings, *, create: bool = False) -> Generator[Access]:
    """Opens the database for a command. With `create` it is created or upgraded, and otherwise checked."""
    with open_database(settings) as database:
        prepare_database(database, settings, create=create)
        yield Access(database, settings, OPERATOR)
