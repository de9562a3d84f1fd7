"""Applying today's masking rules and settings to what is stored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...intake.masking import mask
from ...intake.options import ReadOptions
from ...intake.prepare import masked_value
from ...storage.db.database import Database
from ...storage.search import articles
from ...storage.tickets import threads
from ...storage.tickets.names import Name
from ..pipeline.batching import batches
from ..tickets import masking

_AT_ONCE = 200


@dataclass(slots=True)
class MaskCounts:
    checked_tickets: int = 0
    masked_tickets: int = 0
    masked_parts: int = 0
    masked_articles: int = 0


def mask_stored(
    database: Database, options: ReadOptions, done: MaskCounts, on_ticket: Callable[[Name], object], *, dry_run: bool
) -> None:
    """Safe to repeat, and beside running workers: only the tickets that change are locked."""
    masks = masking.Masks(partial(mask, options=options), partial(masked_value, "", options=options))
    last_ref = 0
    while True:
        with database.read() as tx:
            if not (refs := threads.refs_after(tx, last_ref, _AT_ONCE)):
                article_ids = articles.versions(tx)
                break
            found = masking.find(tx, refs, masks)
        if found and not dry_run:
            with database.write() as tx:
                found = masking.mask_tickets(tx, found, masks)
        last_ref = refs[-1]
        done.checked_tickets += len(refs)
        done.masked_tickets += len(found)
        done.masked_parts += sum(len(masked.parts) for masked in found.values())
        for name in found:
            on_ticket(name)
    for ids in batches(article_ids, lambda _: 0, max_items=_AT_ONCE, max_size=1):
        with database.write() as tx:
            done.masked_articles += masking.mask_articles(tx, ids, masks, dry_run=dry_run)
