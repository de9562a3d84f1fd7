"""The spans of parts."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from ...schemas.spans import Label, Span, StoredSpan
from ..db import bulk
from .tables import part_spans

_LABELS = {label.value: label for label in Label}
_SPANS = (
    select(
        *part_spans.c["part_ref", "start_offset", "end_offset", "label"],
        *part_spans.c["confidence", "is_log", "text", "quoted", "corrected"],
    )
    .where(bulk.among_given(part_spans.c.part_ref, "refs"))
    .order_by(part_spans.c.part_ref, part_spans.c.start_offset)
)


def load(tx: Connection, part_refs: Collection[int]) -> dict[int, list[StoredSpan]]:
    """The spans of each part, in order."""
    spans: dict[int, list[StoredSpan]] = {part_ref: [] for part_ref in part_refs}
    rows: Sequence[Any] = tx.execute(_SPANS, {"refs": part_refs}).all()
    for part_ref, start, end, label, *others in rows:
        spans[part_ref].append(StoredSpan(start, end, _LABELS[label], *others))
    return spans


def replace(tx: Connection, spans: Mapping[int, Sequence[StoredSpan]]) -> None:
    rows = [
        {
            "part_ref": part_ref,
            "start_offset": span.start,
            "end_offset": span.end,
            "label": span.label.value,
            "confidence": span.confidence,
            "is_log": span.is_log,
            "quoted": span.quoted,
            "text": span.text,
            "corrected": span.corrected,
        }
        for part_ref, its_spans in spans.items()
        for span in its_spans
    ]
    drop(tx, spans)
    bulk.insert(tx, part_spans, rows)


def drop(tx: Connection, part_refs: Collection[int]) -> None:
    bulk.delete(tx, part_spans.c.part_ref, part_refs)


def pack(spans: Sequence[Span]) -> list[list[Any]]:
    """For a JSON column, without their text."""
    return [[span.start, span.end, span.label.value, span.confidence, span.is_log] for span in spans]


def unpack(text: str, rows: Sequence[Sequence[Any]]) -> list[Span]:
    return [Span(start, end, Label(label), sure, is_log, text[start:end]) for start, end, label, sure, is_log in rows]
