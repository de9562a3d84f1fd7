"""The role `dispatch`: the inbox to Celery. On threads of their own, also retention, purges and the gauges."""

import threading
from functools import partial

from ...services.context import Context
from ...services.pipeline.stages import Entry
from ...services.pipeline.stages.dispatch import Dispatch
from ...services.telemetry import metrics
from ...storage.db.wakeups import listening
from ..celery import TaskQueue


def run(context: Context, _entry: Entry) -> None:
    if metrics.is_recording():
        from ..overview import keep_gauges_current  # late, as it brings the Kafka client

        threading.Thread(target=keep_gauges_current, args=[context], name="gauges", daemon=True).start()
    dispatch = Dispatch(context, TaskQueue(context.settings))
    threading.Thread(target=_keep_up, args=[context], name="upkeep", daemon=True).start()
    context.retry(partial(_until_a_server_fails, context, dispatch))


def _keep_up(context: Context) -> None:
    from ...services.privacy.upkeep import keep_up  # late, as it brings the libraries of the analysis

    keep_up(context)


def _until_a_server_fails(context: Context, dispatch: Dispatch) -> None:
    dispatch.defer_reclaiming()
    with listening(context.database, "inbox") as wait:
        while not context.stopping.is_set():
            metrics.beat()
            dispatch.poll()
            wait(dispatch.seconds_to_next_tick)
