"""A role on a thread of the test's own process, which starts at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module

from ticketseg.services.context import Context, StoppedError
from ticketseg.services.pipeline.stages import STAGES
from ticketseg.storage.queues import backlog
from ticketseg.workers.startup import module_of


@contextmanager
def running(role, installation):
    """`installation` has the `settings` and the `database`. What the role raises is raised at the end."""
    context = Context(installation.settings, installation.database, threading.Event())
    with ThreadPoolExecutor(1) as pool:
        (entry,) = (entry for entry in STAGES if entry.name == role)
        work = pool.submit(import_module(module_of(entry)).run, context, entry)
        try:
            yield
        finally:
            context.stopping.set()
            with suppress(StoppedError):
                work.result()


def measured(database):
    with database.read() as tx:
        return backlog.measure(tx)


def troubles(database):
    """As `status` shows them, by name."""
    return {trouble.name: trouble for trouble in measured(database).troubles}
