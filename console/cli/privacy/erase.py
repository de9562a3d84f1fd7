"""`ticketseg erase`: tickets' text out of everything, for good."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from ....schemas.errors import SettingError, UnavailableError
from ....schemas.routed import ticket_name
from ....services.settings import Settings, load_settings
from ..options import DatabaseFlag, FormatFlag
from ..output import complain, counted, for_people, printable, progress, write_json_lines
from ..results.segments import parse_time

if TYPE_CHECKING:
    from ....storage.db.database import Database
    from ....storage.tickets.names import Name

_NAMED_TICKETS = 10


def erase(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, keys or SOURCE:IDs.")] = None,
    ticket: Annotated[list[str] | None, typer.Option(metavar="ID", help="The same as an ID. Can be repeated.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="The helpdesk that the IDs belong to.")] = None,
    older_than: Annotated[
        datetime | None,
        typer.Option(
            parser=parse_time, metavar="T", help="Every ticket without activity since this age (365d) or date."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the tickets, and erase nothing.")] = False,
    db: DatabaseFlag = None,
    output: FormatFlag = None,
) -> None:
    """Remove tickets' text from the database, the index and their files, and retract it downstream.

    It cannot be undone: no later event, replay or restore brings the text back. A ticket that is erased by its age
    still takes new text.
    """
    from ....services.connection import open_database
    from ....services.privacy import erasure
    from ....services.telemetry.log import configure_logging
    from ....storage.db import schema
    from ....storage.tickets import state

    given = [*(ticket or ()), *(ids or ())]
    if bool(given) == bool(older_than) or (source and older_than):
        raise SettingError("give either the ids of tickets, with any --source, or --older-than")
    settings = load_settings({"database_url": db})
    configure_logging("error", "erase")
    with open_database(settings) as database:
        schema.check(database)
        named, unknown = _look_up(database, given, source)
        count = len(named)
        with progress(lambda: "erasing"):
            if older_than and dry_run:
                with database.read() as tx:
                    count = state.count_inactive(tx, older_than)
            elif older_than:
                count = erasure.expire(database, older_than)
            elif not dry_run:
                erasure.erase(database, named)
            purged = not dry_run and purge_files(database, settings)
    for word in unknown:
        complain(f"there is no ticket {word}")
    if for_people(output):
        listed = ": " + ", ".join(ticket_name(*name) for name in named) if 0 < len(named) <= _NAMED_TICKETS else ""
        print(printable(f"{'Would erase' if dry_run else 'Erased'} {counted(count, 'ticket')}{listed}."))
    else:
        listing = {"tickets": [{"source": name[0], "ticket_id": name[1]} for name in named]} if given else {}
        write_json_lines(
            [{"would_erase": count} | listing if dry_run else {"erased": count, "purged": purged} | listing]
        )
    raise typer.Exit(1 if unknown else 0)


def purge_files(database: "Database", settings: Settings) -> bool:
    """Returns whether that is complete, and says what is left if it is not."""
    from ....services.context import Context
    from ....services.privacy import erasure

    try:
        if purged := erasure.purge_from_here(Context(settings, database)):
            return purged
    except UnavailableError as outage:
        raise UnavailableError(
            f"the text is removed, but its files are not purged yet: {str(outage).rstrip('.')}. "
            "Repeat this command, or leave it to the next `run` or the retrieval role."
        ) from None
    complain("the search index in use is not here: the retrieval role, or the next `run`, purges it")
    return False


def _look_up(database: "Database", given: Sequence[str], source: str | None) -> "tuple[list[Name], list[str]]":
    """The tickets that the words name, and the words that name none. Nothing is erased if one is ambiguous."""
    from ....storage.tickets import names

    sources = [source] if source else []
    with database.read() as tx:
        stored, refused = names.look_up(tx, given, sources), names.only_refused(tx, given, sources)
    meanings = {word: [one.name for one in stored[word]] or refused[word] for word in given}
    for word, meant in meanings.items():
        if len(meant) > 1:
            raise SettingError(
                f"{word} can mean {' or '.join(ticket_name(*name) for name in meant)}: give one of these"
            )
    return list(dict.fromkeys(meant[0] for meant in meanings.values() if meant)), [w for w in given if not meanings[w]]
