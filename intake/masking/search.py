"""Runs the rules over a text, and hides what they find."""

import fnmatch
import re
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick, Implementation

from ..options import ReadOptions
from ..values.characters import storable
from .finding import MASK, Finding, merged
from .patterns import assignments, commands, payments, syntax, tokens
from .patterns.personal import find_personal
from .prose import logins, mentions, pins, sentences

# A rule runs only on a text that has one of its cues.
_RULES = (
    (tokens.CUES, tokens.find_tokens),
    (syntax.CUES, syntax.find_by_syntax),
    (assignments.CUES, assignments.find_assignments),
    (commands.CUES, commands.find_in_commands),
    (mentions.CUES, sentences.find_in_prose),
    (pins.CUES, pins.find_bare_codes),
    (logins.CUES, logins.find_logins),
)
_MOST_ROUNDS = 8  # keeps the time linear; ordinary text needs two or three
_VISIBLE = re.compile(r"\S+")


def find(text: str, options: ReadOptions) -> list[Finding]:
    """What `mask` hides, in order. Findings do not overlap."""
    return merged(sorted(_search(text, options)[0]))


def mask(text: str, options: ReadOptions) -> str:
    """White space inside a finding stays, so that a private key keeps its lines. Masked text is left as it is."""
    return _search(text, options)[1]


def _search(text: str, options: ReadOptions) -> tuple[list[Finding], str]:
    """A mask changes how its neighbours read, so the search is repeated until it finds nothing new."""
    findings: list[Finding] = []
    for _ in range(_MOST_ROUNDS):
        if found := _candidates(text, options):  # most texts have none, and are spared the sorting
            found = merged(sorted(each for each in found if _is_to_hide(text, each, options)))
        if not found:
            break
        findings += found
        text = _hide(text, found)
    return findings, text


def _is_to_hide(text: str, finding: Finding, options: ReadOptions) -> bool:
    value, allowed = text[finding.start : finding.end], _allow_list(options.mask_allow)
    return bool(value.replace(MASK, "").strip()) and not (allowed and allowed.match(value))


def _hide(text: str, findings: list[Finding]) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end, _ in findings:
        pieces += (text[copied:start], _VISIBLE.sub(lambda word: MASK * len(word[0]), text[start:end]))
        copied = end
    return "".join(pieces) + text[copied:]


def _candidates(text: str, options: ReadOptions) -> list[Finding]:
    found = list(find_personal(text, options.mask_personal)) if options.mask_personal else []
    if options.mask_secrets:
        lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
        cues = set(_cue_finder().find_matches_as_strings(storable(lowered), overlapping=True))
        for rule_cues, rule in _RULES if cues else ():
            if not rule_cues.isdisjoint(cues):
                found += rule(text, lowered, cues)
        found += payments.find_payment_details(text, lowered, cues)
    return found


@cache
def _cue_finder() -> AhoCorasick:
    """One pass finds which of the rules' cue words occur, for a fraction of the cost of searching for each."""
    cues = sorted(payments.CUES.union(mentions.NOUNS, *(cues for cues, _ in _RULES)))
    return AhoCorasick(cues, store_patterns=True, implementation=Implementation.DFA)


@lru_cache(maxsize=8)
def _allow_list(values: tuple[str, ...]) -> re.Pattern[str] | None:
    patterns = (fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", value)) for value in values)
    return re.compile("|".join(patterns)) if values else None
