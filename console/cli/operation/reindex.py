"""`ticketseg reindex`: the search index, error groups and templates afresh from the database."""

from ....services.context import Context
from ....services.pipeline import reindexing
from ....services.telemetry.log import configure_logging
from ..database import opened
from ..options import DatabaseFlag, FormatFlag
from ..output import counted, progress, report


def reindex(db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Rebuild the search index, error groups and log templates from the stored tickets.

    Analysts' names, mutes and merges are kept, and workers may keep running.
    """
    configure_logging("error", "reindex")
    done = {"logs": 0, "retrieval": 0}
    with (
        opened(db) as access,
        progress(lambda: f"{counted(done['logs'], 'part')} analysed, {counted(done['retrieval'], 'ticket')} indexed"),
    ):
        reindexing.reindex(Context(access.settings, access.database), done)
    documents, parts = done["retrieval"], done["logs"]
    text = f"Indexed {documents:,} tickets and articles, and analysed the errors and logs of {counted(parts, 'part')}."
    report(output, text, {"documents": documents, "analysed_parts": parts})
