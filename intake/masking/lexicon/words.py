"""How usual a word is in the languages that are written in Latin, Greek or Cyrillic letters.

`words.bin` is a Bloom filter, so it needs no parsing and little memory. `scripts/build_word_filter.py` writes it from
the lists of wordfreq 3.1 by Robyn Speer (CC BY-SA 4.0), whose sources are credited in docs/reference/masking.md.
"""

import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from hashlib import blake2b
from pathlib import Path

FILTER_PATH = Path(__file__).with_name("words.bin")
PROBES = 8


class Frequency(IntEnum):
    """A word in one class is in all lower ones too."""

    KNOWN = 1
    COMMON = 2
    FUNCTION_WORD = 3


def is_word(word: str, at_least: Frequency = Frequency.KNOWN) -> bool:
    """Wrongly true for about 3 in 1,000 other strings."""
    bits = _filter()
    return all(bits[bit >> 3] >> (bit & 7) & 1 for bit in bits_of(word, at_least, len(bits) * 8))


def fold(word: str) -> str:
    """Without case and accents, which people leave out."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFD", word.casefold().replace("ı", "i").replace("ł", "l").replace("đ", "d"))
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def bits_of(word: str, frequency: Frequency, size_bits: int) -> Iterator[int]:
    digest = blake2b(f"{frequency:d}{fold(word)}".encode(errors="replace"), digest_size=8).digest()
    first, step = int.from_bytes(digest[:4]), int.from_bytes(digest[4:]) | 1
    return ((first + probe * step) % size_bits for probe in range(PROBES))


@cache
def _filter() -> bytes:
    return FILTER_PATH.read_bytes()
