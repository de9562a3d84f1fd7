"""`ticketseg reindex`: the search index, error groups and templates afresh from the database."""

from ....services.settings import load_settings
from ..options import DatabaseFlag, FormatFlag
from ..output import counted, for_people, progress, write_json_lines


def reindex(db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Rebuild the search index, error groups and templates from the database. Workers may keep running."""
    from ....services.connection import open_database
    from ....services.pipeline.stages.log_analysis import LogAnalysis
    from ....services.pipeline.stages.retrieval import Retrieval
    from ....services.privacy import erasure
    from ....services.telemetry.log import configure_logging
    from ....storage.db import schema
    from ....storage.search import suggestions

    settings = load_settings({"database_url": db})
    configure_logging("error", "reindex")
    indexed: list[int] = []
    analysed = [0]
    with open_database(settings) as database:
        schema.check(database)
        with database.write() as tx:
            suggestions.confine(tx, settings.audiences)
        with (
            progress(lambda: f"{counted(sum(indexed), 'ticket')} indexed, {counted(analysed[-1], 'part')} analysed"),
            Retrieval.open(database, settings, rebuild=True, on_tickets=indexed.append) as retrieval,
        ):
            parts = LogAnalysis(database).rebuild(analysed.append)
            erasure.purge(database, retrieval)
            documents = retrieval.index.count()
    if for_people(output):
        print(
            f"Indexed {documents:,} tickets and articles, and analysed the errors and logs of {counted(parts, 'part')}."
        )
    else:
        write_json_lines([{"documents": documents, "analysed_parts": parts}])
