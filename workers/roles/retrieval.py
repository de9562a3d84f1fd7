"""The role `retrieval`: routed events to the search index, and suggestions to the outbox."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ValidationError

from ...analysis.search import NoIndexError
from ...schemas.errors import UnavailableError
from ...schemas.events import Identifier
from ...schemas.routed import ticket_name
from ...services.context import Context, StoppedError
from ...services.pipeline.stages.retrieval import Retrieval
from ...services.privacy.upkeep import Upkeep
from ...services.telemetry import metrics
from ...services.telemetry.log import log, log_tickets
from ...storage.queues import heartbeats
from ...storage.queues.heartbeats import Heartbeat
from ...storage.search import articles
from ...storage.tickets import names
from ..consuming import consume, in_limited_batches
from ..kafka import Record

_TICK_SECONDS = 2.0
# A write costs the same for one ticket as for hundreds. A rest in proportion bounds its share of a core.
_REST_PER_WRITE = 4
_LONGEST_REST_SECONDS = 0.5
_FULL_BATCH_RECORDS = 500


class _Subject(BaseModel):
    """The ticket that a routed event is about."""

    source: Identifier
    ticket_id: Identifier


def run(context: Context) -> None:
    me = Heartbeat.of_this_process("retrieval")
    try:
        while not context.stopping.is_set():
            _stand_by(context, me)
            _serve(context, me)
    finally:
        with suppress(UnavailableError), context.database.write() as tx:
            heartbeats.end(tx, me)


def _eldest(context: Context, me: Heartbeat) -> Heartbeat:
    with context.database.write() as tx:
        return heartbeats.renew(tx, me, seconds=heartbeats.SECONDS)


def _stand_by(context: Context, me: Heartbeat) -> None:
    """Replicas share the topic's partitions, so two embedded indexes would each miss half of the tickets."""
    reported = None
    while (eldest := context.retry(partial(_eldest, context, me))) != me and not context.settings.opensearch_url:
        if eldest != reported:
            log.warning(
                "standing by",
                reason=f"the embedded index takes one writer, which is {eldest.place}: "
                "for several retrieval replicas, set TICKETSEG_OPENSEARCH_URL",
            )
            reported = eldest
        if context.stopping.wait(_TICK_SECONDS):
            raise StoppedError


def _serve(context: Context, me: Heartbeat) -> None:
    """Until the role is stopped or loses its turn. Only this thread is never busy for long, so it keeps the turn."""
    term = replace(context, stopping=threading.Event())
    with ThreadPoolExecutor(1, "retrieval") as pool:
        work = pool.submit(_work, term)
        try:
            while not work.done() and not context.stopping.wait(_TICK_SECONDS):
                with suppress(UnavailableError):  # the work reports an outage, and waits for it
                    if _eldest(context, me) != me and not context.settings.opensearch_url:
                        break
        finally:
            term.stopping.set()
    with suppress(StoppedError):
        work.result()


def _work(context: Context) -> None:
    def go_on(_tickets: int) -> None:
        metrics.beat()
        if context.stopping.is_set():
            raise StoppedError

    opening = partial(Retrieval.open, context.database, context.settings, on_tickets=go_on)
    with context.retry(opening) as stage, ThreadPoolExecutor(1, "upkeep") as pool:
        upkeep = pool.submit(_keep_up, context, stage)
        upkeep.add_done_callback(lambda _: context.stopping.set())
        try:
            handle = in_limited_batches(context, "retrieval", partial(_handle, context, stage))
            consume(context, "retrieval", [context.settings.retrieval_topic], handle)
        except NoIndexError as error:  # its folder was removed
            log.warning("the search index is opened again", reason=str(error))
        finally:
            context.stopping.set()
            upkeep.result()


def _handle(context: Context, stage: Retrieval, records: Sequence[Record]) -> None:
    began = time.monotonic()
    tickets: set[names.Name] = set()
    for record in records:
        try:
            subject = _Subject.model_validate_json(record.value or b"")
            tickets.add((subject.source, subject.ticket_id))
        except ValidationError:
            log.warning("passed over a record that is no routed event", position=str(record.position))
    with context.database.read() as tx:
        refs = names.refs(tx, tickets)
    stage.follow(refs.values())
    log_tickets("indexed", (ticket_name(*name) for name in refs))
    writing_seconds = time.monotonic() - began
    stage.suggest(refs.values())
    if len(records) < _FULL_BATCH_RECORDS:
        context.stopping.wait(min(_REST_PER_WRITE * writing_seconds, _LONGEST_REST_SECONDS))


def _keep_up(context: Context, stage: Retrieval) -> None:
    """Purges of an index that may lie on this host alone, and articles that were imported where the index is not.

    Returns once another index has come into use, so that the role opens and fills its own again.
    """
    upkeep = Upkeep(context, stage)
    indexed: dict[int, int] = {}
    rest = 0.0
    while not context.stopping.wait(rest):
        try:
            if not stage.has_the_index_in_use():
                return
            upkeep.do_what_is_due()
            began = time.monotonic()
            with context.database.read() as tx:
                stored = articles.versions(tx)
            stage.follow_articles([ref for ref, version in stored.items() if indexed.get(ref) != version])
            indexed = stored
        except NoIndexError:
            return
        except UnavailableError as outage:
            log.warning("upkeep is put off", reason=str(outage))
            rest = heartbeats.SECONDS
        else:
            rest = max(_TICK_SECONDS, _REST_PER_WRITE * (time.monotonic() - began))
