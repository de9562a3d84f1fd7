"""`ticketseg corrections`: what analysts corrected, as training data."""

from ....services.queries.tickets import stream_corrections
from ..database import opened
from ..options import DatabaseFlag
from ..output import write_json_lines


def corrections(db: DatabaseFlag = None) -> None:
    """Print the parts whose spans analysts corrected on the web page, as JSON Lines for `ticketseg train`."""
    with opened(db) as access:
        write_json_lines(stream_corrections(access))
