"""The role `dispatch`: the inbox to Celery. On threads of their own, also retention, purges and the gauges."""

import threading
import time
from functools import partial

from ...services.context import Context
from ...services.pipeline.stages.dispatch import Dispatch
from ...services.telemetry import metrics
from ...storage.db.wakeups import listening
from ..celery import TaskQueue

_TICK_SECONDS = 1.0


def run(context: Context) -> None:
    if metrics.is_recording():
        from ..overview import keep_gauges_current  # late, as it brings the Kafka client

        threading.Thread(target=keep_gauges_current, args=[context], name="gauges", daemon=True).start()
    tasks = TaskQueue(context.settings)
    threading.Thread(target=_keep_up, args=[context], name="upkeep", daemon=True).start()
    context.retry(partial(_until_a_server_fails, context, Dispatch(context.database, context.settings), tasks))


def _keep_up(context: Context) -> None:
    from ...services.privacy.upkeep import (
        keep_up,  # late, so that dispatching need not wait for the libraries of the analysis
    )

    keep_up(context)


def _until_a_server_fails(context: Context, dispatch: Dispatch, tasks: TaskQueue) -> None:
    settings = context.settings
    # After an outage every lease looks expired: living workers get the time to renew theirs.
    reclaim_from = time.monotonic() + settings.lease_seconds / 2
    next_tick, queue_has_room = 0.0, False
    with listening(context.database, "inbox") as wait:
        while not context.stopping.is_set():
            metrics.beat()
            leases: list[int] = []
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + _TICK_SECONDS
                if time.monotonic() >= reclaim_from:
                    dispatch.reclaim()
                queue_length = tasks.queue_length()
                queue_has_room = queue_length < settings.max_batches_in_flight
                if queue_length < settings.max_offered_batches:  # else the tasks are still there, and no worker is
                    leases += dispatch.overdue()
            if queue_has_room:
                leases += dispatch.offer()
            for lease_id in leases:
                tasks.send(lease_id)
            wait(max(0.0, next_tick - time.monotonic()))
