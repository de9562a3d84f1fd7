"""The spans of tickets in files, or of one text, with nothing stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from ..intake.prepare import prepare
from ..intake.values.characters import storable
from ..schemas.events import DESCRIPTION_PART, SUBJECT_PART, TicketEvent
from ..schemas.spans import Span
from ..schemas.updates import PartText, Refusal, Update
from .inputs.reading import read_files
from .pipeline.batching import batches, text_chars
from .pipeline.stages import segment
from .settings import Settings
from .tickets.rules.routing import in_part, span_json


class SegmentedPart(NamedTuple):
    source: str
    ticket_id: str
    part_id: str
    content: PartText
    spans: list[Span]

    def as_json(self) -> dict[str, Any]:
        names = {"source": self.source, "ticket_id": self.ticket_id, "part_id": self.part_id}
        spans = [span_json(in_part(span, self.content.quotes)) for span in self.spans]
        return names | {"text": self.content.text, "spans": spans}


@dataclass(slots=True)
class SegmentCounts:
    parts: int = 0
    refused: int = 0
    skipped: int = 0


def segment_files(
    files: Sequence[str], settings: Settings, done: SegmentCounts, on_refusal: Callable[[Refusal], None]
) -> Iterator[list[SegmentedPart]]:
    """A batch at a time. The model is loaded late, so that a wrong file name is answered at once."""
    model = cache(partial(segment.load_model, settings))
    for batch in batches(read_files(files, settings), text_chars, max_items=2000, max_size=2_000_000):
        parts: list[tuple[str, str, str, PartText]] = []
        for item in batch:
            if isinstance(item, Update):
                parts += _parts(item)
            elif isinstance(item, Refusal):
                done.refused += 1
                on_refusal(item)
            else:
                done.skipped += 1
        texts = [text for *_, text in parts]
        found = model().segment([one.text for one in texts], [one.code_blocks for one in texts]) if texts else []
        done.parts += len(parts)
        yield [SegmentedPart(*part, spans) for part, spans in zip(parts, found, strict=True)]


def segment_text(text: str, settings: Settings) -> tuple[str, list[Span]]:
    """The text, masked as a ticket's body would be, and its spans."""
    body = prepare(TicketEvent(ticket_id="query", body=storable(text), body_format="text"), settings.read).body
    masked = body.text if body else ""
    return masked, segment.load_model(settings).segment([masked])[0]


def _parts(update: Update) -> Iterator[tuple[str, str, str, PartText]]:
    for part_id, text in ((SUBJECT_PART, update.subject), (update.part_id or DESCRIPTION_PART, update.body)):
        if text is not None and (text.text or part_id in {SUBJECT_PART, DESCRIPTION_PART}):  # no unused field
            yield update.source, update.ticket_id, part_id, text
