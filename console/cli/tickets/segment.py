"""`ticketseg segment`: files to spans, with no database."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from ....schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ....schemas.spans import Span
from ....schemas.updates import PartText, Refusal, Update
from ....services.exports.markdown import heading, to_markdown
from ....services.pipeline.batching import batches, text_chars
from ....services.settings import load_settings
from ....services.tickets.rules.routing import in_part, span_json
from ..options import DeviceFlag, Files, ModelFlag, with_read_flags
from ..output import complain, counted, for_people, progress, report_refusal, write_bytes, write_json_lines

if TYPE_CHECKING:
    from ....model import Segmenter


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    MARKDOWN = "markdown"


FormatFlag = Annotated[
    Format | None,
    typer.Option(
        "--format", help="Without it: text on a terminal, JSON Lines otherwise. markdown marks the spans as code."
    ),
]


class _Part(NamedTuple):
    update: Update
    part_id: str
    content: PartText
    spans: list[Span]


@with_read_flags
def segment(
    files: Files, model: ModelFlag = None, device: DeviceFlag = None, output: FormatFlag = None, *, read: dict[str, Any]
) -> None:
    """Show the spans of tickets. Needs no database."""
    from ....model.catalog import describe
    from ....services.inputs.reading import read_files
    from ....services.telemetry.log import configure_logging

    settings = load_settings({"model": model, "device": device, "read": read})
    configure_logging("error", "segment")
    describe(settings.model)
    parts = refused = skipped = 0

    @cache
    def segmenter() -> "Segmenter":
        """Late, so that a wrong file name is answered at once."""
        from ....model import Segmenter

        return Segmenter.load(settings.model, settings.device)

    def segmented() -> Iterator[list[_Part]]:
        nonlocal parts, refused, skipped
        for batch in batches(read_files(files, settings), text_chars, max_items=2000, max_size=2_000_000):
            updates = [item for item in batch if isinstance(item, Update)]
            refusals = [item for item in batch if isinstance(item, Refusal)]
            for refusal in refusals:
                report_refusal(refusal)
            done = _segment_parts(segmenter(), updates) if updates else []
            parts += len(done)
            refused += len(refusals)
            skipped += len(batch) - len(updates) - len(refusals)
            yield done

    with progress(lambda: f"{counted(parts, 'part')} segmented", shown=not sys.stdout.isatty()):
        if output is Format.MARKDOWN:
            write_bytes(piece.encode() for piece in _markdown(chain.from_iterable(segmented())))
        else:
            for done in segmented():
                _write(map(_row, done), for_people(output))
    if skipped:
        complain(f"skipped {counted(skipped, 'event')} with nothing to segment")
    raise typer.Exit(1 if refused else 0)


def _segment_parts(segmenter: "Segmenter", updates: Sequence[Update]) -> list[_Part]:
    parts = [
        (update, part_id, text)
        for update in updates
        for part_id, text in ((SUBJECT_PART, update.subject), (update.part_id or DESCRIPTION_PART, update.body))
        if text is not None and (text.text or part_id in {SUBJECT_PART, DESCRIPTION_PART})  # no unused field
    ]
    found = segmenter.segment([text.text for *_, text in parts], [text.code_blocks for *_, text in parts])
    return [_Part(*part, spans) for part, spans in zip(parts, found, strict=True)]


def _row(part: _Part) -> dict[str, Any]:
    return {
        "source": part.update.source,
        "ticket_id": part.update.ticket_id,
        "part_id": part.part_id,
        "text": part.content.text,
        "spans": [span_json(in_part(span, part.content.quotes)) for span in part.spans],
    }


def _markdown(parts: Iterable[_Part]) -> Iterator[str]:
    """A lone part is just its text, ready to post. Of several, each has a heading."""
    filled = (part for part in parts if part.content.text.strip())
    first = list(islice(filled, 2))
    for number, (update, part_id, content, spans) in enumerate(chain(first, filled)):
        if len(first) > 1:
            yield "\n" * bool(number) + heading(f"{update.source}:{update.ticket_id} {part_id}") + "\n\n"
        yield to_markdown(content.text, spans) + "\n"


def _write(rows: Iterable[dict[str, Any]], as_text: bool) -> None:
    if as_text:
        from ..display import show_part

        for row in rows:
            show_part(row)
    else:
        write_json_lines(rows)
