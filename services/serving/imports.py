"""Importing a file that was sent to the server, as `run --history` does one that lies on its disk."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from ...intake.limits import max_message_bytes
from ...intake.options import ReadOptions
from ...schemas.errors import NotAllowedError, TicketsegError
from ...schemas.rights import Right
from ...schemas.routed import Cause, ticket_name
from ...schemas.updates import Refusal, Skip, Update
from ...storage.queues import heartbeats, inbox
from ...storage.tickets.names import Name
from ..access import decisions, ingesting
from ..inputs.deliveries import delivered
from ..inputs.files import delivery_of_upload
from ..inputs.reading import Read
from ..queries.access import Access
from ..telemetry.log import log
from .file_readers import PATIENCE_SECONDS
from .state import ServerState

_Judged = tuple[Read, Refusal | None]


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    content: bytes
    written_at: datetime
    options: ReadOptions


@dataclass(frozen=True, slots=True)
class ImportProgress:
    """The counts are of all that is committed so far, and all but the first are of events."""

    state: Literal["reading", "waiting", "done", "failed"] = "reading"
    """It waits while the backlog is full. The last line says `done` or `failed`."""
    share: float = 0.0
    """Of the file, from 0 to 1."""
    tickets: int = 0
    """Those that the events are about, new or not."""
    taken: int = 0
    ignored: int = 0
    """Nothing new, or of a deleted ticket."""
    skipped: dict[str, int] = field(default_factory=dict[str, int])
    """By reason."""
    refused: int = 0
    refusals: Sequence[Refusal] = ()
    """Those since the line before."""
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class ImportStatus:
    max_bytes: int
    """Of one file, which may be gzipped."""
    source: str
    """That of a file for which none is named."""
    waiting_parts: int
    """Those that the caller may see, and that have yet to get their spans."""
    is_processing: bool
    """Whether this server or a fleet works on them."""


def status(state: ServerState, access: Access) -> ImportStatus:
    is_processing = state.runs_pipeline or bool(access.database.query(heartbeats.living))
    max_bytes = max_message_bytes(state.settings.read)
    return ImportStatus(max_bytes, ingesting.own_source(access), access.query(inbox.size), is_processing)


def import_file(state: ServerState, access: Access, upload: Upload) -> Generator[ImportProgress]:
    """Closing it stops the import. What is stored stays, and importing the file again completes it."""
    access.caller.require(Right.INGEST, [upload.options.source])
    with closing(_steps(state, access, upload)) as steps:
        yield (progress := next(steps))  # so far a failure is the request's own
        try:
            for progress in steps:
                yield progress
        except TicketsegError as failure:  # its words may name a host, so they are for the log
            log.warning("an import failed", reason=str(failure))
            yield replace(
                progress, state="failed", refusals=(), failure="a server is unavailable: import the file again"
            )
            return
    log.info("imported", who=access.caller.name, source=upload.options.source, taken=progress.taken)
    yield replace(progress, state="done", share=1.0, refusals=())


def _steps(state: ServerState, access: Access, upload: Upload) -> Generator[ImportProgress]:
    delivery = delivery_of_upload(state.for_intake, upload.name, upload.content, upload.written_at, upload.options)
    yield (progress := ImportProgress())
    count, tickets, recorded = 0, set[Name](), set[str]()
    with closing(state.file_readers.read(upload.content, upload.name, upload.options)) as stretches:
        for stretch in stretches:
            progress = replace(progress, refusals=())
            if stretch:
                while state.ingest.full_of([Cause.HISTORY]):
                    yield replace(progress, state="waiting")
                    time.sleep(PATIENCE_SECONDS)
                judged = list(_judged(access, list(delivered(stretch.items, delivery, first=count))))
                count += len(judged)
                tickets |= {
                    (one.source, one.ticket_id) for one, refusal in judged if isinstance(one, Update) and not refusal
                }
                # Ahead of the events, so that an import which is stopped or fails is on record too.
                if sources := {source for source, _ in tickets} - recorded:
                    with access.database.write() as tx:
                        decisions.about_sources(tx, access, "imported", sorted(sources), bytes=len(upload.content))
                    recorded |= sources
                share = max(progress.share, stretch.share)
                progress = replace(_stored(state, judged, progress), share=share, tickets=len(tickets))
            yield progress


def _stored(state: ServerState, judged: Sequence[_Judged], before: ImportProgress) -> ImportProgress:
    stored = state.store([item for item, objection in judged if not objection], Cause.HISTORY)
    refusals = [*stored.refusals, *(objection for _, objection in judged if objection)]
    return ImportProgress(
        taken=before.taken + stored.taken,
        ignored=before.ignored + stored.ignored,
        skipped=dict(Counter(before.skipped) + Counter(item.reason for item, _ in judged if isinstance(item, Skip))),
        refused=before.refused + len(refusals),
        refusals=refusals,
    )


def _judged(access: Access, items: Sequence[Read]) -> Iterator[_Judged]:
    """What the caller may not send is only told to it: even a dead letter would stand under another's source."""
    try:
        ingesting.require_allowed(access, items)
    except NotAllowedError as objection:
        if len(items) > 1:
            yield from (one for item in items for one in _judged(access, [item]))
            return
        [item] = items
        position = f"ticket {ticket_name(item.source, item.ticket_id)}" if isinstance(item, Update) else item.position
        yield item, Refusal(position, str(objection))
    else:
        yield from ((item, None) for item in items)
