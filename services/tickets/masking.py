"""Masking text that is stored already. A mask keeps the length, so markup and analysts' corrections still fit."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ...schemas.routed import Cause
from ...schemas.spans import Span
from ...schemas.updates import PartText
from ...storage.queues import purges
from ...storage.search import articles
from ...storage.tickets import corrections, parts, state
from ...storage.tickets.names import Name
from ...storage.tickets.spans import unpack
from . import changes, retracting
from .corrections import restore
from .rules import edits

_FIELDS = ("url", "tags", "attributes")


@dataclass(frozen=True, slots=True)
class Masks:
    text: Callable[[str], str]
    field: Callable[[Any], Any]
    """For any JSON value."""


class Masked(NamedTuple):
    """What a ticket has to be given."""

    fields: Mapping[str, Any]
    parts: Mapping[str, PartText]


def find(tx: Connection, ticket_refs: Collection[int], masks: Masks) -> dict[Name, Masked]:
    """Of these tickets, those that hold something to mask."""
    texts: dict[int, dict[str, PartText]] = defaultdict(dict)
    for part in parts.of_tickets(tx, ticket_refs):
        if (text := masks.text(part.text.text)) != part.text.text:
            texts[part.ticket_ref][part.part_id] = replace(part.text, text=text)
    found: dict[Name, Masked] = {}
    for row in state.fields(tx, ticket_refs):
        fields = {name: value for name in _FIELDS if (value := masks.field(row[name])) != row[name]}
        if fields or row["id"] in texts:
            found[row["source"], row["ticket_id"]] = Masked(fields, texts[row["id"]])
    return found


def mask_tickets(tx: Connection, wanted: Collection[Name], masks: Masks) -> dict[Name, Masked]:
    """As an edit would, so that the old text is taken back everywhere. The parts then wait for the model."""
    locked, digests = state.lock(tx, wanted), changes.load_digests(tx)
    found = find(tx, [ticket.id for ticket in locked.values()], masks)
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


def mask_articles(tx: Connection, ids: Sequence[int], masks: Masks, *, dry_run: bool) -> int:
    """Counts those that hold something to mask."""
    changed: list[articles.Article] = []
    spans: list[list[Span]] = []
    for row in articles.load(tx, ids):
        if row["text"] is None:
            continue
        article = articles.Article(
            source=row["source"],
            article_id=row["article_id"],
            title=masks.text(row["title"]),
            url=masks.field(row["url"]),
            internal=row["internal"],
            body=PartText(masks.text(row["text"])),
        )
        if not article.content().items() <= row.items():
            changed.append(article)
            spans.append(unpack(article.body.text, row["spans"]))
    if changed and not dry_run:
        retracting.save_articles(tx, changed, spans)
    return len(changed)
