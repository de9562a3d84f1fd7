"""Fits the ranking, a softmax over each query's candidates, and the two chances that make the confidence."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ticketseg.analysis.search.confidence import PAIR, TOPIC, Weights, evidence
from ticketseg.analysis.search.features import BOOSTS, FEATURES, OF_QUERY, OF_TEXTS, UNFITTED
from ticketseg.analysis.search.runs import Floats

from .trials import FOREIGN, HELPDESKS, LINKED, UNLINKED, Trial

_OLD_PAIR_WEIGHT = 3.0
"""Few originals are old. Left at that, nearness in time would bury them, and they are the ones nobody remembers."""
_RIDGE = 0.01
_BOOST_RIDGE = 0.1
_WHOLE_HELPDESK_SIZE, _LARGE_STORE_SIZE, _WHOLE_STORE_SIZE = 70, 300, 5000
_NOT_RANKED = {*OF_QUERY, *UNFITTED, "query_prose", "document_prose"}  # the boosts are relative to prose
_MAY_COUNT_AGAINST = {*BOOSTS, "length", "commonness"}
_PLAIN_RIDGE = 0.5
_MESSAGE_WEIGHT = 0.4
_KEPT_WHEN_PLAIN = 0.4
"""Invented customers repeat each other's words less than real ones do. Left to them, words would count for nothing."""
_SHOWN = 8
_LINKED_SHARE = 0.5
"""Of a tracker's tickets about one problem, triagers are taken to link this share: they link no more of the surest."""
_FOREIGN_WEIGHT, _SMALL_STORE_FOREIGN_WEIGHT, _UNANSWERED_WEIGHT = 1.5, 2.5, 0.5
_WHOLE_STORE_WEIGHT, _TOPIC_STEEPNESS = 4.0, 4.0
"""They make a store silent on a foreign problem, and keep it from doubting one of its own that it can answer."""
_HIDDEN_UNITS, _TOPIC_RIDGE, _TOPIC_STEPS = 10, 6.0, 500


def fit(trials: Sequence[Trial]) -> Weights:
    ranking = fit_ranking(trials).round(2)
    trials = [one for one in trials if one.keys]
    return {
        "ranking": {name: weight for name, weight in zip(FEATURES, ranking.tolist(), strict=True) if weight},
        "pair": dict(zip(PAIR, _fit_pair(trials, ranking).round(3).tolist(), strict=True)),
        "topic": _fit_topic(trials, ranking),
    }


def fit_ranking(trials: Sequence[Trial], without: Collection[str] = ()) -> Floats:
    """On the whole stores alone: in a small one, the original stands out whatever the weights."""
    found = [one for one in trials if one.kind == LINKED and one.right.any()]
    found = [
        one for one in found if one.size >= (_WHOLE_HELPDESK_SIZE if one.corpus == HELPDESKS else _WHOLE_STORE_SIZE)
    ]
    # What is fitted are the weights for a technical text, and what a plain one adds to its share of these.
    to_shipped = np.eye(len(FEATURES))
    for name in OF_TEXTS:
        to_shipped[FEATURES.index(f"plain_{name}"), FEATURES.index(name)] = _KEPT_WHEN_PLAIN - 1
    features, right = np.vstack([one.features for one in found]), np.concatenate([one.right for one in found])
    sizes = np.array([len(one.features) for one in found])
    starts = sizes.cumsum() - sizes
    importance = np.array(
        [(_OLD_PAIR_WEIGHT if one.pair.is_old else 1) if one.pair else _MESSAGE_WEIGHT for one in found]
    )
    ridge = np.array(
        [_BOOST_RIDGE if name in BOOSTS else _PLAIN_RIDGE if "plain" in name else _RIDGE for name in FEATURES]
    )

    def loss(fitted: Floats) -> tuple[float, Floats]:
        weights = to_shipped @ fitted
        scores = features @ weights
        chances = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        chances /= np.add.reduceat(chances, starts).repeat(sizes)
        of_right = np.add.reduceat(chances * right, starts)
        residuals = chances * (1 - right / of_right.repeat(sizes)) * importance.repeat(sizes)
        value = ridge @ weights**2 - importance @ np.log(of_right)
        return value, (residuals @ features + 2 * ridge * weights) @ to_shipped

    # Never may a shared subject, error or meaning weigh against a document, nor being near in time.
    unused, names = {*without, *_NOT_RANKED}, [name.removeprefix("plain_") for name in FEATURES]
    bounds = [(0, 0) if name in unused else (None if name in _MAY_COUNT_AGAINST else 0, None) for name in names]
    return to_shipped @ minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x


def _fit_pair(trials: Sequence[Trial], ranking: Floats) -> Floats:
    """On the first candidates of each trial. Foreign questions are left to the topic, or they would count twice."""
    rows, labels, importance, ceilings = [], [], [], []
    for one in trials:
        if one.kind.startswith(FOREIGN):
            continue
        first = np.argsort(-(one.features @ ranking))[:_SHOWN]
        rows.append(evidence(one.features, one.query, one.size, ranking)[0][first])
        labels += one.right[first].tolist()
        importance += [_weight(one)] * len(first)
        ceilings += [_LINKED_SHARE if one.size >= _WHOLE_STORE_SIZE else 1] * len(first)
    return _network(np.vstack(rows), np.array(labels), np.array(importance), np.array(ceilings))[0][:, 0]


def _fit_topic(trials: Sequence[Trial], ranking: Floats) -> dict[str, list[float]]:
    """A small store may well have nothing on one of its own tickets, and then silence is right too."""
    asked = [one for one in trials if one.corpus != "stackoverflow"]
    asked = [one for one in asked if one.kind != UNLINKED or one.size >= _LARGE_STORE_SIZE]
    at_home = np.array([not one.kind.startswith(FOREIGN) for one in asked])
    foreign = [_FOREIGN_WEIGHT if one.size >= _LARGE_STORE_SIZE else _SMALL_STORE_FOREIGN_WEIGHT for one in asked]
    importance = np.where(at_home, [1 if one.right.any() else _UNANSWERED_WEIGHT for one in asked], foreign)
    importance *= [_weight(one) * (_WHOLE_STORE_WEIGHT if one.size >= _WHOLE_STORE_SIZE else 1) for one in asked]
    rows = np.array([evidence(one.features, one.query, one.size, ranking)[1][0] for one in asked])
    inputs, hidden = _network(rows, at_home, importance, np.ones(len(asked)), _HIDDEN_UNITS, _TOPIC_RIDGE)
    inputs[:, 0] *= _TOPIC_STEEPNESS
    return dict(zip(TOPIC, inputs.round(3).tolist(), strict=True)) | {
        "hidden": (_TOPIC_STEEPNESS * hidden).round(3).tolist()
    }


def _weight(trial: Trial) -> float:
    """Titles repeat their tickets."""
    return 0.4 if trial.corpus.endswith("titles") else 1


def _network(
    rows: Floats, labels: NDArray[np.bool_], importance: Floats, ceilings: Floats, units: int = 0, ridge: float = 1
) -> tuple[Floats, Floats]:
    """A logistic regression, beside which so many hidden units work. The bias is in the first column of `rows`.

    A true row is labelled so with the chance in `ceilings`. Returns the weights of the inputs, and of the units.
    """
    means, spreads = np.r_[0, rows.mean(axis=0)[1:]], np.r_[1, rows.std(axis=0)[1:]]
    standard = (rows - means) / spreads

    def split(weights: Floats) -> tuple[Floats, Floats]:
        return weights[units:].reshape(-1, 1 + units), weights[:units]

    def loss(weights: Floats) -> tuple[float, Floats]:
        of_inputs, of_units = split(weights)
        sums = standard @ of_inputs
        hidden = np.tanh(sums[:, 1:])
        true = expit(sums[:, 0] + hidden @ of_units)
        labelled = (ceilings * true).clip(1e-9, 1 - 1e-9)
        value = ridge * weights @ weights / 2 - importance @ np.log(np.where(labels, labelled, 1 - labelled))
        errors = importance * (labelled - labels) * (1 - true) / (1 - labelled)
        of_sums = errors[:, None] * np.c_[np.ones(len(rows)), of_units * (1 - hidden**2)]
        return value, ridge * weights + np.r_[errors @ hidden, (standard.T @ of_sums).ravel()]

    start = np.random.default_rng(0).normal(0, 0.3, units + rows.shape[1] * (1 + units))
    of_inputs, of_units = split(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _TOPIC_STEPS}).x)
    of_inputs = of_inputs / spreads[:, None]
    of_inputs[0] -= means @ of_inputs
    return of_inputs, of_units
