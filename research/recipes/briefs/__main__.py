"""Rebuilds the sentence classifier of briefs from the public data, in about four minutes on one core."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

from ticketseg.analysis.briefs.classifier import WEIGHTS, Classifier
from ticketseg.analysis.briefs.features import SPECIAL_WORDS, Vocabulary, features_of
from ticketseg.model import Segmenter

from . import tickets, vectors
from .generated import with_attempts
from .network import WIDTH, Example, Source, train

_UNLABELLED = {"jira-titanium": 8000, "stackoverflow": 5000, "invented": 3000}
_TEACHERS = 4


def build(data: Path) -> Classifier:
    """Several networks learn from the labels. The one that ships learns from those, and from their mean verdicts."""
    segmenter = Segmenter.load("open", "cpu")
    known = vectors.vocabulary(data, [ticket.text for ticket in tickets.written()])
    special = np.random.default_rng(0).normal(size=(len(SPECIAL_WORDS), WIDTH))
    start = 0.5 * np.concatenate([special, vectors.reduced(vectors.encode(known), WIDTH)]).astype(np.float32)
    words = [*SPECIAL_WORDS, *known]
    start[:, -len(vectors.FORMS) :] = 2.5 * vectors.forms(words)
    vocabulary = Vocabulary(words)

    def examples(some: Iterable[tickets.Ticket]) -> list[Example]:
        return [Example(features_of([one.passage], vocabulary), one.labels) for one in some]

    labels = tickets.read_labels(tickets.LABELS)
    read = tickets.labelled(data, labels, segmenter)
    others = [one for name, n in _UNLABELLED.items() for one in tickets.unlabelled(data, name, n, labels, segmenter)]
    sources = [
        Source(examples(read), 20),
        Source(examples(tickets.written()), 16),
        Source(examples(tickets.labelled(data, tickets.read_labels(tickets.ATTEMPTS), segmenter)), 12),
        Source(examples(with_attempts([one for one in read if one.id.startswith("invented")], 4000)), 4, 0.5),
        Source(examples(filter(None, map(tickets.by_headings, others))), 4, 0.5),
        Source(examples(tickets.subjects(data, 3000)), 10, 0.4),
    ]
    teachers = [Classifier(words, train(start, sources, 600, seed).exported()) for seed in range(_TEACHERS)]
    taught = [
        Example(features, np.mean([teacher.run(features) for teacher in teachers], axis=0))
        for features, _ in examples(others)
    ]
    sources = [source._replace(per_batch=source.per_batch // 2) for source in sources]
    return Classifier(words, train(start, [*sources, Source(taught, 24)], 1100, seed=0).exported())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m research.recipes.briefs", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the order of sums, and so the result, depends on the number of threads
    build(arguments.data).save(arguments.out)


if __name__ == "__main__":
    main()
