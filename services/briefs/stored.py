"""The briefs of stored tickets, as they are now."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from ...analysis.briefs import Part, Ticket, briefs_of
from ...analysis.errors.codes import ErrorCodes
from ...schemas.briefs import DIGEST_CHARS, Brief
from ...storage.tickets import briefs, names, threads
from ...storage.tickets.briefs import Material
from ...storage.tickets.names import Name
from ..pipeline.batching import sliced
from ..queries.access import Access
from ..settings import Settings

_TICKETS_AT_ONCE = 50


def of_named(
    access: Access, tickets: Sequence[Name], max_chars: int = DIGEST_CHARS, *, internal: bool = False
) -> Iterator[Brief]:
    """With `internal` they also draw on those internal parts that the caller may see."""
    codes = access.settings.errors.compiled()
    for some in sliced(tickets, _TICKETS_AT_ONCE):
        with access.read() as tx:
            refs = names.refs(tx, some)
            loaded = briefs.load(tx, refs.values(), internal=internal)
        yield from made_of([loaded.get(refs.get(name, 0), Material(name[0], None)) for name in some], max_chars, codes)


def of_ref(tx: Connection, ticket_ref: int, settings: Settings, max_chars: int = DIGEST_CHARS) -> Brief:
    """Of the ticket's public parts, and of a very long thread only of its ends."""
    [thread] = threads.load(tx, [ticket_ref])
    return made_of([briefs.material_of(thread)], max_chars, settings.errors.compiled())[0]


def made_of(tickets: Sequence[Material], max_chars: int, codes: ErrorCodes) -> list[Brief]:
    return briefs_of([Ticket(_parts(one), one.source, one.attributes) for one in tickets], max_chars, codes)


def _parts(ticket: Material) -> list[Part]:
    return [
        Part(one.part_id, one.content.text, one.spans, one.content.quotes, one.author_role, one.internal, one.accepted)
        for one in ticket.parts
    ]
