"""`ticketseg segment`: files to spans, with no database."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import typer

from ..schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ..schemas.routed import span_json
from ..schemas.updates import Refusal, Update
from ..workers.batching import batches, text_chars
from ..workers.settings import load_settings
from .options import DeviceFlag, Files, FormatFlag, ModelFlag, with_read_flags
from .output import complain, counted, for_people, progress, report_refusal, write_json_lines

if TYPE_CHECKING:
    from ..model import Segmenter


@with_read_flags
def segment(
    files: Files, model: ModelFlag = None, device: DeviceFlag = None, output: FormatFlag = None, *, read: dict[str, Any]
) -> None:
    """Show the spans of tickets. Needs no database."""
    from ..model.catalog import describe
    from ..workers.logs import configure_logging
    from ..workers.stages.reading import read_files

    settings = load_settings({"model": model, "device": device, "read": read})
    configure_logging("error", "segment")
    describe(settings.model)
    parts = refused = skipped = 0

    @cache
    def segmenter() -> "Segmenter":
        """Late, so that a wrong file name is answered at once."""
        from ..model import Segmenter

        return Segmenter.load(settings.model, settings.device)

    with progress(lambda: f"{counted(parts, 'part')} segmented", shown=not sys.stdout.isatty()):
        for batch in batches(read_files(files, settings), text_chars, max_items=2000, max_size=2_000_000):
            updates = [item for item in batch if isinstance(item, Update)]
            refusals = [item for item in batch if isinstance(item, Refusal)]
            for refusal in refusals:
                report_refusal(refusal)
            rows = list(_segmented_parts(segmenter(), updates)) if updates else []
            _write(rows, for_people(output))
            parts += len(rows)
            refused += len(refusals)
            skipped += len(batch) - len(updates) - len(refusals)
    if skipped:
        complain(f"skipped {counted(skipped, 'event')} with nothing to segment")
    raise typer.Exit(1 if refused else 0)


def _segmented_parts(segmenter: "Segmenter", updates: Sequence[Update]) -> Iterator[dict[str, Any]]:
    parts = [
        (update, part_id, text)
        for update in updates
        for part_id, text in ((SUBJECT_PART, update.subject), (update.part_id or DESCRIPTION_PART, update.body))
        if text is not None
    ]
    found = segmenter.segment([text.text for *_, text in parts], [text.code_blocks for *_, text in parts])
    for (update, part_id, text), spans in zip(parts, found, strict=True):
        yield {
            "source": update.source,
            "ticket_id": update.ticket_id,
            "part_id": part_id,
            "text": text.text,
            "spans": [span_json(span, text.quotes) for span in spans],
        }


def _write(rows: Sequence[dict[str, Any]], as_text: bool) -> None:
    if as_text:
        from .display import show_part

        for row in rows:
            show_part(row)
    else:
        write_json_lines(rows)
