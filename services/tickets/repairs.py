"""What a database of format 0005 or earlier may hold in the open, and should not.

It runs in the upgrade's transaction, after the migrations, as consumers have to hear of each change.
"""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from ...schemas.audiences import Audiences
from ...storage.errors import choices
from ...storage.search import suggestions
from ...storage.tickets import names, threads
from ...storage.tickets.records import UNKNOWN_RESTORE, Ticket
from ...storage.tickets.tables import part_state, ticket_state
from . import changes

_EXPORTED = "exported-"  # the comments of a Jira export
_TICKETS_AT_ONCE = 200


def repair_0005(tx: Connection, audiences: Audiences, *, hide_exported_comments: bool) -> None:
    for table in (ticket_state, part_state):
        was_restored = table.c.field_times["deleted"].as_string().is_not(None) & ~table.c.deleted
        tx.execute(table.update().where(was_restored).values(restored_by=UNKNOWN_RESTORE))
    for batch in _tickets_concerned(tx):
        for ticket in batch:
            with ticket.revising(ticket.parts):
                _repair(ticket, hide_exported_comments)
        changes.save(tx, batch)
    suggestions.confine(tx, audiences)
    choices.drop_copied_names(tx)


def _tickets_concerned(tx: Connection) -> Iterator[list[Ticket]]:
    concerned = threads.IS_ATTACHMENT | part_state.c.part_id.startswith(_EXPORTED)
    having = select(part_state.c.ticket_ref).where(concerned, part_state.c.text_digest.is_not(None))
    found = [
        (row.source, row.ticket_id)
        for row in tx.execute(select(*names.TICKET_NAME).where(ticket_state.c.id.in_(having)))
    ]
    for first in range(0, len(found), _TICKETS_AT_ONCE):
        yield list(changes.load(tx, found[first : first + _TICKETS_AT_ONCE]).values())


def _repair(ticket: Ticket, hide_exported_comments: bool) -> None:
    for name, part in ticket.parts.items():
        if hide_exported_comments and name.startswith(_EXPORTED) and "internal" not in part.field_times:
            part.internal = True
        for owner in ticket.owners(name):
            if owner.deleted:
                part.purge()
            elif owner.internal:
                part.hide_like(owner)
