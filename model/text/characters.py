"""Per-character tables: what kind of character it is, and the one byte that stands for it in a word."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

SPACE, NEWLINE, LOWER, UPPER, DIGIT, UNSPACED, SYMBOL, EDGE_SYMBOL, WIDE_SYMBOL = range(9)

# Punctuation that prose puts around a word, and that a span inside a sentence therefore may leave out.
_EDGE_SYMBOLS = "\"'`()[]{}<>.,;:!?*‘’“”„«»…"
# Thai to Myanmar, kana, Han and Hangul: a command or path may touch these with no space between.
_UNSPACED_SCRIPTS = ((0x0E00, 0x109F), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0xFAFF))
_PLANE_SIZE = 0x10000


def read_characters(text: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The kind and the folded byte of each code point."""
    kinds, folded = _tables()
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
    # Clipping makes everything past the basic plane, which is mostly emoji, one symbol.
    return kinds.take(codes, mode="clip"), folded.take(codes, mode="clip")


@cache
def _tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    characters = [chr(code) for code in range(_PLANE_SIZE)]
    kinds = np.array([_kind(character) for character in characters], np.uint8)
    for first, last in _UNSPACED_SCRIPTS:
        script = kinds[first : last + 1]
        script[script == LOWER] = UNSPACED
    codes = np.array([ord(character.lower()[0]) for character in characters])
    # Storage replaces NUL and surrogates, and the spans must be the same before and after.
    codes[0] = codes[0xD800:0xE000] = 0xFFFD
    folded = np.where(codes < 128, codes, 161 + codes % 94).astype(np.uint8)
    folded[kinds == DIGIT] = ord("0")
    folded[kinds == UNSPACED] = 255
    folded[(folded < 32) & (kinds > NEWLINE)] = 127
    return kinds, folded


def _kind(character: str) -> int:
    if character.isspace():
        return NEWLINE if character == "\n" else SPACE
    category = unicodedata.category(character)
    if category[0] in "LM":
        return UPPER if category == "Lu" else LOWER
    if category == "Nd":
        return DIGIT
    if character in _EDGE_SYMBOLS:
        return EDGE_SYMBOL
    return WIDE_SYMBOL if "\u3000" <= character <= "\u303f" or "\uff00" <= character <= "\uff65" else SYMBOL
