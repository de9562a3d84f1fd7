"""Connections and transactions on SQLite and PostgreSQL, and what their failures mean."""

import json
import re
import sqlite3
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from pydantic_core import PydanticSerializationError, from_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from ...schemas.errors import BadInputError, SettingError, UnavailableError
from . import phrase_index

P = ParamSpec("P")
T = TypeVar("T")

# Two transactions may well insert the same one of these, if only as the first is a worker's own, whose commit still
# waits for a standby. Any other duplicate would fail again, however often tried.
_CONTESTED_KEYS = {"ticket_state_name", "dead_letters_pkey", "troubles_pkey", "presences_pkey", "ticket_notes_pkey"}
# statement_timeout, idle_in_transaction_session_timeout and transaction_timeout
_TIMEOUTS = {"57014", "25P03", "25P04"}
# As libpq takes them: HOST:PORT,HOST:PORT. SQLAlchemy takes them only as parameters.
_SEVERAL_HOSTS = re.compile(r"(postgres(?:ql)?://(?:[^/?]*@)?)([^@/?]*,[^@/?]*)([/?][^@]*)?")
_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?::(\d+))?")


class ConflictError(UnavailableError):
    """Another transaction got in the way: try again at once."""


class TooSlowError(UnavailableError):
    """The server gave up on a statement or a transaction: try again with less at a time."""


class Database:
    """Opens nothing until it is used.

    `unattended` is for workers: no statement, lock or silent connection holds them up for more than half a minute.
    `of_worker` has statements planned for a stage's batches, and not for a person's questions.
    """

    def __init__(
        self, url: str, schema: str | None = None, *, unattended: bool = False, of_worker: bool = False
    ) -> None:
        self._url = _parse(url)
        self.schema = schema
        self.file: Path | None = None
        options: dict[str, Any] = {
            "hide_parameters": True,  # they hold ticket text
            "json_serializer": json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode,
            "json_deserializer": from_json,
        }
        self.engine: Engine
        if self._url.get_backend_name() == "sqlite":
            self.file = Path(self._url.database or "")
            self.engine = create_engine(self._url, connect_args={"timeout": 30}, **options)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            from . import postgresql

            self.engine = postgresql.create(self._url, schema, unattended=unattended, of_worker=of_worker, **options)

    def __str__(self) -> str:
        if self.file:
            return f"SQLite at {self.file}"
        _, given = self.engine.dialect.create_connect_args(self._url)
        hosts, ports = (str(given.get(name, "")).split(",") for name in ("host", "port"))
        places = (f"{host or 'localhost'}:{port or 5432}" for host, port in zip(hosts, cycle(ports)))
        return f"PostgreSQL at {','.join(places)}/{self._url.database or ''}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def write(self, *, exclusive: bool = True) -> Generator[Connection]:
        """One transaction, committed when the block ends well.

        SQLite has no row locks: there it is the only writer from its start or, if not `exclusive`, each statement
        is a transaction of its own.
        """
        with self._explained(), self.engine.begin() as tx:
            if self.file and exclusive:
                tx.exec_driver_sql("BEGIN IMMEDIATE")
            yield tx

    @contextmanager
    def read(self) -> Generator[Connection]:
        with self._explained(), self.engine.connect() as tx:
            yield tx

    def query(self, read: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls one function of `storage` on a connection of its own."""
        with self.read() as tx:
            return read(tx, *args, **kwargs)

    def transact(self, write: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """The same for one that writes. It has committed when this returns."""
        with self.write() as tx:
            return write(tx, *args, **kwargs)

    def scan(self, ids_after: Callable[[Connection, int, int], Sequence[int]], limit: int) -> Iterator[Sequence[int]]:
        """Goes through rising ids, so many at a time, and holds no connection in between."""
        last = 0
        while ids := self.query(ids_after, last, limit):
            yield ids
            last = ids[-1]

    def scrub(self) -> None:
        """Rewrites a SQLite file and empties its write-ahead log. PostgreSQL's files are the server's own affair."""
        if not self.file:
            return
        with self.write(exclusive=False) as tx:
            phrase_index.forget_deleted(tx)
            # `secure_delete` zeroes a row where it lies, but not the copies left behind when its page was split.
            tx.exec_driver_sql("VACUUM")
            if tx.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar_one():
                raise UnavailableError(f"another program is still reading an old state of {self}")

    @contextmanager
    def _explained(self) -> Generator[None]:
        """Turns the drivers' failures into ours. Their details may quote a row, so only a first line is passed on."""
        try:
            yield
        except exc.DBAPIError as error:
            if explanation := self._explain(error):
                raise explanation from None
            raise
        except (exc.StatementError, PydanticSerializationError) as error:  # such as NaN or a lone surrogate in JSON
            if isinstance(error, exc.StatementError) and not isinstance(error.orig, ValueError):
                raise
            raise BadInputError("one of its values cannot be written as JSON") from None

    def _explain(self, error: exc.DBAPIError) -> Exception | None:
        state: str = getattr(error.orig, "sqlstate", None) or ""
        first_line = " ".join(str(error.orig).partition("\n")[0].split())
        constraint = getattr(getattr(error.orig, "diag", None), "constraint_name", None)
        if state in {"40001", "40P01"} or constraint in _CONTESTED_KEYS:  # serialisation failure, deadlock
            return ConflictError(f"{self} had a conflict between transactions ({type(error.orig).__name__})")
        if state in _TIMEOUTS:
            return TooSlowError(f"{self} took too long: {first_line}")
        if state[:2] in {"22", "54"} or isinstance(error, exc.IntegrityError):  # data exception, program limit
            return BadInputError(f"the database refuses one of its values ({type(error.orig).__name__})")
        if state == "42501" or getattr(error.orig, "sqlite_errorname", "") in {"SQLITE_NOTADB", "SQLITE_CANTOPEN"}:
            return SettingError(f"{self} cannot be used: {first_line}")
        read_only = state == "25006"  # a standby, during a failover
        if read_only or error.connection_invalidated or isinstance(error, exc.OperationalError | exc.InterfaceError):
            self.engine.dispose()
            return UnavailableError(f"{self} is unavailable: {first_line.rpartition('failed: ')[2]}")
        return None


def _parse(url: str) -> URL:
    wrong = SettingError("the database URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST:PORT/NAME")
    try:
        parsed = (
            _with_several_hosts(*several.groups("")) if (several := _SEVERAL_HOSTS.fullmatch(url)) else make_url(url)
        )
    except (exc.ArgumentError, ValueError):
        raise wrong from None
    if parsed.get_backend_name() in {"postgres", "postgresql"}:
        if "@" in (parsed.host or ""):  # the rest of the password would be shown as the host's name
            raise SettingError("the database URL has an @ in its password: write it as %40")
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() == "sqlite" and parsed.database not in {None, "", ":memory:"}:
        return parsed
    raise wrong


def _with_several_hosts(start: str, hosts: str, rest: str) -> URL:
    places = [found.groups("5432") for one in hosts.split(",") if (found := _HOST_AND_PORT.fullmatch(one))]
    names, ports = map(",".join, zip(*places, strict=True))
    return make_url(start + rest).update_query_dict({"host": names, "port": ports})


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `write` begins transactions itself
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA secure_delete = ON")  # deleted text leaves the file's bytes too
    connection.create_function("lower", 1, _lower, deterministic=True)  # SQLite's own knows only ASCII


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value
