"""Hashes many short byte strings at once, by their length and their first and last eight bytes."""

import numpy as np
from numpy.typing import NDArray

from .tokens import Indices

Hashes = NDArray[np.uint64]

_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)


def hash_ranges(data: NDArray[np.uint8], starts: Indices, ends: Indices) -> Hashes:
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    eight_bytes_at = np.ndarray((len(data),), "<u8", padded, strides=(1,))
    lengths = ends - starts
    hashes = (eight_bytes_at[starts] & _FIRST_BYTES.take(lengths, mode="clip")) * _MIXERS[0]
    long = np.flatnonzero(lengths > 8)
    hashes[long] += (eight_bytes_at[ends[long] - 8] + lengths[long].astype(np.uint64)) * _MIXERS[1]
    return (hashes ^ (hashes >> np.uint64(32))) * _MIXERS[1]


def buckets(hashes: Hashes, bits: int) -> Indices:
    return (hashes >> np.uint64(64 - bits)).view(np.int64)
