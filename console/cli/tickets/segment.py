"""`ticketseg segment`: files to spans, with no database."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Annotated, Any, Literal

import typer

from ....model.catalog import describe
from ....services.exports.markdown import heading, to_markdown
from ....services.segmenting import SegmentCounts, SegmentedPart, segment_files
from ....services.settings import load_settings
from ....services.telemetry.log import configure_logging
from ..display import show_part
from ..options import FORMAT, DeviceFlag, Files, ModelFlag, with_read_flags
from ..output import complain, counted, for_people, progress, report_refusal, write_bytes, write_json_lines


@with_read_flags
def segment(
    read: dict[str, Any],
    files: Files,
    model: ModelFlag = None,
    device: DeviceFlag = None,
    output: Annotated[Literal["text", "jsonl", "markdown"] | None, FORMAT] = None,
) -> None:
    """Show the spans of the tickets in files. Nothing is stored, and no database is needed.

    With --format markdown, the text is printed with its spans marked as code, ready to post.
    """
    settings = load_settings({"model": model, "device": device, "read": read})
    configure_logging("error", "segment")
    describe(settings.model)
    done = SegmentCounts()
    batches = segment_files(files, settings, done, report_refusal)
    with progress(lambda: f"{counted(done.parts, 'part')} segmented", shown=not sys.stdout.isatty()):
        if output == "markdown":
            write_bytes(piece.encode() for piece in _markdown(chain.from_iterable(batches)))
        elif for_people(output):
            for part in chain.from_iterable(batches):
                show_part(part.as_json())
        else:
            for batch in batches:
                write_json_lines(part.as_json() for part in batch)
    if done.skipped:
        complain(f"skipped {counted(done.skipped, 'event')} with nothing to segment")
    raise typer.Exit(1 if done.refused else 0)


def _markdown(parts: Iterable[SegmentedPart]) -> Iterator[str]:
    """A lone part is just its text, ready to post. Of several, each has a heading."""
    filled = (part for part in parts if part.content.text.strip())
    first = list(islice(filled, 2))
    for number, part in enumerate(chain(first, filled)):
        if len(first) > 1:
            yield "\n" * bool(number) + heading(f"{part.source}:{part.ticket_id} {part.part_id}") + "\n\n"
        yield to_markdown(part.content.text, part.spans) + "\n"
