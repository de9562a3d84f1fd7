"""Soft precision and recall, by equations 5 to 7 of Chauhan and Gupta (2020), and the figures to read beside them.

Overlap is counted in characters that are not white space, so that no tokenizer takes part. Prose does not count.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from ...schemas.spans import Label, Mark, Span
from .examples import Example

PROSE = "prose"
_RESAMPLES = 2000
_CONFIDENCE_BINS = 10


@dataclass(frozen=True, slots=True)
class Overlap:
    """How one span is shared among the other side's labels, with the rest under `prose`."""

    label: Label
    shares: dict[str, float]
    is_exact: bool

    @property
    def right(self) -> float:
        return self.shares.get(self.label, 0.0)

    @property
    def is_mostly_right(self) -> bool:
        """What a span's confidence is the chance of."""
        return self.right >= 0.5


@dataclass(frozen=True, slots=True)
class Comparison:
    example: Example
    spans: Sequence[Span]
    wanted: list[Overlap]
    found: list[Overlap]

    @property
    def loss(self) -> float:
        """In spans, missed and wrong ones together."""
        return sum(1 - overlap.right for overlap in (*self.wanted, *self.found))


def compare(example: Example, spans: Sequence[Span]) -> Comparison:
    wanted, found = overlaps(example, [Mark(span.start, span.end, span.label) for span in spans])
    return Comparison(example, spans, wanted, found)


def overlaps(example: Example, spans: Sequence[Mark]) -> tuple[list[Overlap], list[Overlap]]:
    """Of the example's spans by these, and of these by the example's."""
    visible = [0, *accumulate(not character.isspace() for character in example.text)]
    wanted, found = (
        [Mark(visible[start], visible[end], label) for start, end, label in side if visible[start] < visible[end]]
        for side in (example.spans, spans)
    )
    return [_overlap(span, found) for span in wanted], [_overlap(span, wanted) for span in found]


def _overlap(span: Mark, others: Sequence[Mark]) -> Overlap:
    chars: Counter[str] = Counter()
    for other in others:
        chars[other.label] += max(0, min(span.end, other.end) - max(span.start, other.start))
    length = span.end - span.start
    chars[PROSE] = length - chars.total()
    return Overlap(span.label, {label: count / length for label, count in chars.items()}, span in others)


def score(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    wanted = [overlap for comparison in comparisons for overlap in comparison.wanted]
    found = [overlap for comparison in comparisons for overlap in comparison.found]

    def soft(label: Label | None) -> dict[str, float]:
        return f_score(*([o.right for o in side if label in (None, o.label)] for side in (found, wanted)))

    return {
        "tickets": len(comparisons),
        "soft": soft(None),
        "soft_f1_interval": _bootstrap_interval(comparisons),
        "exact": f_score(*([overlap.is_exact for overlap in side] for side in (found, wanted))),
        "untyped": f_score(*([1 - overlap.shares[PROSE] for overlap in side] for side in (found, wanted))),
        "span_ratio": round(len(found) / max(1, len(wanted)), 2),
        "by_label": {label.value: soft(label)["f1"] for label in Label},
        "confusion": _confusion(wanted, found),
        "calibration_error": _calibration_error([span.confidence for c in comparisons for span in c.spans], found),
    }


def f_score(found: Sequence[float], wanted: Sequence[float]) -> dict[str, float]:
    precision, recall = sum(found) / max(1, len(found)), sum(wanted) / max(1, len(wanted))
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"p": round(100 * precision, 2), "r": round(100 * recall, 2), "f1": round(100 * f1, 2)}


def _bootstrap_interval(comparisons: Sequence[Comparison]) -> list[float]:
    """The middle 95% of the soft F1 of tickets drawn with replacement."""
    sums = np.array([[(sum(o.right for o in side), len(side)) for side in (c.found, c.wanted)] for c in comparisons])
    random = np.random.default_rng(0)
    drawn = np.array([sums[random.integers(len(sums), size=len(sums))].sum(0) for _ in range(_RESAMPLES)])
    precision, recall = (drawn[..., 0] / drawn[..., 1].clip(1)).T
    f1 = 200 * precision * recall / (precision + recall).clip(1e-9)
    return [round(float(bound), 1) for bound in np.percentile(f1, (2.5, 97.5))]


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """The middle 95% of the mean of the values, drawn with replacement."""
    means = np.random.default_rng(0).choice(np.array(values), (_RESAMPLES, len(values))).mean(1)
    return float(np.percentile(means, 2.5)), float(np.percentile(means, 97.5))


def _confusion(wanted: Sequence[Overlap], found: Sequence[Overlap]) -> dict[str, dict[str, float]]:
    """In spans: by the true label, then by what was found there."""

    def total(side: Iterable[Overlap], label: str, other: str) -> float:
        return round(sum(overlap.shares.get(other, 0.0) for overlap in side if overlap.label == label), 1)

    names = [label.value for label in Label]
    rows = {name: {other: total(wanted, name, other) for other in (*names, PROSE)} for name in names}
    return rows | {PROSE: {name: total(found, name, PROSE) for name in names}}


def _calibration_error(confidences: Sequence[float], found: Sequence[Overlap]) -> float:
    """The expected calibration error, over bins of equal width."""
    chances = np.array(confidences, np.float64)
    bins = (chances * _CONFIDENCE_BINS).astype(np.int64).clip(max=_CONFIDENCE_BINS - 1)
    gaps = np.bincount(bins, chances - np.array([overlap.is_mostly_right for overlap in found], np.float64))
    return round(float(np.abs(gaps).sum()) / max(1, len(found)), 3)
