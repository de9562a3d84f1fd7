"""Prints how well weights rank, stay silent and are calibrated, on trials that they were not fitted on."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ticketseg.analysis.search.confidence import Weights, confidences
from ticketseg.analysis.search.ranking import ranking_of
from ticketseg.analysis.search.runs import Floats
from ticketseg.services.settings import Settings

from .trials import FOREIGN, LINKED, TWIN, Trial

DEPTH = 50
_SHOWN = 5
_FLOOR = Settings.model_fields["min_confidence"].default
_BINS = (_FLOOR, 0.1, 0.3, 0.6, 1.01)


def reciprocal_ranks(trials: Sequence[Trial], ranking: Floats) -> Floats:
    """0 for an original that is not among the first `DEPTH`. A tie counts against it."""
    ranks = np.full(len(trials), np.inf)
    for number, one in enumerate(trials):
        if one.right.any():
            scores = one.features @ ranking
            ranks[number] = 1 + np.count_nonzero(scores[~one.right] >= scores[one.right].max())
    return (ranks <= DEPTH) / ranks


def gain(better: Floats, worse: Floats) -> str:
    """With its 95% bootstrap interval."""
    resamples = np.random.default_rng(0).integers(len(better), size=(2000, len(better)))
    low, high = np.percentile((better - worse)[resamples].mean(axis=1), [2.5, 97.5])
    return f"{(better - worse).mean():+.3f} [{low:+.3f}, {high:+.3f}]"


def print_quality(title: str, trials: Sequence[Trial], weights: Weights) -> None:
    print(f"\n{title}")
    ranking = ranking_of(weights)
    grouped: defaultdict[tuple[str, int, str], list[Trial]] = defaultdict(list)
    pooled: defaultdict[tuple[str, int], list[tuple[float, bool]]] = defaultdict(list)
    for one in trials:
        size = round(one.size, -1) if one.corpus == "invented" else one.size
        is_small_and_foreign = one.size < 1000 and one.kind.startswith(FOREIGN) and one.corpus.startswith("jira")
        grouped[one.corpus, size, FOREIGN if is_small_and_foreign else one.kind].append(one)
    for (corpus, size, kind), some in sorted(grouped.items()):
        shown = [_shown(one, ranking, weights) for one in some]
        pooled[corpus, size] += [hit for hits in shown for hit in hits]
        figures = f"any shown {np.mean([bool(hits) for hits in shown]):.1%}"
        if kind in (LINKED, TWIN):
            ranks = reciprocal_ranks(some, ranking)
            figures = f"MRR {ranks.mean():.3f}, in the first five {(ranks >= 1 / _SHOWN).mean():.1%}, "
            figures += f"among those shown {np.mean([any(right for _, right in hits) for hits in shown]):.1%}"
        print(f"  {corpus} of {size}, {len(some)} {kind}: {figures}")
    for (corpus, size), hits in pooled.items():
        said, right = np.array(hits, np.float64).reshape(-1, 2).T
        bins = [inside for low, high in pairwise(_BINS) if (inside := (low <= said) & (said < high)).any()]
        told = (f"{said[inside].mean():.2f} -> {right[inside].mean():.2f} ({inside.sum()})" for inside in bins)
        print(f"  {corpus} of {size}, confidence -> share right:", *told, sep="  ")


def _shown(trial: Trial, ranking: Floats, weights: Weights) -> list[tuple[float, bool]]:
    if not trial.keys:
        return []
    order = np.argsort(-(trial.features @ ranking))
    chances = confidences(trial.features[order], trial.query, trial.size, ranking, weights)
    return [hit for hit in zip(chances, trial.right[order], strict=True) if hit[0] >= _FLOOR][:_SHOWN]
