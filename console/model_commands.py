"""`ticketseg train` and `ticketseg evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..schemas.errors import BadInputError, SettingError
from ..schemas.events import SUBJECT_PART
from ..schemas.updates import PartText, Refusal, Update
from ..workers.settings import Settings, load_settings
from .options import DeviceFlag, FormatFlag, ModelFlag, with_read_flags
from .output import complain, counted, for_people, progress, report_refusal, write_json_lines

if TYPE_CHECKING:
    from ..model.training.examples import Example

LabelledFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Labelled tickets: JSON Lines, the paper's CSV, or a doccano or Label Studio export."
    ),
]


@with_read_flags
def train(
    files: LabelledFiles,
    out: Annotated[Path, typer.Option("--out", "--output", "-o", metavar="DIR", help="The folder for the model.")],
    from_markup: Annotated[
        bool, typer.Option("--from-markup", help="The files are tickets without labels: learn from their marked code.")
    ] = False,
    base: Annotated[str, typer.Option(metavar="NAME|DIR|none", help="The model to start from.")] = "open",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the tickets.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    device: DeviceFlag = None,
    *,
    read: dict[str, Any],
) -> None:
    """Train a model on labelled or marked-up tickets. After an interruption, the same command goes on from there."""
    settings = load_settings({"device": device, "read": read})
    if not from_markup and any(value is not None for value in read.values()):
        raise SettingError("the reading flags need --from-markup: labelled files are read as they are")
    examples = _label_by_markup(_read_parts(files, settings), base, settings) if from_markup else _read(files)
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


def _read_parts(files: Sequence[Path], settings: Settings) -> list[PartText]:
    """All or nothing. Of a part's versions the last counts, and what the files delete is left out."""
    from ..workers.logs import configure_logging
    from ..workers.stages.reading import read_files

    configure_logging("error", "train")
    parts: dict[tuple[str, str, str | None], PartText] = {}
    deleted: set[tuple[str, str, str | None]] = set()
    refused = 0
    with progress(lambda: f"{counted(len(parts), 'part')} read"):
        for item in read_files(list(map(str, files)), settings):
            if isinstance(item, Refusal):
                report_refusal(item)
                refused += 1
            elif isinstance(item, Update):
                ticket = item.source, item.ticket_id
                if item.deleted:
                    deleted.add((*ticket, item.part_id))
                elif item.restored:
                    deleted.discard((*ticket, item.part_id))
                texts = ((SUBJECT_PART, item.subject), (item.part_id, item.body))
                parts |= {(*ticket, part_id): text for part_id, text in texts if text is not None}
    kept = [text for key, text in parts.items() if deleted.isdisjoint((key, (*key[:2], None)))]
    if refused or not kept:
        raise BadInputError(f"{counted(refused, 'refusal')} to mend first" if refused else "no tickets")
    return kept


def _label_by_markup(parts: Sequence[PartText], base: str, settings: Settings) -> list["Example"]:
    from ..model import Segmenter
    from ..model.training.markup import examples_from_markup, has_markup

    with progress(lambda: "typing what is marked"):
        examples = examples_from_markup(parts, Segmenter.load("open" if base == "none" else base, settings.device))
    complain(f"found marked code in {sum(map(has_markup, parts)):,} of {counted(len(parts), 'part')}")
    return examples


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
