"""Reading and masking under guard: input that hangs or breaks a reader is refused, and the rest goes on."""

import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...intake.events import to_items
from ...intake.options import ReadOptions
from ...intake.prepare import prepare
from ...intake.readers.files import read_paths
from ...intake.runs import Run
from ...schemas.errors import BadInputError, UnavailableError
from ...schemas.events import TicketEvent
from ...schemas.routed import ticket_name
from ...schemas.updates import InRun, Refusal, Skip, Update
from ..settings import Settings
from ..telemetry import metrics
from ..telemetry.log import log

Read = Update | Refusal | Skip
T = TypeVar("T")


class _Overdue(BaseException):
    """Not an `Exception`, so that no parser can take it for a fault of its own."""


def read_files(paths: Sequence[str], settings: Settings) -> Iterator[Read]:
    return prepared(read_paths(paths, settings.read), settings)


def prepared(items: Iterable[TicketEvent | Refusal | Skip], settings: Settings) -> Iterator[Read]:
    for item in items:
        if isinstance(item, TicketEvent):
            name = ticket_name(item.source or settings.read.source, item.ticket_id)
            yield from read_guarded(partial(list[TicketEvent], [item]), settings.read, f"ticket {name}", settings)
        else:
            yield item


def read_guarded(
    read: Callable[[], Iterable[TicketEvent | T]], options: ReadOptions, position: str, settings: Settings
) -> list[T | Update | Refusal]:
    """Calls `read` and prepares its events, all within the deadline for reading."""
    return _guarded(lambda: [_prepare(item, options, position) for item in read()], position, settings)


def with_runs_read(
    message: Sequence[Read | Run], options: ReadOptions, position: str, settings: Settings
) -> list[Read]:
    """Within the deadline for reading. What hangs or breaks a reader refuses the whole message."""

    def read() -> Iterator[Read]:
        for one in message:
            if not isinstance(one, Run):
                yield one
                continue
            run = InRun(one.digest, len(one.changes))
            for item in (_prepare(each, options, position) for each in to_items(iter(one.changes), options, position)):
                yield replace(item, run=run) if isinstance(item, Update) else item

    return unless_it_has_runs(message) or _guarded(read, position, settings)


def unless_it_has_runs(message: Sequence[Read | Run]) -> list[Read] | None:
    items = [one for one in message if not isinstance(one, Run)]
    return items if len(items) == len(message) else None


def _guarded(read: Callable[[], Iterable[T]], position: str, settings: Settings) -> list[T | Refusal]:
    metrics.beat()  # a batch may hold many slow events
    try:
        with _cpu_limit(settings.read_deadline_seconds):
            return list(read())
    except _Overdue:
        return [Refusal(position, f"reading it took more than {settings.read_deadline_seconds:g} seconds")]
    except BadInputError as error:
        return [Refusal(position, str(error))]
    except UnavailableError:  # of a schema registry
        raise
    except Exception as bug:  # noqa: BLE001 - loud, but it must not block a partition
        log.exception("a reader failed", position=position)
        return [Refusal(position, f"a reader raised {type(bug).__name__}, which is a bug")]


def _prepare(event: TicketEvent | T, options: ReadOptions, position: str) -> T | Update | Refusal:
    if not isinstance(event, TicketEvent):
        return event
    try:
        return prepare(event, options)
    except BadInputError as error:
        return Refusal(position, str(error), event.source, event.ticket_id)


@contextmanager
def _cpu_limit(seconds: float) -> Generator[None]:
    """Counts CPU time, so that a frozen or starved process blames no ticket. Signals reach only the main thread."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGVTALRM, _raise_overdue)  # each time: if it was reset, the alarm would end the process
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _raise_overdue(*_: object) -> None:
    raise _Overdue
