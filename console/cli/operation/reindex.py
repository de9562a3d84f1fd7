"""`ticketseg reindex`: the search index, error groups and templates afresh from the database."""

from ....services.settings import load_settings
from ..options import DatabaseFlag, FormatFlag
from ..output import counted, for_people, progress, write_json_lines


def reindex(db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Rebuild the search index, error groups and templates from the database. Workers may keep running."""
    from ....services.connection import open_database
    from ....services.context import Context
    from ....services.pipeline import reindexing
    from ....services.telemetry.log import configure_logging
    from ....storage.db import schema

    settings = load_settings({"database_url": db})
    configure_logging("error", "reindex")
    done = {"logs": 0, "retrieval": 0}
    with open_database(settings) as database:
        schema.check(database)
        with progress(
            lambda: f"{counted(done['logs'], 'part')} analysed, {counted(done['retrieval'], 'ticket')} indexed"
        ):
            reindexing.reindex(Context(settings, database), done)
    documents, parts = done["retrieval"], done["logs"]
    if for_people(output):
        print(
            f"Indexed {documents:,} tickets and articles, and analysed the errors and logs of {counted(parts, 'part')}."
        )
    else:
        write_json_lines([{"documents": documents, "analysed_parts": parts}])
