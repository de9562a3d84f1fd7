"""Searching spans for words. The rule is one on both databases; PostgreSQL also has an index for it."""

import re
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, Index, false, func, literal, select, text
from sqlalchemy.dialects.postgresql import TSQUERY

from . import bulk
from .database import is_postgresql
from .tables import part_spans

_ANYWHERE = "*"
_INDEXED_RUN = re.compile(r"[A-Za-z0-9]+")
_INDEXED_CHARS = 24  # of each run, as the SQL function `span_words` cuts them
_COMMON_SPANS = 5000

part_spans.append_constraint(Index("part_spans_words", text("span_words(text)"), postgresql_using="gin"))


def holding(tx: Connection, words: Sequence[str], *, indexed: bool) -> Iterator[ColumnElement[bool]]:
    """Each word occurs in the span, in any case: where a word starts or, with a leading `*`, anywhere."""
    for word in words:
        start = "(?:^|[^A-Za-z0-9])" if _INDEXED_RUN.match(word) else ""
        found = part_spans.c.text.regexp_match(f"(?i){start}{re.escape(word.strip(_ANYWHERE) or word)}")
        # Wrapped, as the planner would guess that a pattern is rare, and then read the whole table to fill a page.
        yield func.coalesce(found, false())
    if indexed and is_postgresql(tx) and (parts := _few_parts(tx, words)) is not None:
        yield bulk.among(tx, part_spans.c.part_ref, parts)


def _few_parts(tx: Connection, words: Sequence[str]) -> set[int] | None:
    """The parts that may match. None if the words are so common that reading in order fills a page sooner."""
    runs = {
        run[0][:_INDEXED_CHARS].lower() + ("" if run.end() < len(word.rstrip(_ANYWHERE)) else ":*")
        for word in words
        for run in _INDEXED_RUN.finditer(word)
        if word[: run.start()].strip(_ANYWHERE) or run.start() == 0
    }
    if not runs:
        return None
    matches = func.span_words(part_spans.c.text).bool_op("@@")(literal(" & ".join(runs)).cast(TSQUERY))
    # Materialised, so that the limit cannot tempt the planner away from the index.
    found = select(part_spans.c.part_ref).where(matches).cte().prefix_with("MATERIALIZED")
    parts = tx.scalars(select(found.c.part_ref).limit(_COMMON_SPANS)).all()
    return set(parts) if len(parts) < _COMMON_SPANS else None
