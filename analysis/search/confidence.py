"""The chance that a candidate is about the query's problem: that the two are alike, and that the store is its place."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .candidates import CANDIDATES
from .features import FEATURES, SHORT_QUERY_TERMS, UNFITTED
from .runs import Floats, Integers, bounds, totals

WEIGHTS_PATH = Path(__file__).with_name("weights.json")
PAIR = ("bias", "share", "plain_share", "meaning", "some_meaning", "document_covered", "plainness", "query_shortness")
"""What two texts say of each other. `share` is the logarithm of the candidate's part in the scores of all."""
_OF_QUERY = ("query_length", "query_shortness", "familiarity", "plainness")
_OF_BEST = ("query_covered", "bm25", "rarest_term", "query_subject_covered")
TOPIC = ("bias", "size", "closest", "closest_three", "nearby", "mutual", *_OF_QUERY, *_OF_BEST)
"""Whether the store is about such things at all. The more tickets, the better the best unrelated one looks. But a
foreign question is further from its candidates than these are from each other, which is `mutual`."""
SAME_ERROR_CONFIDENCE = 0.5
"""The least for two texts with the same specific error, whatever else they say. What else they share adds to it."""

Weights = dict[str, dict[str, Any]]

_NEARBY_RANK = 7
_TERMS_OF_A_PROBLEM = 4
_ALL = 0.99
_SOME_MEANING = 0.4
_LIKENESS_BEYOND_CHANCE = (0.95, 1.15)
"""One foreign question in a hundred comes this close. Such a ticket is shown whatever the store is about."""
_LEAST_CHANCE_BY_LIKENESS = (0.85, 1.45), (0, 0.85)
"""However many rivals it has, or each of the tickets of an outage would be unlikely."""
_FITTED_SIZES = (1, 30_000)
_IS_FITTED = np.array([name not in UNFITTED for name in FEATURES])


@cache
def shipped_weights() -> Weights:
    """Written by `python -m research.benchmarks.retrieval fit`."""
    return json.loads(WEIGHTS_PATH.read_bytes())


def evidence(features: Floats, query: Integers, documents: int, ranking: Floats) -> tuple[Floats, Floats]:
    """`PAIR` for each row, and `TOPIC` for each query. `query` numbers the rows' queries from 0, without gaps."""
    of = dict(zip(FEATURES, features.T, strict=True))
    sizes = np.bincount(query)
    first, queries = sizes.cumsum() - sizes, len(sizes)
    scores = features @ (ranking * _IS_FITTED)
    of["share"] = scores - np.logaddexp.reduceat(scores, first)[query]
    of["meaning"] = meaning = np.maximum(of["meaning"], of["encoder"])
    of["some_meaning"] = meaning.clip(max=_SOME_MEANING)
    of["plain_share"], of["bias"] = of["share"] * of["plainness"], np.ones(len(query))

    by_meaning = meaning[np.lexsort((-meaning, query))]
    # A store of a few tickets is taken to have unrelated ones besides.
    closest = [
        np.where(sizes > rank, by_meaning.take(first + rank, mode="clip"), 0) for rank in range(_NEARBY_RANK + 1)
    ]
    pairs = sizes * (sizes - 1).clip(_NEARBY_RANK)
    mutual = totals(query, of["commonness"], queries) * (sizes - 1).clip(CANDIDATES) / pairs
    size = np.full(queries, math.log(np.clip(documents, *_FITTED_SIZES)))
    topic = [np.ones(queries), size, closest[0], np.mean(closest[:3], axis=0), closest[-1], mutual]
    topic += [of[name][first] for name in _OF_QUERY]
    topic += [np.maximum.reduceat(of[name], first) for name in _OF_BEST]
    return np.column_stack([of[name] for name in PAIR]), np.column_stack(topic)


def confidences(features: Floats, query: Integers, documents: int, ranking: Floats, weights: Weights) -> Floats:
    """For the rows of each query's candidates, the best first."""
    pair, topic = evidence(features, query, documents, ranking)
    of = dict(zip(FEATURES, features.T, strict=True))
    # A word or two name a topic, and not a problem. But whoever types them wants to see what has them all.
    of_a_problem = np.minimum(1, SHORT_QUERY_TERMS * (1 / of["query_shortness"] - 1) / _TERMS_OF_A_PROBLEM)
    likeness: Floats = np.maximum(of["meaning"], of["encoder"]) + of["query_covered"] / 2
    has_keywords = (of_a_problem < _ALL) & (of["query_covered"] > _ALL)
    likeness[has_keywords] = likeness[has_keywords].clip(_LIKENESS_BEYOND_CHANCE[1])
    alike = _logistic(pair @ [weights["pair"][name] for name in PAIR])
    alike = np.maximum(alike, np.interp(likeness, *_LEAST_CHANCE_BY_LIKENESS)) * of_a_problem
    at_home = _logistic(_network(topic, weights["topic"]))[query]
    at_home = np.maximum(at_home, np.interp(likeness, _LIKENESS_BEYOND_CHANCE, (0, 1)))
    chances = _falling(alike * at_home, bounds(query, len(topic)))
    return chances + (1 - chances) * SAME_ERROR_CONFIDENCE * (of["same_error"] > 0)


def _network(topic: Floats, network: dict[str, Any]) -> Floats:
    """Each input has a weight straight to the output, and then one for each hidden unit."""
    sums = topic @ np.array([network[name] for name in TOPIC])
    return sums[:, 0] + np.tanh(sums[:, 1:]) @ np.array(network["hidden"])


def _falling(chances: Floats, runs: Sequence[tuple[int, int]]) -> Floats:
    """Where the ranking, which knows more, puts a less likely one first, they share their mean: isotonic regression."""
    values: list[float] = chances.tolist()
    totals: list[float] = []
    counts: list[int] = []
    for start, end in runs:
        settled = len(totals)
        for total in values[start:end]:
            count = 1
            while len(totals) > settled and totals[-1] * count < total * counts[-1]:
                total, count = total + totals.pop(), count + counts.pop()
            totals.append(total)
            counts.append(count)
    return np.divide(totals, counts).repeat(counts)


def _logistic(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2
