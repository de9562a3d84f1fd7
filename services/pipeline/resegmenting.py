"""Segmenting stored parts again with another model, or showing what that would change."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ...schemas.spans import StoredSpan
from ...storage.db.database import Database
from ...storage.queues import resegment
from ...storage.tickets import corrections, parts, spans
from ..tickets.rules import routing
from .inference import Model

_PAGE_PARTS = 500


def queue_outdated(database: Database, model_version: str) -> Iterator[int]:
    """Yields how many parts each step has queued. Parts that are done have the version, so a new call resumes."""
    for part_refs in _pages(database, model_version):
        yield database.transact(resegment.queue, part_refs)


def preview(database: Database, model: Model) -> Iterator[dict[str, Any]]:
    """For each outdated part without a correction, the spans that would be `removed` and `added`. Writes nothing."""
    for part_refs in _pages(database, model.version):
        with database.read() as tx:
            uncorrected = set(part_refs).difference(corrections.load(tx, part_refs))
            outdated, stored = parts.load(tx, uncorrected), spans.load(tx, uncorrected)
        found = model.segment([part.text.text for part in outdated], [part.text.code_blocks for part in outdated])
        for part, its_spans in zip(outdated, found, strict=True):
            old, new = stored[part.part_ref], [routing.in_part(span, part.text.quotes) for span in its_spans]
            names = {"source": part.source, "ticket_id": part.ticket_id, "part_id": part.part_id}
            yield names | {"removed": _only_in(old, new), "added": _only_in(new, old)}


def _only_in(some: Sequence[StoredSpan], others: Sequence[StoredSpan]) -> list[dict[str, Any]]:
    known = {(span.start, span.end, span.label) for span in others}
    return [routing.span_json(span) for span in some if (span.start, span.end, span.label) not in known]


def _pages(database: Database, model_version: str) -> Iterator[Sequence[int]]:
    return database.scan(partial(resegment.outdated, model_version=model_version), _PAGE_PARTS)
