"""Knowledge-base articles from files: read like tickets, with the subject as the title."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from ..schemas.events import DESCRIPTION_PART
from ..schemas.routed import ticket_name
from ..schemas.updates import PartText, Refusal, Update
from ..storage.db.database import Database
from ..storage.queues import heartbeats
from ..storage.search import articles
from ..storage.search.articles import Article
from ..storage.tickets.names import Name
from .context import Context
from .inputs.reading import Read
from .pipeline.batching import batches, text_chars
from .pipeline.inference import Model
from .pipeline.stages import segment
from .pipeline.stages.retrieval import Retrieval
from .privacy import erasure
from .tickets import retracting

_LONGEST_TITLE_CHARS = 200


@dataclass(slots=True)
class Imported:
    stored: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: int = 0
    refused: int = 0


class ArticleImport:
    def __init__(self, context: Context, load_model: Callable[[], Model] | None = None) -> None:
        self._context = context
        self._database = context.database
        # Late, so that an import with nothing new loads no model.
        self._model = cache(load_model or partial(segment.load_model, context.settings))
        self.done = Imported()
        self._article_ids: set[int] = set()
        """The rows of all that were read. Unchanged ones too: an earlier import may have ended before indexing."""

    def run(self, items: Iterable[Read], on_refusal: Callable[[Refusal], None]) -> None:
        for batch in batches(items, text_chars, max_items=500, max_size=1_000_000):
            self._store(dict(self._read(batch, on_refusal)))
        if any(worker.role == "retrieval" for worker in self._database.query(heartbeats.living)):
            return  # it takes them up within seconds, and its index may be on another host
        with Retrieval(self._context) as retrieval:
            retrieval.follow_articles(self._article_ids)
            erasure.purge(self._context, retrieval)

    def _read(self, items: Iterable[Read], refuse: Callable[[Refusal], None]) -> Iterator[tuple[Name, Article | None]]:
        """None is a removal. Readers' skips and comments on an article count as skipped."""
        for item in items:
            if isinstance(item, Refusal):
                self.done.refused += 1
                refuse(item)
            elif not isinstance(item, Update) or item.part_id not in {None, DESCRIPTION_PART}:
                self.done.skipped += 1
            elif item.deleted:
                yield (item.source, item.ticket_id), None
            elif item.body and item.body.text.strip():
                yield (item.source, item.ticket_id), _article(item, item.body)
            else:
                self.done.refused += 1
                refuse(Refusal(f"article {ticket_name(item.source, item.ticket_id)}", "it has no body"))

    def _store(self, read: dict[Name, Article | None]) -> None:
        given = [article for article in read.values() if article]
        changed = self._database.query(articles.differing, given)
        bodies = [article.body for article in changed]
        spans = (
            self._model().segment([one.text for one in bodies], [one.code_blocks for one in bodies]) if bodies else []
        )
        with self._database.write() as tx:
            retracting.save_articles(tx, changed, spans)
            self.done.removed += retracting.remove_articles(tx, [name for name, article in read.items() if not article])
            self._article_ids.update(articles.versions(tx, read))
        self.done.stored += len(changed)
        self.done.unchanged += len(given) - len(changed)


def remove_articles(database: Database, removed: Collection[Name]) -> int:
    """From the database and from the suggestions that cite them. The index follows with the next purge."""
    return database.transact(retracting.remove_articles, removed)


def _article(update: Update, body: PartText) -> Article:
    first_line = body.text.lstrip().partition("\n")[0].lstrip("# ").rstrip()
    return Article(
        source=update.source,
        article_id=update.ticket_id,
        title=(update.subject and update.subject.text) or first_line[:_LONGEST_TITLE_CHARS],
        url=update.ticket_fields.get("url"),
        internal=update.part_fields.get("internal", update.presumed_internal or None),
        body=body,
    )
