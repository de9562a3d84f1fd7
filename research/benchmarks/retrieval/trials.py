"""Asks stores of several sizes, with and without an answer in them, and keeps the features of what they find."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ticketseg.analysis.search import Document, Key, Passage, Query, Scope, SearchIndex
from ticketseg.analysis.search.features import FEATURES, compare
from ticketseg.analysis.search.meaning.encoders import Encoder
from ticketseg.analysis.search.runs import Floats, bounds

from .corpora import Corpus, Pair, conversations, invented_helpdesks, invented_problems, lay_questions, questions

BATCH = 1000
LINKED, UNLINKED, FOREIGN, TWIN = "linked", "unlinked", "foreign", "German twin"
_LAY, HELPDESKS = "invented", "invented helpdesks"
_UNLINKED_QUERIES = 200
_FEW_TICKETS = 10
_SMALL_STORES = {10: (40, 4), 50: (12, 12), 300: (4, 50), 2000: (1, 160)}
"""For each size, how many stores, and how many queries of each kind for each."""
_FORUMS = {
    ("redash-forum", True): (300, 300, 1000, 3000),
    ("askubuntu/train", True): (300, 300, 1000),
    ("github-issues", True): (300, 3000),
    ("firefox-support", False): (300, 1400),
}


@dataclass(frozen=True, kw_only=True)
class Trial:
    corpus: str
    kind: str
    """`LINKED`, `UNLINKED` for another of the corpus's tickets, or `FOREIGN` and the name of its own corpus."""
    size: int
    for_fitting: bool
    features: Floats
    """A row for each candidate."""
    right: NDArray[np.bool_]
    keys: Sequence[Key]
    pair: Pair | None = None

    @property
    def query(self) -> NDArray[np.intp]:
        """The rows are a batch of one query."""
        return np.zeros(len(self.features), np.intp)


Foreign = dict[tuple[str, bool], list[Query]]
"""By corpus, and by whether they are for fitting."""


def foreign_questions(data: Path) -> Foreign:
    counts = {
        ("askubuntu/train", True): 300,
        ("redash-forum", True): 100,
        ("github-issues", True): 100,
        ("askubuntu/val", False): 133,
        ("firefox-support", False): 300,
    }
    asked = {(name, fitting): questions(data, name, count) for (name, fitting), count in counts.items()}
    for fitting, helpdesks in _halves_of_helpdesks():
        messages = Random(0).sample(list(chain.from_iterable(helpdesks)), 200)
        asked[HELPDESKS, fitting] = [Query(subject=one.subject, text=one.text) for one in messages]
    return asked | {(_LAY, True): lay_questions(200)}


def _halves_of_helpdesks() -> list[tuple[bool, list[list[Document]]]]:
    helpdesks = invented_helpdesks()
    return [(True, helpdesks[::2]), (False, helpdesks[1::2])]


@contextmanager
def store_of(
    documents: Sequence[Document], opensearch_url: str | None = None, encoder: Encoder | None = None
) -> Iterator[SearchIndex]:
    with (
        TemporaryDirectory() as folder,
        SearchIndex.open(opensearch_url or folder, name="ticketseg-benchmark", reset=True, encoder=encoder) as index,
    ):
        fill(index, documents)
        yield index


def fill(index: SearchIndex, documents: Sequence[Document]) -> None:
    for start in range(0, len(documents), BATCH):
        index.write(documents[start : start + BATCH])


def ask_all(index: SearchIndex, asked: Sequence[tuple[Query, Collection[Key], dict[str, Any]]]) -> list[Trial]:
    """Each query comes with the keys that are right, and its trial's other facts."""
    found: list[tuple[Floats, list[Key]]] = []
    for some in index.candidates([(query, Scope()) for query, _, _ in asked]):
        if not some.records:
            found += [(np.zeros((0, len(FEATURES))), [])] * len(some.queries)
            continue
        rows = compare(some)
        keys = [some.records[place].key_and_subject()[0] for place in rows.record]
        found += [(rows.features[start:end], keys[start:end]) for start, end in bounds(rows.query, len(some.queries))]
    return [
        Trial(features=features, right=np.array([key in right for key in keys], np.bool_), keys=keys, **facts)
        for (features, keys), (_, right, facts) in zip(found, asked, strict=True)
    ]


def ask(index: SearchIndex, query: Query, right: Collection[Key] = (), **facts: object) -> Trial:
    return ask_all(index, [(query, right, facts)])[0]


def linked_trials(index: SearchIndex, corpus: Corpus, pairs: Sequence[Pair], size: int) -> list[Trial]:
    facts = {"corpus": corpus.name, "kind": LINKED, "size": size}
    asked = [(one.query, {one.target.key}, facts | {"for_fitting": one.for_fitting, "pair": one}) for one in pairs]
    return ask_all(index, asked)


def trials_of(corpus: Corpus, foreign: Foreign) -> list[Trial]:
    """Stack Overflow has answers to nearly any question about computers, so nothing is foreign to it."""
    random, size = Random(0), len(corpus.documents)
    linked = {key for pair in corpus.pairs for key in (pair.query.exclude, pair.target.key)}
    others = [one for one in corpus.documents if one.key not in linked]
    with store_of(corpus.documents) as index:
        trials = linked_trials(index, corpus, corpus.pairs, size)
        if corpus.name == "stackoverflow":
            return trials
        trials += _unanswerable(index, corpus, size, random.sample(others, _UNLINKED_QUERIES), foreign)
    for size, (stores, count) in _SMALL_STORES.items():
        for _ in range(stores):
            pairs, drawn = random.sample(corpus.pairs, count), random.sample(others, size)
            some = {name: random.sample(queries, count // 2) for name, queries in foreign.items()}
            # Every document is earlier than every query, or the store would be smaller than it says.
            documents = [replace(one, created_at=None) for one in [*(pair.target for pair in pairs), *drawn[count:]]]
            with store_of(documents) as index:
                trials += linked_trials(index, corpus, pairs, size)
                trials += _unanswerable(index, corpus, size, drawn[:count], some)
    return trials


def invented_trials(foreign: Foreign, encoder: Encoder | None = None) -> Iterator[Trial]:
    """Each store has a ticket for half of the problems. They are asked with their subjects, and as mere messages.

    Some stores have other customers' tickets besides, since a helpdesk has more topics than a project's tracker.
    Problems are for fitting in twos, so that each half has some that are alike. The German tickets never are.
    """
    random = Random(0)
    lay = [
        Document(key=Key(_LAY, str(number)), subject=one.subject, text=one.text)
        for number, one in enumerate(foreign[_LAY, True])
    ]
    for others, has_subject, place, parity in product(([], lay), (True, False), range(3), range(2)):
        problems = [
            [one if has_subject else replace(one, subject="") for one in problem] for problem in invented_problems()
        ]
        stored = {problem[place].key: problem[place] for problem in problems[parity::2]}
        facts = {"corpus": "invented", "size": len(stored) + len(others)}
        with store_of([*stored.values(), *others], encoder=encoder) as index:
            for number, (*english, german) in enumerate(problems):
                right, fitting = stored.keys() & {english[place].key}, number // 2 % 2 == 0
                for ticket in english[:place] + english[place + 1 :]:
                    kind = LINKED if right else UNLINKED
                    yield ask(index, Query.from_ticket(ticket), right, kind=kind, for_fitting=fitting, **facts)
                if place == 0:
                    kind = TWIN if right else f"{TWIN} missing"
                    yield ask(index, Query.from_ticket(german), right, kind=kind, for_fitting=False, **facts)
            for (name, fitting), queries in foreign.items():
                for query in [] if name in (_LAY, HELPDESKS) else random.sample(queries, 20):
                    yield ask(index, query, kind=f"{FOREIGN} {name}", for_fitting=fitting, **facts)


def helpdesk_trials(foreign: Foreign, encoder: Encoder | None = None) -> Iterator[Trial]:
    """Stores of one helpdesk, whole or in part, and of several. Any other message about the same problem is right."""
    random = Random(0)
    for fitting, helpdesks in _halves_of_helpdesks():
        everyone = list(chain.from_iterable(helpdesks))
        stores = [(one, size, 30) for one in helpdesks for size in (1, 3, 5, 10, 10, 30, 70)]
        stores += [(everyone, 300, 150)] * 3 + [(everyone, 1000, 400)]
        for messages, size, count in stores:
            stored, facts = random.sample(messages, size), {"corpus": HELPDESKS, "size": size, "for_fitting": fitting}
            asked = []
            for one in random.sample(messages, count):
                right = {other.key for other in stored if other.key.source == one.key.source} - {one.key}
                asked.append((Query.from_ticket(one), right, facts | {"kind": LINKED if right else UNLINKED}))
            for (name, its_fitting), queries in foreign.items():
                if its_fitting == fitting and name not in (_LAY, HELPDESKS):
                    some = random.sample(queries, count // 4)
                    asked += [(query, (), facts | {"kind": f"{FOREIGN} {name}"}) for query in some]
            if size <= _FEW_TICKETS:  # a larger store has a forgotten password or a refund, as any helpdesk does
                others = random.sample([one for some in helpdesks if some is not messages for one in some], count // 2)
                asked += [(Query.from_ticket(one), (), facts | {"kind": f"{FOREIGN} helpdesk"}) for one in others]
            with store_of(stored, encoder=encoder) as index:
                yield from ask_all(index, asked)


def forum_trials(data: Path, foreign: Foreign) -> Iterator[Trial]:
    """The corpora that are foreign elsewhere are at home here, or their style alone would come to mean foreign."""
    random = Random(0)
    for (name, fitting), sizes in _FORUMS.items():
        posts = questions(data, name, max(sizes) + 50)
        posts = [Document(key=Key(name, str(at)), subject=one.subject, text=one.text) for at, one in enumerate(posts)]
        for size in sizes:
            drawn, facts = random.sample(posts, len(posts)), {"corpus": name, "size": size, "for_fitting": fitting}
            asked = [(Query.from_ticket(one), (), facts | {"kind": UNLINKED}) for one in drawn[-150:]]
            for (other, its_fitting), queries in foreign.items():
                if its_fitting == fitting and other != name:
                    asked += [(one, (), facts | {"kind": f"{FOREIGN} {other}"}) for one in random.sample(queries, 40)]
            with store_of(drawn[:size]) as index:
                yield from ask_all(index, asked)


def care_trials(data: Path, foreign: Foreign, encoder: Encoder | None = None) -> Iterator[Trial]:
    """Any earlier conversation that got the same article is right."""
    found = conversations(data)
    facts = {"corpus": "customer-care", "kind": LINKED, "size": len(found), "for_fitting": False}
    with store_of([one for one, _ in found], encoder=encoder) as index:
        for asking, article in found:
            if right := {one.key for one, other in found if other == article and one.created_at < asking.created_at}:
                yield ask(index, Query.from_ticket(asking), right, **facts)
        for (name, fitting), queries in foreign.items():
            for query in [] if fitting or name == HELPDESKS else queries:
                yield ask(index, query, **facts | {"kind": f"{FOREIGN} {name}"})


def _unanswerable(
    index: SearchIndex, corpus: Corpus, size: int, tickets: Sequence[Document], foreign: Foreign
) -> list[Trial]:
    facts = {"corpus": corpus.name, "size": size}
    asked = [
        (Query.from_ticket(ticket), (), facts | {"kind": UNLINKED, "for_fitting": number % 2 == 0})
        for number, ticket in enumerate(tickets)
    ]
    for (name, fitting), queries in foreign.items():
        shaped = map(_as_message, queries) if corpus.name.endswith("titles") else queries
        asked += [(query, (), facts | {"kind": f"{FOREIGN} {name}", "for_fitting": fitting}) for query in shaped]
    return ask_all(index, asked)


def _as_message(query: Query) -> Query:
    return Query(text=[Passage(query.subject or query.text[0].text[:100])])
