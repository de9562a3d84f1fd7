"""The role of a consumer stage, such as `logs`: its stream's topic, under a consumer group of its own."""

from collections.abc import Callable, Sequence

from ...services.context import Context
from ...services.pipeline.batch_limits import BatchLimit
from ...services.pipeline.contract import ConsumerStage
from ...services.pipeline.stages import Entry, create_consumer
from ..consuming import BATCH_RECORDS, consume
from ..kafka import Record


def run(context: Context, entry: Entry) -> None:
    with create_consumer(entry, context) as stage:
        context.retry(stage.open)
        feed(context, entry, stage)


def feed(context: Context, entry: Entry, stage: ConsumerStage, after_batch: Callable[[int], object] = int) -> None:
    """Until the role is stopped. `after_batch` is told each batch's size."""
    assert entry.stream
    limit = BatchLimit(context.database, entry.name, BATCH_RECORDS)

    def submit(records: Sequence[Record]) -> None:
        stage.submit([record.value or b"" for record in records])
        after_batch(len(records))

    def handle(records: Sequence[Record]) -> None:
        limit.each(records, submit, lambda record: record.key or record.position)

    consume(context, entry.name, [context.settings.topic(entry.stream)], handle, poll=stage.poll)
