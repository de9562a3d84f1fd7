"""Finds each piece's row in the table of fastText vectors."""

import numpy as np
from numpy.typing import NDArray

from .hashing import Hashes, buckets, hash_ranges
from .tokens import Indices, Tokens

SUFFIX_BITS = 13
SLOT_BITS = 20
_SUFFIX_LENGTH = 3


class Vocabulary:
    """Known pieces come first, the most frequent leading. After them is a row for each bucket of unknown endings."""

    def __init__(self, hashes: Hashes) -> None:
        self.hashes = hashes
        self._slots = np.zeros(1 << SLOT_BITS, np.int32)
        self._slots[buckets(hashes, SLOT_BITS)] = np.arange(len(hashes))

    def rows(self, tokens: Tokens) -> Indices:
        hashes = hash_ranges(tokens.folded, tokens.piece_starts, tokens.piece_ends)
        rows = self._slots[buckets(hashes, SLOT_BITS)].astype(np.int64)
        unknown = np.flatnonzero(self.hashes[rows] != hashes)
        endings = suffix_buckets(tokens.folded, tokens.piece_starts[unknown], tokens.piece_ends[unknown])
        rows[unknown] = len(self.hashes) + endings
        return rows


def suffix_buckets(data: NDArray[np.uint8], starts: Indices, ends: Indices) -> Indices:
    return buckets(hash_ranges(data, np.maximum(starts, ends - _SUFFIX_LENGTH), ends), SUFFIX_BITS)
