"""`ticketseg similar`: earlier tickets and articles that are like a text, or like stored tickets."""

import io
import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ....schemas.errors import BadInputError, SettingError
from ....schemas.events import TicketEvent
from ....schemas.routed import ticket_name
from ....schemas.suggestions import Result
from ....services.settings import Settings, load_settings
from ..options import DatabaseFlag, DeviceFlag, FormatFlag, ModelFlag
from ..output import complain, for_people
from ..similar_display import label, show_results, write_results

if TYPE_CHECKING:
    from ....services.queries.searching import Scope, Searcher
    from ....storage.db.database import Database
    from ....storage.tickets.names import Named

_TICKETS_AT_ONCE = 50


class Kind(StrEnum):
    TICKET = "ticket"
    ARTICLE = "article"


def similar(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="The problem, or - for standard input. After --ticket, further ids."),
    ] = None,
    ticket: Annotated[
        list[str] | None,
        typer.Option(metavar="ID...", help="Ids, keys or SOURCE:IDs. Only what was created before each is found."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Results for each query.")] = 10,
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this source. Can be repeated.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only tickets, or only articles.")] = None,
    resolved: Annotated[bool, typer.Option("--resolved", help="Leave out open tickets.")] = False,
    internal: Annotated[bool, typer.Option("--internal", help="Search internal notes and articles too.")] = False,
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
) -> None:
    """Find earlier tickets and articles that are like a text, or like stored tickets."""
    from ....services.connection import open_database
    from ....services.queries.searching import Scope, Searcher
    from ....storage.db import schema

    if not words and not ticket:
        raise SettingError("give a text, - to read one from standard input, or --ticket ID")
    settings = load_settings({"database_url": db, "model": model, "device": device})
    scope = Scope(
        sources=source or (), kind=None if kind is None else kind.value, resolved_only=resolved, notes=internal
    )
    with open_database(settings) as database:
        schema.check(database)
        with Searcher(database, settings) as searcher:
            if ticket:
                given = [*ticket, *(words or ())]
                tickets = _stored(database, given, scope.sources)
                _answer_tickets(searcher, tickets, scope, limit, for_people(output))
                raise typer.Exit(1 if len(tickets) < len(given) else 0)
            results = _like_text(searcher, _read(words or (), settings), settings, scope, limit)
    if for_people(output):
        show_results("Like this text", results)
    else:
        write_results(None, None, results)


def _read(words: Sequence[str], settings: Settings) -> str:
    longest = settings.read.max_body_chars
    if list(words) == ["-"]:
        try:
            text = io.TextIOWrapper(sys.stdin.buffer, settings.read.encoding).read(longest + 2).removeprefix("\ufeff")
        except UnicodeError:
            raise BadInputError(
                f"standard input is not {settings.read.encoding}: set TICKETSEG_READ__ENCODING"
            ) from None
    else:
        text = " ".join(words)
        if os.path.isfile(text):  # noqa: PTH113 - `Path` raises for a text that is too long to be a name
            complain(f"searching for this name: for the file's text, use `ticketseg similar - < {text}`")
    if len(text) > longest:
        raise BadInputError(f"the text is longer than {longest:,} characters")
    if not text.strip():
        raise BadInputError("the text is empty")
    return text


def _like_text(searcher: "Searcher", text: str, settings: Settings, scope: "Scope", limit: int) -> list[Result]:
    from ....intake.prepare import prepare
    from ....intake.values.characters import storable
    from ....services.pipeline.stages.segment import load_model

    body = prepare(TicketEvent(ticket_id="query", body=storable(text), body_format="text"), settings.read).body
    masked = body.text if body else ""
    return searcher.similar_to_text(masked, load_model(settings).segment([masked])[0], scope=scope, limit=limit)


def _stored(database: "Database", given: Sequence[str], sources: Sequence[str]) -> "list[Named]":
    """Complains of each word that does not name exactly one ticket."""
    from ....storage.tickets import names

    with database.read() as tx:
        meanings = names.look_up(tx, given, sources)
    tickets: list[Named] = []
    for word in given:
        living = [one for one in meanings[word] if not one.deleted]
        if len(living) == 1:
            tickets += living
        elif living:
            complain(f"{word} can mean {' or '.join(ticket_name(*one.name) for one in living)}: give one of these")
        else:
            complain(f"the ticket {word} is deleted" if meanings[word] else f"there is no ticket {word}")
    return tickets


def _answer_tickets(
    searcher: "Searcher", tickets: "Sequence[Named]", scope: "Scope", limit: int, as_text: bool
) -> None:
    for first in range(0, len(tickets), _TICKETS_AT_ONCE):
        some = tickets[first : first + _TICKETS_AT_ONCE]
        answers = searcher.similar_to_tickets([one.name for one in some], scope=scope, limit=limit)
        for one, results in zip(some, answers, strict=True):
            if as_text:
                show_results(f"Before {label(*one.name, one.ticket_key)} {one.subject or ''}", results)
            else:
                write_results(*one.name, results)
