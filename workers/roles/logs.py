"""The role `logs`: routed errors and logs become error groups, log templates and alerts."""

from collections.abc import Sequence

from ...services.context import Context
from ...services.pipeline.stages.log_analysis import LogAnalysis
from ..consuming import consume, in_limited_batches
from ..kafka import Record


def run(context: Context) -> None:
    analysis = LogAnalysis(context.database)

    def handle(records: Sequence[Record]) -> None:
        analysis.handle(record.value or b"" for record in records)

    consume(context, "logs", [context.settings.logs_topic], in_limited_batches(context, "logs", handle))
