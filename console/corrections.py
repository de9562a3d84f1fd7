"""`ticketseg corrections`: what analysts corrected, as training data."""

from ..workers.settings import load_settings
from .options import DatabaseFlag
from .output import write_json_lines


def corrections(db: DatabaseFlag = None) -> None:
    """Export the spans that analysts corrected, as JSON Lines for `ticketseg train`."""
    from ..storage import schema
    from ..storage.corrections import examples
    from ..workers.connection import open_database

    with open_database(load_settings({"database_url": db})) as database:
        schema.check(database)
        with database.read() as tx:
            write_json_lines(examples(tx))
