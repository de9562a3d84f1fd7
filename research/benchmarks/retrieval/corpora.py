"""The public corpora as documents and pairs, converted and segmented as the pipeline does it."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any

from ticketseg.analysis.search import Document, Key, Passage, Query
from ticketseg.intake.markup import to_text
from ticketseg.schemas.updates import PartText

from ...recipes.data import invented_for_customers
from ...recipes.helpdesks import read_helpdesks
from ..common import records

NAMES = ("jira-apache", "jira-titanium", "stackoverflow")
_OLD_DAYS = 365
_TEXTS_PER_CALL = 2000
_UNDATED = datetime(2008, 1, 1, tzinfo=UTC)  # before the site's first question


@dataclass(frozen=True)
class Pair:
    """A query, and the one document that counts as right."""

    query: Query
    target: Document

    @property
    def is_old(self) -> bool:
        before, created_at = self.query.before, self.target.created_at
        return before is not None and created_at is not None and (before - created_at).days >= _OLD_DAYS

    @property
    def for_fitting(self) -> bool:
        """About half. The split is by target, so that no document is the answer on both sides."""
        return zlib.crc32(self.target.key.id.encode()) % 2 == 0


@dataclass(frozen=True)
class Corpus:
    name: str
    documents: list[Document]
    pairs: list[Pair]

    def without_spans(self) -> "Corpus":
        """As if there were no segmenter: all is prose, and nothing has a fingerprint."""

        def plain(item: Any) -> Any:
            return replace(item, text=[Passage(passage.text) for passage in item.text], bag=None)

        pairs = [Pair(plain(pair.query), pair.target) for pair in self.pairs]
        return Corpus(self.name, [plain(document) for document in self.documents], pairs)

    def as_messages(self) -> "Corpus":
        """Each title alone, as the body of a ticket without a subject: short, as customers write."""

        def short(item: Any) -> Any:
            return replace(item, subject="", text=[Passage(item.subject)], bag=None)

        pairs = [Pair(short(pair.query), short(pair.target)) for pair in self.pairs]
        return Corpus(f"{self.name} titles", [short(document) for document in self.documents], pairs)


def load(data: Path, name: str) -> Corpus:
    return _answers(data / name) if name == "stackoverflow" else _duplicates(data / name)


def questions(data: Path, name: str, count: int) -> list[Query]:
    """Problems of other products, which no store here can answer. `askubuntu` is followed by the name of its split."""
    if name.startswith("askubuntu"):
        with gzip.open(data / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            tickets = groupby(csv.DictReader(file), lambda row: row["TicketId"])
            posts = [{"body": "".join(row["Text"] for row in rows)} for _, rows in tickets]
    else:
        posts = list(records(*sorted((data / name).glob("*.jsonl.gz"))))
    posts = Random(0).sample(posts, min(count, len(posts)))
    passages = _segment(to_text(post["body"] or "", post.get("format", "text")) for post in posts)
    return [
        Query(subject=post["title"], text=[passage])
        if "title" in post
        else Query.from_text(passage.text, passage.spans)
        for post, passage in zip(posts, passages, strict=True)
    ]


def lay_questions(count: int) -> list[Query]:
    """Invented customers' tickets about products of all kinds. Every other one has its first sentence as a subject."""
    texts = Random(0).sample([one.text for one in invented_for_customers()], count)
    texts[::2] = [re.sub(r"(?<=[.?!]) ", "\n", text, count=1) for text in texts[::2]]
    passages = _segment(to_text(text, "text") for text in texts)
    return [Query.from_text(one.text, one.spans) if "\n" in one.text else Query(text=[one]) for one in passages]


def conversations(data: Path) -> list[tuple[Document, str]]:
    """Those of `customer-care`, each with the article that it got. Nothing is fitted on them."""
    found = list(records(data / "customer-care/conversations.jsonl.gz"))
    passages = _segment(to_text(one["body"], "text") for one in found)
    return [
        (
            Document(key=Key("care", one["id"]), text=[text], created_at=datetime.fromisoformat(one["created"])),
            one["article"],
        )
        for one, text in zip(found, passages, strict=True)
    ]


def invented_problems() -> list[list[Document]]:
    """The tickets of each problem of `customers.txt`. The last is German."""
    _, *paragraphs = Path(__file__).with_name("customers.txt").read_text(encoding="utf-8").strip().split("\n\n")
    return [
        [
            Document(key=Key("invented", f"{number}.{place}"), subject=subject, text=[Passage(body)])
            for place, (subject, body) in enumerate(line.split(" | ") for line in paragraph.splitlines())
        ]
        for number, paragraph in enumerate(paragraphs)
    ]


def invented_helpdesks() -> list[list[Document]]:
    """The messages of each. Those about one problem have one source."""
    return [
        [
            Document(key=Key(f"{desk}.{number}", str(place)), subject=subject, text=[Passage(body)])
            for number, problem in enumerate(problems)
            for place, (subject, body) in enumerate(problem)
        ]
        for desk, problems in enumerate(read_helpdesks(Path(__file__).with_name("helpdesks.txt")))
    ]


def _duplicates(folder: Path) -> Corpus:
    issues = list(records(folder / "issues.jsonl.gz"))
    passages = _segment(to_text(issue["body"] or "", "jira") for issue in issues)
    environments = _segment(to_text(issue.get("environment") or "", "jira") for issue in issues)
    tickets = {
        issue["id"]: Document(
            key=Key("jira", issue["id"]),
            subject=issue["title"],
            text=[passage, environment] if environment.text else [passage],
            created_at=datetime.fromisoformat(issue["created"]),
        )
        for issue, passage, environment in zip(issues, passages, environments, strict=True)
    }
    links = records(folder / "duplicates.jsonl.gz")
    pairs = [Pair(Query.from_ticket(tickets[link["query"]]), tickets[link["target"]]) for link in links]
    return Corpus(folder.name, list(tickets.values()), pairs)


def _answers(folder: Path) -> Corpus:
    """A question searches the answers of its own and of earlier threads, which have no title to give them away.

    They are articles, which do not age: nearness in time would point straight at the question's own thread.
    """
    answers = [(thread, answer) for thread in records(folder / "threads.jsonl.gz") for answer in thread["answers"]]
    passages = _segment(to_text(answer["body"], "html") for _, answer in answers)
    documents: list[Document] = []
    accepted: list[tuple[dict[str, Any], Document]] = []
    for number, ((thread, answer), passage) in enumerate(zip(answers, passages, strict=True)):
        asked_at = datetime.fromisoformat(thread["created"]) if thread["created"] else _UNDATED
        key = Key("stackoverflow", str(number), "article")
        documents.append(Document(key=key, text=[passage], created_at=asked_at - timedelta(microseconds=1)))
        if answer["accepted"] and thread["created"]:
            accepted.append((thread, documents[-1]))
    questions = _segment(to_text(thread["body"], "html") for thread, _ in accepted)
    pairs = [
        Pair(Query(subject=thread["title"], text=[question], before=datetime.fromisoformat(thread["created"])), answer)
        for (thread, answer), question in zip(accepted, questions, strict=True)
    ]
    return Corpus(folder.name, documents, pairs)


def _segment(bodies: Iterable[PartText]) -> Iterator[Passage]:
    parts = list(bodies)
    for start in range(0, len(parts), _TEXTS_PER_CALL):
        batch = parts[start : start + _TEXTS_PER_CALL]
        spans = segmenter().segment([part.text for part in batch], [part.code_blocks for part in batch])
        yield from (Passage(part.text, part_spans) for part, part_spans in zip(batch, spans, strict=True))


@cache
def segmenter() -> Any:
    from ticketseg.model import Segmenter

    return Segmenter.load()
