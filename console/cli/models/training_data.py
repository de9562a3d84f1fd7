"""Reads what a model is trained or scored on. All or nothing, as a result from part of the files would mislead."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ....schemas.errors import BadInputError
from ....schemas.events import SUBJECT_PART
from ....schemas.updates import PartText, Refusal, Update
from ....services.settings import Settings
from ..output import complain, counted, progress, report_refusal

if TYPE_CHECKING:
    from ....model.training.examples import Example

Item = TypeVar("Item")


def read_labelled(files: Sequence[Path]) -> list["Example"]:
    from ....model.training.datasets import read_examples

    return all_or_nothing((item for path in files for item in read_examples(path)), "labelled tickets")


def all_or_nothing(read: Iterable[Item | Refusal], name: str) -> list[Item]:
    items = list(read)
    refusals = [item for item in items if isinstance(item, Refusal)]
    for refusal in refusals:
        report_refusal(refusal)
    if refusals or not items:
        raise BadInputError(f"{counted(len(refusals), 'refusal')} to mend first" if items else f"no {name}")
    return [item for item in items if not isinstance(item, Refusal)]


def read_parts(files: Sequence[Path], settings: Settings) -> list[PartText]:
    """Of a part's versions the last counts, and what the files delete is left out."""
    from ....services.inputs.reading import read_files
    from ....services.telemetry.log import configure_logging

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


def label_by_markup(parts: Sequence[PartText], base: str, settings: Settings) -> list["Example"]:
    from ....model import Segmenter
    from ....model.training.markup import examples_from_markup, has_markup

    with progress(lambda: "typing what is marked"):
        examples = examples_from_markup(parts, Segmenter.load("open" if base == "none" else base, settings.device))
    complain(f"found marked code in {sum(map(has_markup, parts)):,} of {counted(len(parts), 'part')}")
    return examples
