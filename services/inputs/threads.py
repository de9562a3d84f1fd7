"""Messages that bring a long thread along: its runs are read only if their ticket does not know them yet.

A ticket knows a run once none of its events could change anything any more. Like the digests of the events themselves,
that is forgotten at a restore. So leaving out a known run has the same result as applying it.
"""

from collections.abc import Collection, Sequence
from itertools import chain

from ...intake.runs import Run
from ...schemas.updates import Skip, Update
from ...storage.db.database import Database
from ..tickets import changes
from .reading import Read


def without_known_runs(database: Database, *messages: Sequence[Read | Run]) -> list[list[Read | Run]]:
    """Of messages that will be stored in this order. Each known run becomes a skip."""
    items = list(chain.from_iterable(messages))
    restored = {(one.source, one.ticket_id) for one in items if isinstance(one, Update) and one.restored}
    asked = {(one.ticket, one.digest) for one in items if isinstance(one, Run) and one.ticket not in restored}
    known: Collection[object] = database.query(changes.known_runs, asked) if asked else ()

    def left(run: Run) -> Skip | Run:
        return Skip("", "nothing new", repeats=len(run.changes)) if (run.ticket, run.digest) in known else run

    return [[left(one) if isinstance(one, Run) else one for one in message] for message in messages]
