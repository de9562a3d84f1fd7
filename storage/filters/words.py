"""Searching spans for words. The rule is one on both databases; PostgreSQL also has an index for it."""

import re
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, false, func, select

from ..db import bulk, dialects
from ..tickets.tables import part_spans

_ANYWHERE = "*"
_INDEXED_RUN = re.compile(r"[A-Za-z0-9]+")
_INDEXED_CHARS = 24  # of each run, as the SQL function `span_words` cuts them
_MAX_CANDIDATES = 5000
_SAMPLED_SPANS = 500
_COMMON = 10  # of the sample: reading in order then fills a page at once
_EVERYWHERE = 150  # of the sample: looking such a word up costs much, and narrows little


def holding(tx: Connection, words: Sequence[str], *, indexed: bool) -> Iterator[ColumnElement[bool]]:
    """Each word occurs in the span, in any case: where a word starts or, with a leading `*`, anywhere."""
    for word in words:
        # Wrapped, as the planner would guess that a pattern is rare, and then read the whole table to fill a page.
        yield func.coalesce(_holds(part_spans.c.text, word), false())
    if words and indexed and dialects.has_word_index(tx) and (parts := _candidates(tx, words)) is not None:
        yield bulk.among(tx, part_spans.c.part_ref, parts)


def _holds(column: ColumnElement[str], word: str) -> ColumnElement[bool]:
    start = "(?:^|[^A-Za-z0-9])" if _INDEXED_RUN.match(word) else ""
    return column.regexp_match(f"(?i){start}{re.escape(word.strip(_ANYWHERE) or word)}")


def _candidates(tx: Connection, words: Sequence[str]) -> set[int] | None:
    """The parts that may match, or None where the index is no help."""
    latest = select(func.left(part_spans.c.text, 2000).label("text")).order_by(part_spans.c.part_ref.desc())
    latest = latest.limit(_SAMPLED_SPANS).subquery()
    sample = tx.execute(select(*(_holds(latest.c.text, word) for word in words))).all()
    if sum(map(all, sample)) >= _COMMON:
        return None
    telling = [word for place, word in enumerate(words) if sum(row[place] for row in sample) < _EVERYWHERE]
    if not (terms := _terms(telling) or _terms(words)):
        return None
    matches = dialects.has_words(part_spans.c.text, terms)
    # Materialised, so that the limit cannot tempt the planner away from the index.
    found = select(part_spans.c.part_ref).where(matches).cte().prefix_with("MATERIALIZED")
    parts = tx.scalars(select(found.c.part_ref).limit(_MAX_CANDIDATES)).all()
    return set(parts) if len(parts) < _MAX_CANDIDATES else None


def _terms(words: Sequence[str]) -> set[str]:
    """A run that ends its word may go on in the span. One that follows the leading `*` may have begun earlier."""
    return {
        run[0][:_INDEXED_CHARS].lower() + ("" if run.end() < len(word.rstrip(_ANYWHERE)) else ":*")
        for word in words
        for run in _INDEXED_RUN.finditer(word)
        if run.start() == 0 or word[: run.start()].strip(_ANYWHERE)
    }
