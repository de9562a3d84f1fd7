"""`ticketseg train` and `ticketseg evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..schemas.errors import BadInputError, SettingError
from ..schemas.updates import Refusal
from ..workers.settings import load_settings
from .options import DeviceFlag, FormatFlag, ModelFlag
from .output import complain, counted, for_people, progress, report_refusal, write_json_lines

if TYPE_CHECKING:
    from ..model.training.examples import Example

LabelledFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Labelled tickets: JSON Lines, the paper's CSV, or a doccano or Label Studio export."
    ),
]


def train(
    files: LabelledFiles,
    out: Annotated[Path, typer.Option("--out", "--output", "-o", metavar="DIR", help="The folder for the model.")],
    base: Annotated[str, typer.Option(metavar="NAME|DIR|none", help="The model to start from.")] = "open",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the tickets.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    device: DeviceFlag = None,
) -> None:
    """Train a model on labelled tickets. After an interruption, the same command goes on where it stopped."""
    settings = load_settings({"device": device})
    examples = _read(files)
    from ..model.training.custom import train_model

    status = f"preparing {counted(len(examples), 'ticket')}"
    first_step = True

    def report(done: int, steps: int, loss: float) -> None:
        nonlocal status, first_step
        status = f"step {done:,} of {steps:,}, loss {loss:.2f}"
        if first_step and done > 1:
            complain(f"resumed after step {done - 1:,}")
        if done * 10 // steps > (done - 1) * 10 // steps:
            complain(status)
        first_step = False

    start = None if base == "none" else base
    with progress(lambda: status):
        train_model(examples, out, base=start, epochs=epochs, seed=seed, device=settings.device, progress=report)
    complain(f"wrote the model; use it with --model {out}")


def evaluate(
    files: LabelledFiles,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    mistakes: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write the worst tickets there, beside their labels.")
    ] = None,
    output: FormatFlag = None,
) -> None:
    """Score a model against labelled tickets."""
    settings = load_settings({"model": model, "device": device})
    examples = _read(files)
    from ..model import Segmenter
    from ..model.training.mistakes import mistakes_page
    from ..model.training.scoring import compare, score

    with progress(lambda: f"segmenting {counted(len(examples), 'ticket')}"):
        segmenter = Segmenter.load(settings.model, settings.device)
        comparisons = list(map(compare, examples, segmenter.segment([example.text for example in examples])))
    scores = {"model_version": segmenter.version, **score(comparisons)}
    if for_people(output):
        _show(scores)
    else:
        write_json_lines([scores])
    if mistakes:
        try:
            mistakes.write_text(mistakes_page(comparisons, segmenter.version), encoding="utf-8", errors="replace")
        except OSError as error:
            raise SettingError(f"cannot write {mistakes}: {error.strerror}") from error


def _read(files: Sequence[Path]) -> list["Example"]:
    """All or nothing: a model or a score made from part of the labels would mislead."""
    from ..model.training.datasets import read_examples

    items = [item for path in files for item in read_examples(path)]
    refusals = [item for item in items if isinstance(item, Refusal)]
    for refusal in refusals:
        report_refusal(refusal)
    if refusals or not items:
        raise BadInputError(f"{counted(len(refusals), 'refusal')} to mend first" if items else "no labelled tickets")
    return [item for item in items if not isinstance(item, Refusal)]


def _show(scores: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    def table(title: str, first: str, *headers: str) -> Table:
        columns = (Column(header, justify="right") for header in headers)
        return Table(Column(first, no_wrap=True), *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)

    overall = table(
        f"{scores['model_version']}, {counted(scores['tickets'], 'ticket')}", "", "Precision", "Recall", "F1"
    )
    for name in ("soft", "exact", "untyped"):
        overall.add_row(name, *(f"{value:.2f}" for value in scores[name].values()))
    low, high = scores["soft_f1_interval"]
    names = [*scores["by_label"], "prose"]
    labels = table("Spans, by their label and what the model found", "", "F1", *(n.split("_")[0] for n in names))
    for name, row in scores["confusion"].items():
        cells = (scores["by_label"].get(name), *map(row.get, names))
        labels.add_row(name, *("" if cell is None else f"{cell:.1f}" for cell in cells))
    summary = (
        f"Soft F1's 95% interval: {low} to {high}\nSpans per labelled span: {scores['span_ratio']}\n"
        f"Calibration error: {scores['calibration_error']}\n"
    )
    Console(markup=False, highlight=False).print(overall, summary, labels, sep="\n")
