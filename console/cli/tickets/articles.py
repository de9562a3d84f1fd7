"""`ticketseg articles`: the knowledge base that is searched beside earlier tickets."""

from dataclasses import asdict
from itertools import chain, islice
from typing import Annotated, Any

import typer

from ....model.catalog import describe
from ....schemas.errors import SettingError
from ....schemas.routed import ticket_name
from ....services.context import Context
from ....services.queries import names, tickets
from ....services.queries.access import operator_access
from ....services.settings import load_settings
from ....services.telemetry.log import configure_logging
from ..database import opened
from ..options import DatabaseFlag, DeviceFlag, Files, FormatFlag, ModelFlag, with_read_flags
from ..output import complain, counted, for_people, progress, report, report_refusal

app = typer.Typer(
    help="Import, list or remove knowledge-base articles. They are suggested beside earlier tickets.",
    no_args_is_help=True,
)

_Source = Annotated[str | None, typer.Option(metavar="NAME", help="Only the articles of this source.")]


@app.command("import")
@with_read_flags
def import_articles(
    read: dict[str, Any],
    files: Files,
    db: DatabaseFlag = None,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: FormatFlag = None,
) -> None:
    """Store and index the articles in files.

    It reads every kind of file that `run` does. An article with a known id is replaced, so it is safe to repeat.
    """
    # Late, so that `articles list` need not wait for the pipeline.
    from ....services.articles import ArticleImport
    from ....services.inputs.reading import read_files

    settings = load_settings({"database_url": db, "model": model, "device": device, "read": read})
    configure_logging("error", "articles")
    describe(settings.model)
    items = read_files(files, settings)
    first = list(islice(items, 1))  # a wrong file name must not leave a new database behind
    with operator_access(settings, create=True) as access:
        importing = ArticleImport(Context(settings, access.database))
        done = importing.done
        with progress(lambda: f"{counted(done.stored + done.unchanged, 'article')} read"):
            importing.run(chain(first, items), report_refusal)
    others = "".join(f", {number:,} {what}" for what, number in asdict(done).items() if number and what != "stored")
    report(output, f"Stored {counted(done.stored, 'article')}{others}.", asdict(done))
    raise typer.Exit(1 if done.refused else 0)


@app.command("list")
def list_articles(source: _Source = None, db: DatabaseFlag = None, output: FormatFlag = None) -> None:
    """List the stored articles."""
    with opened(db) as access:
        stored = tickets.list_articles(access, source)
    for one in stored:
        line = f"{ticket_name(one['source'], one['article_id'])}  {' '.join(one['title'].split())}"
        report(output, line + ("  (internal)" if one["internal"] else ""), one)
    if not stored and for_people(output):
        complain("there are no articles: `ticketseg articles import FILE` adds some")


@app.command()
def remove(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="The articles, each by its id or SOURCE:ID.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every article, or every one of --source.")] = False,
    source: _Source = None,
    db: DatabaseFlag = None,
    output: FormatFlag = None,
) -> None:
    """Remove articles from the database, the search index and the suggestions that cite them."""
    # Late, so that `articles list` need not wait for the pipeline.
    from ....services.articles import remove_articles
    from ..privacy.erase import purge_files

    if bool(ids) == every:
        raise SettingError("give the ids of articles, or --all")
    configure_logging("error", "articles")
    with opened(db) as access:
        removed = remove_articles(access.database, names.articles(access, ids, source))
        purge_files(access)
    report(output, f"Removed {counted(removed, 'article')}.", {"removed": removed})
