"""`ticketseg dead-letters`: what could not be read or segmented."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....schemas.errors import SettingError
from ....services.settings import Settings, load_settings
from ..options import DatabaseFlag, FormatFlag
from ..output import complain, counted, for_people, printable, write_json_lines

if TYPE_CHECKING:
    from ....storage.db.database import Database

app = typer.Typer(help="List, show, replay or drop what could not be read or segmented.")

Ids = Annotated[list[str] | None, typer.Argument(metavar="ID...", help="As `dead-letters list` shows them.")]
All = Annotated[bool, typer.Option("--all", help="Every dead letter.")]
_Letters = Sequence[Mapping[Any, Any]]


@app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    if context.invoked_subcommand is None:
        list_letters(db, output)
    elif db or output:
        raise SettingError(f"give --db and --format after `{context.invoked_subcommand}`")


@app.command("list")
def list_letters(db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """List the dead letters, oldest first."""
    with _chosen(db, None, every=True) as (_, _, letters):
        if not for_people(output):
            write_json_lines(map(_public, letters))
        elif not letters:
            complain("there are no dead letters")
        else:
            for one in letters:
                print(printable(f"{one['id']}  {one['created_at']:%Y-%m-%d %H:%M}  {one['position']}: {one['reason']}"))


@app.command()
def show(ids: Ids = None, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Show all that is known of dead letters. They hold no ticket text."""
    with _chosen(db, ids, every=False) as (_, _, letters):
        if not for_people(output):
            write_json_lines(map(_public, letters))
            return
        from ..display import console, show_facts

        for letter in letters:
            show_facts((name, str(value)) for name, value in _public(letter).items() if value is not None)
            console.print()


@app.command()
def replay(ids: Ids = None, every: All = False, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Try again: queue a part for the model, or read an event from Kafka with the present settings."""
    from ....services.telemetry.log import configure_logging
    from ....workers import replaying

    configure_logging("error", "replay")
    failed = False
    with _chosen(db, ids, every=every) as (database, settings, letters):
        for result in replaying.replay(database, settings, letters):
            failed |= result.outcome == "failed"
            if for_people(output):
                print(printable(f"{result.id}  {result.outcome}{f': {result.reason}' if result.reason else ''}"))
            else:
                write_json_lines([result._asdict()])
    raise typer.Exit(1 if failed else 0)


@app.command()
def drop(ids: Ids = None, every: All = False, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """Forget dead letters. A part keeps its text, and has no spans until it is edited."""
    from ....storage.queues import dead_letters

    with _chosen(db, ids, every=every) as (database, _, letters), database.write() as tx:
        dead_letters.drop(tx, [letter["id"] for letter in letters])
    if for_people(output):
        print(f"Dropped {counted(len(letters), 'dead letter')}.")
    else:
        write_json_lines([{"dropped": len(letters)}])


def _public(letter: Mapping[Any, Any]) -> dict[str, Any]:
    return {name: value for name, value in letter.items() if name != "part_ref"}


@contextmanager
def _chosen(db: str | None, ids: list[str] | None, *, every: bool) -> "Generator[tuple[Database, Settings, _Letters]]":
    from ....services.connection import open_database
    from ....storage.db import schema
    from ....storage.queues import dead_letters

    if bool(ids) == every:
        raise SettingError("give the ids of dead letters or, to replay or drop them all, --all")
    settings = load_settings({"database_url": db})
    with open_database(settings) as database:
        schema.check(database)
        with database.read() as tx:
            letters = dead_letters.find(tx, ids or None)
        if unknown := sorted(set(ids or ()) - {letter["id"] for letter in letters}):
            raise SettingError(f"there is no dead letter {', '.join(unknown)}")
        yield database, settings, letters
