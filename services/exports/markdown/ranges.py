"""Arithmetic on ranges that are ordered and do not overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter

from ....schemas.spans import Range, trimmed


def overlapping(ranges: Sequence[Range], start: int, end: int) -> Sequence[Range]:
    return ranges[bisect_right(ranges, start, key=itemgetter(1)) : bisect_left(ranges, end, key=itemgetter(0))]


def outside(ranges: Sequence[Range], start: int, end: int) -> Iterator[Range]:
    """What the ranges leave uncovered between `start` and `end`."""
    for first, last in [*overlapping(ranges, start, end), (end, end)]:
        if start < first:
            yield start, first
        start = last


def without(text: str, ranges: Sequence[Range], cuts: Sequence[Range]) -> tuple[str, list[Range]]:
    """The text less the cuts, and where the ranges are then."""
    removed = [0, *accumulate(end - start for start, end in cuts)]

    def moved(offset: int) -> int:
        before = bisect_left(cuts, offset, key=itemgetter(0))
        return max(offset, cuts[before - 1][1]) - removed[before] if before else offset

    rest = "".join(text[start:end] for start, end in outside(cuts, 0, len(text)))
    places = (trimmed(rest, moved(start), moved(end)) for start, end in ranges)
    return rest, [(start, end) for start, end in places if start < end]
