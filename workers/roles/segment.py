"""The role `segment`: a Celery worker. This process stays small; its child, `segment_child`, holds the model."""

import os
import signal
from tempfile import NamedTemporaryFile

from ...model.catalog import describe
from ...services.context import Context
from ...services.pipeline.stages import Entry
from ...services.telemetry.log import log
from .. import celery

CANNOT_START = signal.SIGUSR2
"""From the child. Celery would replace it for ever, but a model that does not load stops the worker."""
STACK_FILE_VARIABLE = "_TICKETSEG_STACK_FILE"
"""Names the file where a child that hangs or crashes leaves its stack, for the next one to log."""
DEVICE_STATE_VARIABLE = "_TICKETSEG_DEVICE_STATE"
"""Names the file where a child says whether the model has worked for it, for the next one to know."""


def run(context: Context, _entry: Entry) -> None:
    describe(context.settings.model)
    context.retry(celery.TaskQueue(context.settings).queue_length)
    context.database.engine.dispose()  # the child has connections of its own
    signal.signal(CANNOT_START, lambda _number, _frame: os._exit(2))
    with (
        NamedTemporaryFile(prefix="ticketseg-stack-") as stack_file,
        NamedTemporaryFile(prefix="ticketseg-") as device_state,
    ):
        os.environ[DEVICE_STATE_VARIABLE] = device_state.name
        os.environ[STACK_FILE_VARIABLE] = stack_file.name
        if not context.stopping.is_set():
            log.info("taking batches", queue=context.settings.celery_queue)
            celery.serve(context, f"{__name__}_child")
