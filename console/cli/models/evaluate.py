"""`ticketseg evaluate`: a model's scores against labelled tickets."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Column, Table

from ....services.settings import load_settings
from ....services.training.data import read_labelled
from ....services.training.evaluation import Evaluation
from ..display import console
from ..options import LABELLED_HELP, DeviceFlag, FormatFlag, ModelFlag
from ..output import counted, progress, report, report_refusal


def evaluate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=LABELLED_HELP)],
    model: ModelFlag = None,
    device: DeviceFlag = None,
    mistakes: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write the worst tickets there, beside their labels.")
    ] = None,
    output: FormatFlag = None,
) -> None:
    """Score a model against labelled tickets."""
    settings = load_settings({"model": model, "device": device})
    examples = read_labelled(files, report_refusal)
    with progress(lambda: f"segmenting {counted(len(examples), 'ticket')}"):
        evaluation = Evaluation(settings.model, settings.device, examples)
    scores = evaluation.scores()
    report(output, lambda: _show(scores), scores)
    if mistakes:
        evaluation.write_mistakes(mistakes)


def _show(scores: dict[str, Any]) -> None:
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
    console.print(overall, summary, labels, sep="\n")
