"""Masks credentials, and personal data on request. A mask keeps the length, so offsets hold."""

import fnmatch
import re
from collections.abc import Iterator
from functools import lru_cache

from ahocorasick_rs import AhoCorasick

from ..characters import storable
from ..options import ReadOptions
from . import assignments, syntax, tokens
from .finding import MASK, Finding
from .personal import find_personal

__all__ = ["Finding", "find", "mask"]

# One pass finds which of the rules' cue words occur, for a tenth of the cost of searching for each.
_CUES = AhoCorasick(sorted(tokens.CUES | syntax.CUES | assignments.CUES))
_VISIBLE = re.compile(r"\S+")


def find(text: str, options: ReadOptions) -> list[Finding]:
    """What `mask` hides, in order. Findings may overlap."""
    allowed = _allow_list(options.mask_allow)
    return sorted(
        finding
        for finding in _candidates(text, options)
        if not (allowed and allowed.match(text[finding.start : finding.end]))
    )


def mask(text: str, options: ReadOptions) -> str:
    """White space inside a finding stays, so that a private key keeps its lines."""
    pieces: list[str] = []
    copied = 0
    for start, end, _ in find(text, options):
        if end > copied:
            start = max(start, copied)
            pieces += (text[copied:start], _VISIBLE.sub(lambda word: MASK * len(word[0]), text[start:end]))
            copied = end
    return "".join(pieces) + text[copied:]


def _candidates(text: str, options: ReadOptions) -> Iterator[Finding]:
    if options.mask_secrets:
        lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
        if cues := set(_CUES.find_matches_as_strings(storable(lowered), overlapping=True)):
            yield from tokens.find_tokens(text, cues)
            yield from syntax.find_by_syntax(text, lowered, cues)
            yield from assignments.find_assignments(text, lowered, cues)
    yield from find_personal(text, options.mask_personal)


@lru_cache(maxsize=8)
def _allow_list(values: tuple[str, ...]) -> re.Pattern[str] | None:
    patterns = (fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", value)) for value in values)
    return re.compile("|".join(patterns)) if values else None
