"""The word lists of `vocabulary.toml`, which says what each is for."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

from ....intake.masking.lexicon.words import is_word

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _words(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].casefold().split())


def _phrases(name: str) -> re.Pattern[str]:
    """Finds them in words that are joined by spaces."""
    return re.compile(rf"(?<!\S)(?:{'|'.join(sorted(_LISTS[name], key=len, reverse=True))})(?!\S)")


FILLER = _words("filler")
JOINING = _words("joining")
LIGHT = _words("light") | JOINING
EMPTY = _words("empty")
FAILURE = _words("failure")
THINGS = _words("things")
COUNTED = _words("counted")
CALENDAR = _words("calendar")
OWNERS = _words("owners")
CODE_NOUNS = _words("code_nouns")
SCHEMA_NOUNS = _words("schema_nouns")
SLIPS = _words("slips")
ABSENCES = _words("absences")
ASSERTIONS = _words("assertions")
MISUSES = _words("misuses") | SLIPS
STEPS = _words("steps")
VAGUE_CODES = _words("vague_codes")
CONSEQUENCES = _words("consequences")
ADVICE = _words("advice") | CONSEQUENCES
BANNER = _phrases("banners")
SYMPTOM = _phrases("symptoms")
EXHAUSTION = _phrases("exhaustion")
SUCCESS = _phrases("successes")
NAMELESS = _phrases("nameless")

is_known = lru_cache(maxsize=50_000)(is_word)
"""Whether a word is in the dictionary, and how often it is used."""
