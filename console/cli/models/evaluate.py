"""`ticketseg evaluate`: a model's scores against labelled tickets."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ....schemas.errors import SettingError
from ....services.settings import load_settings
from ..options import DeviceFlag, FormatFlag, LabelledFiles, ModelFlag
from ..output import counted, for_people, progress, write_json_lines
from .training_data import read_labelled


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
    examples = read_labelled(files)
    from ....model import Segmenter
    from ....model.training.mistakes import mistakes_page
    from ....model.training.scoring import compare, score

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
