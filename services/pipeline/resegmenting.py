"""Segmenting stored parts again with another model, or showing what that would change."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...schemas.routed import span_json
from ...storage.db.database import Database
from ...storage.queues import resegment
from ..tickets.rules import routing
from .inference import Model

_PAGE_PARTS = 500


def queue_outdated(database: Database, model_version: str) -> Iterator[int]:
    """Yields how many parts each step has queued. Parts that are done have the version, so a new call resumes."""
    for part_refs in _pages(database, model_version):
        with database.write() as tx:
            queued = resegment.queue(tx, part_refs)
        yield queued


def preview(database: Database, model: Model) -> Iterator[dict[str, Any]]:
    """For each outdated part, the spans that would be `removed` and `added`. Writes nothing."""
    for part_refs in _pages(database, model.version):
        with database.read() as tx:
            parts, stored = resegment.load(tx, part_refs), routing.stored_spans(tx, part_refs)
        found = model.segment([part.text.text for part in parts], [part.text.code_blocks for part in parts])
        for part, spans in zip(parts, found, strict=True):
            old, new = stored[part.part_ref], [span_json(span, part.text.quotes) for span in spans]
            names = {"source": part.source, "ticket_id": part.ticket_id, "part_id": part.part_id}
            yield names | {"removed": _only_in(old, new), "added": _only_in(new, old)}


def _only_in(spans: Sequence[routing.SpanJson], others: Sequence[routing.SpanJson]) -> list[routing.SpanJson]:
    known = {(span["start"], span["end"], span["label"]) for span in others}
    return [span for span in spans if (span["start"], span["end"], span["label"]) not in known]


def _pages(database: Database, model_version: str) -> Iterator[Sequence[int]]:
    after = 0
    while True:
        with database.read() as tx:
            part_refs = resegment.outdated(tx, model_version, after=after, limit=_PAGE_PARTS)
        if not part_refs:
            return
        yield part_refs
        after = part_refs[-1]
