"""`ticketseg train`: the product's tagger, or a system of one of the papers."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ....research.papers.recipes import AnswerRecipe, CharacterRecipe, find_recipe
from ....schemas.errors import SettingError
from ....services.settings import load_settings
from ....services.telemetry.log import configure_logging
from ....services.training.jobs import DEFAULT_EPOCHS, Job, Reporter, train_from_files
from ..options import LABELLED_HELP, DatabaseFlag, DeviceFlag, FormatFlag, with_read_flags
from ..output import complain, for_people, progress, report_refusal, write_json_lines

_PAPERS = "The papers' systems"


@with_read_flags
def train(
    read: dict[str, Any],
    out: Annotated[Path, typer.Option("--out", "--output", "-o", metavar="DIR", help="The folder for the new model.")],
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]", help=LABELLED_HELP)] = None,
    from_markup: Annotated[
        bool, typer.Option("--from-markup", help="The files are tickets without labels: learn from their marked code.")
    ] = False,
    from_corrections: Annotated[
        bool,
        typer.Option(
            "--from-corrections",
            help="Read no files: fine-tune the configured model on the stored corrections, and compare old with new.",
        ),
    ] = False,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|DIR|none",
            help="The model to start from.",
            show_default="open, or the configured model with --from-corrections",
        ),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Passes over the tickets.", show_default=str(DEFAULT_EPOCHS))
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The same seed and tickets give the same model.")] = 0,
    device: DeviceFlag = None,
    db: DatabaseFlag = None,
    output: FormatFlag = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train that system, such as cdme or srn-small.", rich_help_panel=_PAPERS),
    ] = None,
    corpus: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Tickets without labels, to pretrain on. Repeatable.", rich_help_panel=_PAPERS
        ),
    ] = None,
    cache: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps the stages that recipes share.", rich_help_panel=_PAPERS)
    ] = Path(".cache/ticketseg"),
) -> None:
    """Train a model on labelled tickets, on marked-up ones, or on analysts' corrections.

    The model in use stays as it is. After an interruption, the same command goes on from there.
    """
    settings = load_settings({"database_url": db, "device": device, "read": read})
    configure_logging("error", "train")
    if from_corrections and (files or from_markup or recipe):
        raise SettingError("--from-corrections reads the database, and takes no FILE, --from-markup or --recipe")
    if not (files or from_corrections):
        raise SettingError("give a FILE of labelled tickets, or --from-corrections")
    system = None if recipe is None else find_recipe(recipe)
    if corpus and isinstance(system, AnswerRecipe | None):
        raise SettingError("--corpus needs the --recipe of a tagger")
    reads_tickets = from_markup or corpus or isinstance(system, CharacterRecipe)
    if any(value is not None for value in read.values()) and not reads_tickets:
        raise SettingError("the reading flags need --from-markup: labelled files are read as they are")
    reporter = Reporter(complain, report_refusal)
    job = Job(settings, reporter, files or (), from_markup, out, base, epochs, seed)
    if from_corrections:
        from ....services.training.corrections import train_from_corrections
        from .comparison import show_comparison

        with progress(lambda: reporter.status):
            outcome = train_from_corrections(job)
        show_comparison(outcome, out, as_text=for_people(output))
        return
    figures = None
    with progress(lambda: reporter.status):
        if recipe is None:
            train_from_files(job)
        else:
            from ....research.papers.training import run_recipe

            figures = run_recipe(recipe, job, corpus or (), cache)
    if figures:
        write_json_lines([figures])
    else:
        complain(f"wrote the model; use it with --model {out}")
