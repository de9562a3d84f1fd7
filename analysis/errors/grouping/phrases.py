"""A text is indexed by its phrases: the hashes of each two words in a row, and of what may be an error code.

Small words and vowels are left out, so that a message has the same phrases when a person has typed it again.
"""

import re
from functools import lru_cache
from itertools import filterfalse, pairwise
from zlib import crc32

from ..wording.spelling import consonants, sound
from ..wording.terms import Wording
from ..wording.tokens import UNSPACED, Kind
from ..wording.vocabulary import LIGHT

_LOW_BITS = 2**31 - 1  # each fits a signed integer of 32 bits
_LIGHT = frozenset(word.encode() for word in LIGHT)
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")  # a first character outside the repetition is found faster
_NO_WORD = re.compile(rf"[^\w{UNSPACED}]")
_UNSPACED = re.compile(f"([{UNSPACED}])")
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_'" else 32 for byte in range(256))
_CLITIC = re.compile(rb"'(?:(?:s|re|ve|m|ll)(?= ))?")
_NEGATED = {
    f" {verb}{ending}".encode(): f" {verb} not".encode()
    for verb, ending in [("can", "not"), ("can", "t"), *((verb, "nt") for verb in ("could", "does", "did", "is", "do"))]
}
_NEGATION = re.compile(b"(?:" + b"|".join(_NEGATED) + b")(?= )")
# With two digits, it could as well be a model's name or a postcode, unless it follows a word such as `error`.
_NUMBERED_CODE = re.compile(
    r"\b(?:(?:err|error|fault|code)\W{1,3}(?:(?:code|number|no)\W{1,3})?(\d{4,6}|[a-z]{1,2}-?\d\d)"
    r"|([a-z]{1,7}+-?\d{3,7}[a-z]?|0x[0-9a-f]{8}))\b"
)
_DIGITS_OF_CODE = re.compile(r"[0-9](?:(?<=[a-z]\d)\d|(?<=[a-z]-\d)\d|\d{3}|x)")  # far quicker to look for
_CHARS_BEFORE_DIGITS = 30
_NAMED_CODE = re.compile(r"\b(?:(?:[a-z]++_){0,8}err(?:or)?(?:_[a-z\d]++)++|(?:[a-z]++_){2,8}error)\b")


def in_text(text: str) -> set[int]:
    plain = text.casefold()
    codes = _numbered_codes(plain)
    if "_" in plain and "err" in plain:
        codes += _NAMED_CODE.findall(plain)
    return {*of_words(_words(plain)), *map(of_code, codes)}


def of_words(words: list[bytes]) -> list[int]:
    telling = b" ".join([b"", *filterfalse(_LIGHT.__contains__, words), b""]).replace(b" unable ", b" not ")
    return [crc32(phrase) & _LOW_BITS for phrase in map(b" ".join, pairwise(consonants(telling).split()))]


def words_in(text: str) -> set[int]:
    """The hashes of its single words, which are too many to index."""
    return set(map(of_word, _words(text.casefold())))


@lru_cache(maxsize=20_000)
def of_word(word: bytes) -> int:
    return crc32(sound(word.decode()).encode())


def of_code(code: str) -> int:
    return crc32(code.replace("-", "").encode()) & _LOW_BITS


def indexed_code(wording: Wording) -> str | None:
    """Its only code, if a text that mentions it has it among its phrases."""
    codes = {term[1:] for term in wording if term[0] == Kind.CODE}
    code = codes.pop() if len(codes) == 1 else None
    return code if code and of_code(code) in in_text(f"error {code}") else None


def _numbered_codes(plain: str) -> list[str]:
    codes, position = list[str](), 0
    while digits := _DIGITS_OF_CODE.search(plain, position):
        start = max(position, digits.start() - _CHARS_BEFORE_DIGITS)
        if not (found := _NUMBERED_CODE.search(plain, start)):
            break
        codes.append(found[1] or found[2])
        position = found.end()
    return codes


def _words(plain: str) -> list[bytes]:
    """As `plain_words` gives them, but for a whole text at once."""
    if not plain.isascii():
        plain = _NOT_ASCII.sub(_spaced, plain.replace("’", "'").replace("´", "'"))
    data = plain.encode(errors="replace").translate(_SPACES) + b" "
    if b"'" in data:
        data = _CLITIC.sub(b" ", data.replace(b"can't", b"can not").replace(b"n't", b" not"))
    return (
        _NEGATION.sub(lambda found: _NEGATED[found[0]], b" " + data).split()
        if b"nt " in data or b"nnot " in data
        else data.split()
    )


def _spaced(found: re.Match[str]) -> str:
    """With a space for each sign, and around each character that is a word by itself."""
    return " ".join(_UNSPACED.split(_NO_WORD.sub(" ", found[0])))
