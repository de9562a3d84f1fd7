"""The `ticketseg` command. Its modules import what is heavy inside their functions, so that it starts quickly."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from ...schemas.errors import BadInputError, TicketsegError
from ...services.settings import CONFIG_VARIABLE
from .commands import (
    articles,
    corrections,
    dead_letters,
    erase,
    errors,
    evaluate,
    init,
    mask,
    publish,
    reindex,
    resegment,
    run,
    segment,
    segments,
    serve,
    similar,
    status,
    templates,
    train,
    worker,
)
from .output import complain

app = typer.Typer(
    help="Cuts support tickets into typed spans: code, output, errors, file contents, paths and key-value lists.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Tickets": [segment.segment, run.run, publish.publish],
    "Results": [segments.segments, similar.similar, templates.templates, serve.serve],
    "Operation": [init.init, worker.worker, status.status, resegment.resegment, reindex.reindex],
    "Privacy": [erase.erase, mask.mask],
    "Models": [train.train, evaluate.evaluate, corrections.corrections],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(errors.app, name="errors", rich_help_panel="Results")
app.add_typer(articles.app, name="articles", rich_help_panel="Tickets")
app.add_typer(dead_letters.app, name="dead-letters", rich_help_panel="Operation")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ticketseg {version('ticketseg')}")
        raise typer.Exit


@app.callback()
def common_options(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.", show_default="./ticketseg.toml")
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    if config:
        os.environ[CONFIG_VARIABLE] = str(config)  # where child processes find it too


def main() -> None:
    try:
        app(prog_name="ticketseg")
    except TicketsegError as error:
        complain(str(error))
        sys.exit(1 if isinstance(error, BadInputError) else 2)
