"""Knowledge-base articles: searched beside tickets, and otherwise apart from them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from ...schemas.spans import Span
from ...schemas.updates import PartText
from ..db import bulk
from ..db.tables import installation
from ..tickets import names
from ..tickets.names import Name
from ..tickets.spans import pack
from .tables import article_state

_column = article_state.c
_NAME = (_column.source, _column.article_id)
_CONTENT = ("title", "url", "internal", "text")


@dataclass(frozen=True, slots=True, kw_only=True)
class Article:
    source: str
    article_id: str
    title: str
    url: str | None
    internal: bool | None
    """None leaves it as it is stored, which for a new article is public."""
    body: PartText

    @property
    def name(self) -> Name:
        return self.source, self.article_id

    def content(self) -> dict[str, Any]:
        stated = {} if self.internal is None else {"internal": self.internal}
        return {"title": self.title, "url": self.url, "text": self.body.text} | stated


def differing(tx: Connection, articles: Sequence[Article]) -> list[Article]:
    """Those that are not stored as they are."""
    stored = _stored(tx, [article.name for article in articles])
    return [one for one in articles if one.name not in stored or not one.content().items() <= stored[one.name].items()]


def save(tx: Connection, articles: Sequence[Article], spans: Sequence[Sequence[Span]]) -> dict[Name, str | None]:
    """Adds or replaces. Their names differ. Returns the earlier titles of those that it replaced."""
    stored = _lock(tx, [article.name for article in articles])
    added: list[bulk.Row] = []
    replaced: list[bulk.Row] = []
    for article, its_spans in zip(articles, spans, strict=True):
        old = stored.get(article.name)
        row = {"internal": bool(old and old["internal"])} | article.content()
        row["spans"] = pack(its_spans)
        if old:
            replaced.append(row | {"id": old["id"], "version": old["version"] + 1})
        else:
            added.append(row | {"source": article.source, "article_id": article.article_id, "version": 1})
    bulk.insert(tx, article_state, added)
    bulk.update(tx, article_state, replaced)
    return {name: row["title"] for name, row in stored.items()}


def remove(tx: Connection, removed: Collection[Name]) -> list[Name]:
    """Returns those that were there."""
    present = {name: row for name, row in _lock(tx, removed).items() if row["text"] is not None}
    emptied = dict.fromkeys(("title", "url", "text", "spans"))
    rows = [emptied | {"id": row["id"], "version": row["version"] + 1} for row in present.values()]
    bulk.update(tx, article_state, rows)
    return list(present)


def listed(tx: Connection, source: str | None = None) -> Sequence[Mapping[Any, Any]]:
    query = select(
        *_column["source", "article_id", "title", "url", "internal"], func.length(_column.text).label("chars")
    )
    query = query.where(_column.text.is_not(None)).order_by(_column.source, _column.id)
    return tx.execute(query.where(_column.source == source) if source else query).mappings().all()


def sources(tx: Connection) -> Sequence[str]:
    return tx.scalars(select(_column.source).distinct()).all()


def versions(tx: Connection, wanted: Collection[Name] | None = None) -> dict[int, int]:
    """By row, of these articles or of all. Removed ones count."""
    query = select(_column.id, _column.version)
    rows = tx.execute(query if wanted is None else query.where(names.among(tx, wanted, _NAME)))
    return {row.id: row.version for row in rows}


def load(tx: Connection, ids: Collection[int]) -> Sequence[Mapping[Any, Any]]:
    return tx.execute(select(article_state).where(bulk.among(tx, _column.id, ids))).mappings().all()


def _lock(tx: Connection, wanted: Collection[Name]) -> dict[Name, dict[str, Any]]:
    tx.execute(select(installation).with_for_update())  # articles change rarely, so their writers simply take turns
    return _stored(tx, wanted)


def _stored(tx: Connection, wanted: Collection[Name]) -> dict[Name, dict[str, Any]]:
    query = select(*_NAME, *_column["id", "version", *_CONTENT]).where(names.among(tx, wanted, _NAME))
    return {(row["source"], row["article_id"]): dict(row) for row in tx.execute(query).mappings()}
