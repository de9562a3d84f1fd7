"""`ticketseg corrections`: what analysts corrected, as training data."""

from ....services.settings import load_settings
from ..options import DatabaseFlag
from ..output import write_json_lines


def corrections(db: DatabaseFlag = None) -> None:
    """Export the spans that analysts corrected, as JSON Lines for `ticketseg train`."""
    from ....services.connection import open_database
    from ....storage.db import schema
    from ....storage.tickets.corrections import examples

    with open_database(load_settings({"database_url": db})) as database:
        schema.check(database)
        with database.read() as tx:
            write_json_lines(examples(tx))
