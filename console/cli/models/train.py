"""`ticketseg train`: the product's tagger, or a system of one of the papers."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....schemas.errors import SettingError
from ....services.settings import Settings, load_settings
from ..options import DeviceFlag, LabelledFiles, with_read_flags
from ..output import complain, counted, progress, write_json_lines
from .training_data import all_or_nothing, label_by_markup, read_labelled, read_parts

if TYPE_CHECKING:
    from ....research.papers.recipes import AnswerRecipe
    from ....research.papers.runs import Run

_PAPERS = "The papers' systems"


class _Report:
    """Tells how far the training is: in `status` all the time, and on standard error at each tenth."""

    def __init__(self) -> None:
        self.status = "preparing"
        self._stage = ""
        self._has_stepped = False

    def stage(self, name: str) -> None:
        self.status, self._stage, self._has_stepped = name, f"{name}: ", False
        complain(name)

    def step(self, done: int, steps: int, loss: float) -> None:
        self.status = f"{self._stage}step {done:,} of {steps:,}, loss {loss:.2f}"
        if done > 1 and not self._has_stepped:
            complain(f"resumed after step {done - 1:,}")
        if done * 10 // steps > (done - 1) * 10 // steps:
            complain(self.status)
        self._has_stepped = True


@with_read_flags
def train(
    files: LabelledFiles,
    out: Annotated[Path, typer.Option("--out", "--output", "-o", metavar="DIR", help="The folder for the model.")],
    from_markup: Annotated[
        bool, typer.Option("--from-markup", help="The files are tickets without labels: learn from their marked code.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(metavar="NAME|DIR|none", help="The model to start from.", show_default="open")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the tickets.", show_default="10")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    device: DeviceFlag = None,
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
    *,
    read: dict[str, Any],
) -> None:
    """Train a model on labelled or marked-up tickets. After an interruption, the same command goes on from there."""
    from ....research.papers.recipes import AnswerRecipe, CharacterRecipe, find_recipe

    settings = load_settings({"device": device, "read": read})
    system = None if recipe is None else find_recipe(recipe)
    reads_tickets = from_markup or corpus or isinstance(system, CharacterRecipe)
    if not reads_tickets and any(value is not None for value in read.values()):
        raise SettingError("the reading flags need --from-markup: labelled files are read as they are")
    if corpus and (system is None or isinstance(system, AnswerRecipe)):
        raise SettingError("--corpus needs the --recipe of a tagger")
    if isinstance(system, AnswerRecipe):
        _study_answers(system, files, out, base or settings.model, settings)
        return
    if system and base and not from_markup:
        raise SettingError("a --recipe starts from nothing, so it takes no --base")

    report, base = _Report(), base or "open"
    unlabelled = read_parts(corpus, settings) if corpus else []
    if recipe and isinstance(system, CharacterRecipe):
        parts = read_parts(files, settings)
        from ....research.papers.training import train_on_markup

        with progress(lambda: report.status):
            train_on_markup(recipe, system, parts, unlabelled, out, _run(cache, settings, seed, epochs, report))
    else:
        examples = label_by_markup(read_parts(files, settings), base, settings) if from_markup else read_labelled(files)
        report.status = f"preparing {counted(len(examples), 'ticket')}"
        with progress(lambda: report.status):
            if recipe and system and not isinstance(system, CharacterRecipe):
                from ....research.papers.training import train_on_labels

                train_on_labels(recipe, system, examples, unlabelled, out, _run(cache, settings, seed, epochs, report))
            else:
                from ....model.training.custom import train_model

                start, passes = None if base == "none" else base, epochs or 10
                train_model(
                    examples, out, base=start, epochs=passes, seed=seed, device=settings.device, progress=report.step
                )
    complain(f"wrote the model; use it with --model {out}")


def _run(cache: Path, settings: Settings, seed: int, epochs: int | None, report: _Report) -> "Run":
    from ....model.devices import pick_device
    from ....research.papers.runs import Run

    device = pick_device(settings.device)
    return Run(cache=cache, device=device, seed=seed, epochs=epochs, announce=report.stage, progress=report.step)


def _study_answers(recipe: "AnswerRecipe", files: Sequence[Path], out: Path, model: str, settings: Settings) -> None:
    from ....research.papers.chauhan_gupta.questions import read_threads

    threads = all_or_nothing((item for path in files for item in read_threads(path)), "threads")
    from ....model import Segmenter
    from ....model.training.custom import claim_folder
    from ....research.papers.chauhan_gupta.answers import study_answers

    claim_folder(out)
    with progress(lambda: f"searching the answers of {counted(len(threads), 'thread')}"):
        result = study_answers(recipe, threads, Segmenter.load(model, settings.device))
    (out / "retrieval.json").write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
    write_json_lines([result])
