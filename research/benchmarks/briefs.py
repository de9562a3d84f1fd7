"""Measures briefs: the classifier's accuracy and cost, and what the digests of long tickets keep.

The labels in `briefs.jsonl` are model-made, for Firefox's, Redash's and Apache's tickets, which are not trained on.
Their part `choose` serves to compare classifiers. The part `report` and `observed-behaviour` serve only to report.
"""

import argparse
import gc
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ticketseg.analysis.briefs import Part, brief_of, briefs_of
from ticketseg.analysis.briefs import Ticket as Thread
from ticketseg.analysis.briefs.classifier import KINDS, WEIGHTS, Classifier
from ticketseg.analysis.briefs.parts import read
from ticketseg.analysis.briefs.statements import Statements, find_statements
from ticketseg.model import Segmenter
from ticketseg.schemas.briefs import DIGEST_CHARS
from ticketseg.schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ticketseg.schemas.spans import Range

from ..recipes.briefs.tickets import Ticket, corpus, labelled, read_labels, segmented
from .common import report

_LABELS = Path(__file__).with_name("briefs.jsonl")
_TIMED_CORPORA = ("jira-apache", "redash-forum", "firefox-support")
_BATCH = 200  # as in the retrieval stage
_LONG_CHARS = 10_000


def _parts(ticket: Ticket) -> list[Part]:
    return [Part(SUBJECT_PART, ticket.subject), Part(DESCRIPTION_PART, ticket.text, ticket.spans)]


def _statements(ticket: Ticket, classifier: Classifier) -> Statements:
    return find_statements([read(_parts(ticket))], classifier)[0]


def _share(hits: Sequence[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} of {len(hits)}"


def sentences(tickets: Sequence[Ticket], classifier: Classifier) -> None:
    """Over the sentences of the descriptions, as a brief lists them."""
    found = [_statements(ticket, classifier) for ticket in tickets]
    for column, kind in enumerate(KINDS):
        right = listed = wanted = 0
        for ticket, statements in zip(tickets, found, strict=True):
            starts = {one.start for one in statements[column] if one.part_id == DESCRIPTION_PART}
            true = {one.start for one, labels in zip(ticket.sentences, ticket.labels, strict=True) if labels[column]}
            right, listed, wanted = right + len(starts & true), listed + len(starts), wanted + len(true)
        scores = f"{2 * right / (listed + wanted):.2f}, {right / listed:.2f}, {right / wanted:.2f}"
        report(f"`{kind}`: F1, precision and recall, for {wanted} sentences in {len(tickets)} tickets", scores)


def observed_behaviour(data: Path, classifier: Classifier, segmenter: Segmenter) -> None:
    """A report without a symptom is a miss, and so is one whose subject had to stand in."""
    reports = corpus(data, "observed-behaviour")
    by_brief: list[bool] = []
    by_place: list[bool] = []
    for ticket in segmented(reports, segmenter):
        observed = reports[ticket.id]["observed"]
        first = [one for one in _statements(ticket, classifier).symptom[:1] if one.part_id == DESCRIPTION_PART]
        by_brief.append(any(_lies_in(one.start, one.end, observed) for one in first))
        by_place.append(any(_lies_in(one.start, one.end, observed) for one in ticket.sentences[:1]))
    report("The first `symptom` is observed behaviour", _share(by_brief))
    report("The first sentence is", _share(by_place))


def _lies_in(start: int, end: int, ranges: Sequence[Range]) -> bool:
    """With more than half of its characters."""
    return 2 * sum(max(0, min(end, stop) - max(start, begin)) for begin, stop in ranges) > end - start


def _milliseconds(work: Callable[[Sequence[Ticket]], object], tickets: Sequence[Ticket], at_once: int) -> str:
    """Of processor time for a ticket. The least of three rounds."""
    rounds: list[float] = []
    for _ in range(3):
        began = time.process_time()
        for first in range(0, len(tickets), at_once):
            work(tickets[first : first + at_once])
        rounds.append(time.process_time() - began)
    return f"{1000 * min(rounds) / len(tickets):.2f}"


def cost(data: Path, classifier: Classifier, segmenter: Segmenter) -> None:
    steps: list[Callable[[Sequence[Ticket]], object]] = [
        lambda some: classifier.chances([one.passage for one in some]),
        lambda some: find_statements([read(_parts(one)) for one in some], classifier),
        lambda some: briefs_of([Thread(_parts(one)) for one in some]),
    ]
    for name in _TIMED_CORPORA:
        tickets = segmented(dict(random.Random(0).sample(sorted(corpus(data, name).items()), 1000)), segmenter)
        gc.freeze()  # as in a worker
        for at_once in (_BATCH, 1):
            report(
                f"Milliseconds a ticket of {name}, {at_once} at once: classifier, with cutting and picking, all",
                ", ".join(_milliseconds(step, tickets, at_once) for step in steps),
            )


def digests(data: Path, segmenter: Segmenter) -> None:
    """Intact is word for word, as the brief's own fields have it."""
    raw = corpus(data, "jira-apache") | corpus(data, "stackoverflow")
    long = sorted((key, one) for key, one in raw.items() if len(one["body"]) >= _LONG_CHARS)
    tickets = segmented(dict(random.Random(0).sample(long, 400)), segmenter)
    briefs = [brief_of(_parts(ticket)) for ticket in tickets]
    report(
        f"Mean length of long tickets, and of their digests of at most {DIGEST_CHARS}",
        ", ".join(
            f"{sum(map(len, texts)) / len(texts):,.0f}"
            for texts in ([one.text for one in tickets], [one.digest for one in briefs])
        ),
    )
    for name, lists in (("first error", [one.errors[:1] for one in briefs]), ("request", [one.ask for one in briefs])):
        kept = [
            any(" ".join(one.text.split()) in " ".join(brief.digest.split()) for one in excerpts)
            for brief, excerpts in zip(briefs, lists, strict=True)
            if excerpts
        ]
        report(f"Their digest has the {name} intact", _share(kept))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m research.benchmarks.briefs", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("--part", choices=("choose", "report"), default="report")
    arguments = parser.parse_args()
    classifier, segmenter = Classifier.load(arguments.weights), Segmenter.load(device="cpu")
    labels = {key: one for key, one in read_labels(_LABELS).items() if one["part"] == arguments.part}
    print("| Measure | Figure |\n|---|---|")
    sentences(labelled(arguments.data, labels, segmenter), classifier)
    if arguments.part == "report":
        observed_behaviour(arguments.data, classifier, segmenter)
        cost(arguments.data, classifier, segmenter)
        digests(arguments.data, segmenter)


if __name__ == "__main__":
    main()
