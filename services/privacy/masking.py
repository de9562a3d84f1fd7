"""Applying today's masking rules and settings to what is stored.

A mask keeps the length, so markup and analysts' corrections still fit.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from sqlalchemy import Connection

from ...intake.masking import mask
from ...intake.options import ReadOptions
from ...intake.prepare import masked_value
from ...schemas.routed import Cause
from ...schemas.spans import Span
from ...schemas.updates import PartText
from ...storage.db.database import Database
from ...storage.queues import purges
from ...storage.search import articles
from ...storage.tickets import corrections, parts, state, threads
from ...storage.tickets.names import Name
from ...storage.tickets.spans import unpack
from ..pipeline.batching import sliced
from ..tickets import changes, retracting
from ..tickets.corrections import restore
from ..tickets.rules import edits

_AT_ONCE = 200
_FIELDS = ("url", "tags", "attributes")


@dataclass(slots=True)
class MaskCounts:
    checked_tickets: int = 0
    masked_tickets: int = 0
    masked_parts: int = 0
    masked_articles: int = 0


class Masked(NamedTuple):
    """What a ticket has to be given."""

    fields: Mapping[str, Any]
    parts: Mapping[str, PartText]


def mask_stored(
    database: Database, options: ReadOptions, done: MaskCounts, on_ticket: Callable[[Name], object], *, dry_run: bool
) -> None:
    """Safe to repeat, and beside running workers: only the tickets that change are locked."""
    for refs in database.scan(threads.refs_after, _AT_ONCE):
        found = database.query(_find, refs, options)
        if found and not dry_run:
            found = database.transact(_mask_tickets, found, options)
        done.checked_tickets += len(refs)
        done.masked_tickets += len(found)
        done.masked_parts += sum(len(masked.parts) for masked in found.values())
        for name in found:
            on_ticket(name)
    for ids in sliced(list(database.query(articles.versions)), _AT_ONCE):
        done.masked_articles += database.transact(_mask_articles, ids, options, dry_run=dry_run)


def _find(tx: Connection, ticket_refs: Collection[int], options: ReadOptions) -> dict[Name, Masked]:
    """Of these tickets, those that hold something to mask."""
    texts: dict[int, dict[str, PartText]] = defaultdict(dict)
    for part in parts.of_tickets(tx, ticket_refs):
        if (text := mask(part.text.text, options)) != part.text.text:
            texts[part.ticket_ref][part.part_id] = replace(part.text, text=text)
    found: dict[Name, Masked] = {}
    for row in state.fields(tx, ticket_refs):
        fields = {name: value for name in _FIELDS if (value := masked_value("", row[name], options)) != row[name]}
        if fields or row["id"] in texts:
            found[row["source"], row["ticket_id"]] = Masked(fields, texts[row["id"]])
    return found


def _mask_tickets(tx: Connection, wanted: Collection[Name], options: ReadOptions) -> dict[Name, Masked]:
    """As an edit would, so that the old text is taken back everywhere. The parts then wait for the model."""
    locked, digests = state.lock(tx, wanted), changes.load_digests(tx)
    found = _find(tx, [ticket.id for ticket in locked.values()], options)
    part_refs = [locked[name].parts[part_id].id for name, masked in found.items() for part_id in masked.parts]
    kept = corrections.load(tx, part_refs)
    for name, masked in found.items():
        ticket = locked[name]
        with edits.revising(ticket, masked.parts):
            for field, value in masked.fields.items():
                setattr(ticket, field, value)
            for part_id, text in masked.parts.items():
                edits.write_text(ticket, ticket.parts[part_id], text, digests.of_text(text), Cause.HISTORY)
                ticket.parts[part_id].wording_digest = None  # a repeat is compared with the text itself
    changes.save(tx, [locked[name] for name in found])
    purges.add(tx, [locked[name].id for name, masked in found.items() if not masked.parts])
    restore(tx, kept)
    return found


def _mask_articles(tx: Connection, ids: Sequence[int], options: ReadOptions, *, dry_run: bool) -> int:
    """Counts those that hold something to mask."""
    changed: list[articles.Article] = []
    spans: list[list[Span]] = []
    for row in articles.load(tx, ids):
        if row["text"] is None:
            continue
        article = articles.Article(
            source=row["source"],
            article_id=row["article_id"],
            title=mask(row["title"], options),
            url=cast("str | None", masked_value("", row["url"], options)),
            internal=row["internal"],
            body=PartText(mask(row["text"], options)),
        )
        if not article.content().items() <= row.items():
            changed.append(article)
            spans.append(unpack(article.body.text, row["spans"]))
    if changed and not dry_run:
        retracting.save_articles(tx, changed, spans)
    return len(changed)
