"""JSON logs on standard error. No line holds ticket text, so no exception's message is shown unless it is ours."""

import logging
import os
import sys
import traceback
from collections.abc import Iterable
from typing import Any

import structlog
from structlog.typing import EventDict, FilteringBoundLogger, Processor

from ...schemas.errors import TicketsegError

log: FilteringBoundLogger = structlog.get_logger()

# Keeps a line below the size that a pipe writes whole, so that the lines of several roles do not mix.
_NAME_CHARS_PER_LINE = 2500


def configure_logging(level: str, role: str) -> None:
    def identify(_logger: object, _method: str, event: EventDict) -> EventDict:
        return {"role": role, "pid": os.getpid(), **event}

    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        identify,
        _exception_without_message,
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*processors, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, *processors],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, render],
        )
    )
    # Never lower: the libraries' own debug lines quote records and passwords.
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("ticketseg.model").propagate = not sys.stderr.isatty()  # a person reads its terms as plain text
    logging.getLogger("multiprocessing").handlers = [libraries]  # Celery's pool logs there, and does not propagate
    # The Kafka client reports every attempt to connect, where a role names the outage once.
    logging.getLogger("kafka").setLevel(logging.WARNING if level == "debug" else logging.CRITICAL)


def log_tickets(event: str, names: Iterable[str], *, level: int = logging.INFO, **fields: Any) -> None:
    """Names each ticket in `tickets`, so that a search for one follows it through every role. Silent without any."""
    line: list[str] = []
    chars = 0
    for name in dict.fromkeys(names):
        if chars > _NAME_CHARS_PER_LINE:
            log.log(level, event, **fields, tickets=line)
            line, chars = [], 0
        line.append(name)
        chars += len(name) + len('"", ')
    if line:
        log.log(level, event, **fields, tickets=line)


def _exception_without_message(_logger: object, _method: str, event: EventDict) -> EventDict:
    given: Any = event.pop("exc_info", None)
    error: Any = sys.exception() if given is True else given
    if isinstance(given, tuple):
        error = event.get("_record") and event["_record"].exc_info[1]
    if isinstance(error, BaseException):
        event["error"] = str(error) if isinstance(error, TicketsegError) else type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-15:]
        event["frames"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return event
