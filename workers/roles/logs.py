"""The role `logs`: routed errors and logs become error groups, log templates and alerts."""

from ..consuming import consume
from ..lifetime import Context
from ..stages.logs import LogAnalysis


def run(context: Context) -> None:
    analysis = LogAnalysis(context.database)
    consume(
        context,
        "logs",
        [context.settings.logs_topic],
        lambda records: analysis.handle(record.value or b"" for record in records),
    )
