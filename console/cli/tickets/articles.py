"""`ticketseg articles`: the knowledge base that is searched beside earlier tickets."""

from dataclasses import asdict
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....schemas.errors import SettingError
from ....schemas.routed import ticket_name
from ....services.settings import Settings, load_settings
from ....services.tickets import retracting
from ..options import DatabaseFlag, DeviceFlag, FormatFlag, ModelFlag, with_read_flags
from ..output import complain, counted, for_people, printable, progress, report_refusal, write_json_lines
from ..privacy.erase import purge_files

if TYPE_CHECKING:
    from ....storage.db.database import Database

app = typer.Typer(help="Import, list or remove knowledge-base articles.", no_args_is_help=True)

_Source = Annotated[str | None, typer.Option(metavar="NAME", help="Only the articles of this source.")]


@app.command("import")
@with_read_flags
def import_articles(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files or folders; - is standard input.")],
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
    *,
    read: dict[str, Any],
) -> None:
    """Store articles from any file that `run` reads. One with a known id is replaced. Safe to repeat."""
    from ....model.catalog import describe
    from ....services.articles import ArticleImport
    from ....services.connection import open_database
    from ....services.inputs.reading import read_files
    from ....services.pipeline.stages.segment import load_model
    from ....services.telemetry.log import configure_logging
    from ....services.upgrading import upgrade

    settings = load_settings({"database_url": db, "model": model, "device": device, "read": read})
    configure_logging("error", "articles")
    describe(settings.model)
    items = read_files(files, settings)
    first = list(islice(items, 1))  # a wrong file name must not leave a new database behind
    with open_database(settings) as database:
        upgrade(database, settings)
        importing = ArticleImport(database, partial(load_model, settings))
        done = importing.done
        with progress(lambda: f"{counted(done.stored + done.unchanged, 'article')} read"):
            importing.run(chain(first, items), report_refusal)
            _index(database, settings, importing.article_ids)
    if for_people(output):
        others = "".join(f", {number:,} {what}" for what, number in asdict(done).items() if number and what != "stored")
        print(f"Stored {counted(done.stored, 'article')}{others}.")
    else:
        write_json_lines([asdict(done)])
    raise typer.Exit(1 if done.refused else 0)


def _index(database: "Database", settings: Settings, article_ids: set[int]) -> None:
    from ....services.context import Context
    from ....services.pipeline.stages.retrieval import Retrieval
    from ....services.privacy import erasure
    from ....storage.queues import heartbeats

    with database.read() as tx:
        if any(worker.role == "retrieval" for worker in heartbeats.living(tx)):
            return  # it takes them up within seconds, and its index may be on another host
    context = Context(settings, database)
    with Retrieval(context) as retrieval:
        retrieval.follow_articles(article_ids)
        erasure.purge(context, retrieval)


@app.command("list")
def list_articles(source: _Source = None, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """List the stored articles."""
    from ....services.connection import open_database
    from ....storage.db import schema
    from ....storage.search import articles

    with open_database(load_settings({"database_url": db})) as database:
        schema.check(database)
        with database.read() as tx:
            stored = articles.listed(tx, source)
    if not for_people(output):
        write_json_lines(stored)
    elif not stored:
        complain("there are no articles: `ticketseg articles import FILE` adds some")
    else:
        for one in stored:
            line = f"{ticket_name(one['source'], one['article_id'])}  {' '.join(one['title'].split())}"
            print(printable(line + ("  (internal)" if one["internal"] else "")))


@app.command()
def remove(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids or SOURCE:IDs.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every article, or every one of --source.")] = False,
    source: _Source = None,
    db: DatabaseFlag = None,
    output: FormatFlag = None,
) -> None:
    """Remove articles from the database, the index and the suggestions that cite them."""
    from ....services.connection import open_database
    from ....services.telemetry.log import configure_logging
    from ....storage.db import schema
    from ....storage.search import articles

    if bool(ids) == every:
        raise SettingError("give the ids of articles, or --all")
    settings = load_settings({"database_url": db})
    configure_logging("error", "articles")
    with open_database(settings) as database:
        schema.check(database)
        with database.write() as tx:
            stored = [(one["source"], one["article_id"]) for one in articles.listed(tx, source)]
            removed = retracting.remove_articles(tx, stored if every else [_meant(word, stored) for word in ids or ()])
        purge_files(database, settings)
    if for_people(output):
        print(f"Removed {counted(removed, 'article')}.")
    else:
        write_json_lines([{"removed": removed}])


def _meant(word: str, stored: list[tuple[str, str]]) -> tuple[str, str]:
    meant = [name for name in stored if word in {name[1], ticket_name(*name)}]
    if not meant:
        raise SettingError(f"there is no article {word}")
    if len(meant) > 1:
        raise SettingError(f"{word} can mean {' or '.join(ticket_name(*name) for name in meant)}: give one of these")
    return meant[0]
