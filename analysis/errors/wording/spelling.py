"""What stays of words through the usual misspellings, the plural, and British or American spelling."""

from functools import lru_cache

_MIN_MISSPELT_CHARS = 5  # shorter words that sound alike are mostly different ones, as `date` and `data` are
_SAME_SOUNDS = [(b"ck", b"k"), *((2 * bytes([letter]), bytes([letter])) for letter in b"cdlmnprst"), (b"s ", b" ")]
_Z_AS_S = bytes.maketrans(b"z", b"s")


def consonants(words: bytes) -> bytes:
    """For a whole text at once. Each word is in lower case and has a space after it."""
    for written, heard in _SAME_SOUNDS:
        words = words.replace(written, heard)
    return words.translate(_Z_AS_S, b"aeiouy")


@lru_cache(maxsize=20_000)
def sound(word: str) -> str:
    if word == "unable":
        return "not"
    if len(word) == _MIN_MISSPELT_CHARS and word.endswith("s"):
        return word[:-1]
    if len(word) < _MIN_MISSPELT_CHARS or not word.isalpha():
        return word
    # Its first vowel is seldom misspelt, and tells `failed` from `fields`.
    return consonants(f"{word} ".encode()).decode().rstrip() + next(filter("aeiouy".__contains__, word), "")
