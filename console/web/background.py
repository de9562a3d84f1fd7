"""Where there is no fleet, the server runs the pipeline itself on what its webhooks have stored."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial

from ...schemas.routed import Cause, Stream
from ...storage.outbox import Message
from ...workers.lifetime import Context, StoppedError
from ...workers.local import LocalPipeline
from ...workers.logs import log
from ...workers.stages.retrieval import Retrieval
from ...workers.stages.segment import Model
from .site import Site

_RETRY_SECONDS = 10
_IDLE_SECONDS = 3600  # then it looks anyway, for what the retention period has ended


@contextmanager
def running_pipeline(site: Site) -> Generator[None]:
    context = Context(site.settings, site.for_long_work)
    thread = threading.Thread(target=_keep_working, args=(context, site), name="pipeline", daemon=True)
    thread.start()
    try:
        yield
    finally:
        context.stopping.set()
        site.arrivals.set()
        thread.join(site.settings.grace_seconds)


def work_off(context: Context, load_model: Callable[[], Model]) -> None:
    """Returns when nothing that is stored waits any more."""
    LocalPipeline(context, load_model, [partial(_suggest, context)]).run((), Cause.LIVE, lambda _refusal: None)


def _keep_working(context: Context, site: Site) -> None:
    while not context.stopping.is_set():
        pause = _IDLE_SECONDS
        try:
            context.patiently(partial(work_off, context, site.model.loaded))
        except StoppedError:
            return
        except Exception:  # noqa: BLE001 - loud, but webhooks must still be taken: they wait in the inbox
            log.exception("the pipeline failed, and is tried again")
            pause = _RETRY_SECONDS
        site.arrivals.wait(pause)
        site.arrivals.clear()


def _suggest(context: Context, messages: Sequence[Message]) -> None:
    if context.stopping.is_set():
        raise StoppedError  # these messages and the rest of a backlog wait for the next start
    if tickets := {one.ticket_ref for one in messages if one.stream is Stream.RETRIEVAL and one.ticket_ref}:
        with Retrieval.open(context.database, context.settings) as retrieval:
            retrieval.suggest(tickets)
