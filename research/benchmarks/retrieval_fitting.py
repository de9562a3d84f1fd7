"""Fits the ranking's weights: a softmax over each query's candidates, with the right one as its label."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ticketseg.analysis.search import SearchIndex
from ticketseg.analysis.search.candidates import Floats
from ticketseg.analysis.search.features import BOOSTS, FEATURES, compare

from .retrieval_corpora import Pair

OLD_DAYS = 365
_OLD_PAIR_WEIGHT = 3.0
"""Few originals are old. Left at that, nearness in time would bury them, and they are the ones nobody remembers."""
_RIDGE = 0.01
_BOOST_RIDGE = 0.1


@dataclass(frozen=True)
class Example:
    features: Floats
    """A row for each candidate."""
    right: int | None
    """None when the first stage missed the target."""
    old: bool


def is_old(pair: Pair) -> bool:
    before, created_at = pair.query.before, pair.target.created_at
    return before is not None and created_at is not None and (before - created_at).days >= OLD_DAYS


def example_of(index: SearchIndex, pair: Pair) -> Example:
    candidates = index.candidates(pair.query)
    if not candidates.records:
        return Example(np.zeros((0, len(FEATURES))), None, is_old(pair))
    comparison = compare(candidates)
    keys = [candidates.records[place].key_and_subject()[0] for place in comparison.record]
    return Example(comparison.features, keys.index(pair.target.key) if pair.target.key in keys else None, is_old(pair))


def rank_of(example: Example, weights: Floats) -> float:
    """Infinite for a target that was missed. A tie counts against it."""
    scores = example.features @ weights
    return np.inf if example.right is None else np.count_nonzero(scores >= scores[example.right])


def fit(examples: Sequence[Example], without: Collection[str] = ()) -> Floats:
    found = [example for example in examples if example.right is not None]
    features = np.vstack([example.features for example in found])
    sizes = np.array([len(example.features) for example in found])
    starts = sizes.cumsum() - sizes
    right = starts + [example.right for example in found]
    importance = np.array([_OLD_PAIR_WEIGHT if example.old else 1.0 for example in found])
    ridge = np.array([_BOOST_RIDGE if name in BOOSTS else _RIDGE for name in FEATURES])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        totals = np.logaddexp.reduceat(scores, starts)
        residuals = np.exp(scores - totals.repeat(sizes)) * importance.repeat(sizes)
        residuals[right] -= importance
        value = importance @ (totals - scores[right]) + ridge @ weights**2
        return value, residuals @ features + 2 * ridge * weights

    # Only boosts and length may weigh against a document: never a shared subject or error, nor being near in time.
    bounds = [(0, 0) if name in without else (None if name in {*BOOSTS, "length"} else 0, None) for name in FEATURES]
    return minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B", bounds=bounds).x
