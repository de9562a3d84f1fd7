"""The public corpora as the papers' recipes use them."""

import json
from dataclasses import astuple, dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from ticketseg.intake.markup import to_text
from ticketseg.schemas.updates import PartText

from .common import records

_SPLIT_CHARS = {"test": 2_000_000, "development": 2_000_000, "training": 10_000_000}
_OTHER_CORPORA = {"github-issues": 6000, "redash-forum": 3000, "jira-apache": 6000, "jira-titanium": 3000}
_MAX_CHARS = 20_000


@dataclass(frozen=True)
class Marked:
    """Stack Overflow's questions in Chrupała's split, and a corpus that has nothing of the two held-out sets."""

    test: list[PartText]
    development: list[PartText]
    training: list[PartText]
    corpus: list[PartText]


def marked_texts(data: Path, work: Path) -> Marked:
    path = work / "marked.json"
    if not path.exists():
        path.write_text(json.dumps(astuple(_convert(data))), encoding="utf-8")
    sets = json.loads(path.read_bytes())
    return Marked(*([PartText(text, *(tuple(map(tuple, r)) for r in ranges)) for text, *ranges in s] for s in sets))


def _convert(data: Path) -> Marked:
    random = Random(0)
    threads = list({thread["id"]: thread for thread in _posts(data / "stackoverflow")}.values())
    random.shuffle(threads)
    questions = [to_text(thread["body"], "html") for thread in threads]
    ends = list(accumulate(len(question.text) for question in questions))
    cuts = [0, *(sum(end <= limit for end in ends) for limit in accumulate(_SPLIT_CHARS.values()))]
    test, development, training = (questions[cuts[at] : cuts[at + 1]] for at in range(3))

    corpus = questions[cuts[2] :]
    corpus += [to_text(answer["body"], "html") for thread in threads[cuts[2] :] for answer in thread["answers"]]
    for name, count in _OTHER_CORPORA.items():
        corpus += _converted(random.sample(_posts(data / name), count))
    random.shuffle(corpus)
    # First, since a model that takes only some of the corpus should have all that is about Ubuntu.
    corpus = _converted(_posts(data / "askubuntu-posts")) + corpus
    corpus = [part for part in corpus if len(part.text) <= _MAX_CHARS]
    return Marked(*([part for part in parts if part.text.strip()] for parts in (test, development, training, corpus)))


def _converted(posts: list[dict[str, Any]]) -> list[PartText]:
    return [to_text(post["body"] or "", post["format"]) for post in posts]


def _posts(folder: Path) -> list[dict[str, Any]]:
    return [record for record in records(*sorted(folder.glob("*.jsonl.gz"))) if "body" in record]
