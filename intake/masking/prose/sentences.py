"""Finds each mention of a secret, and hands the text around it to the rules for that kind of secret."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

from ..finding import Finding
from ..lexicon.grammar import ANY_LANGUAGE, Role, roles_of
from ..lexicon.languages import Language
from ..lexicon.words import Frequency, is_word
from ..shapes import DEFAULT_PASSWORDS, STOCK_PASSWORDS, is_descriptive
from . import logins, passwords, pins, recovery_codes
from .links import Surroundings
from .mentions import Mention, Secret, find_mentions

_REACH_AFTER_CHARS = 160
_REACH_BEFORE_CHARS = 70
_DIGIT = re.compile(r"\d")
_LETTERS = re.compile("[a-zß-ԯ]{1,24}+(?:['’][a-z]{1,2})?")
# In the letters of `_word_class`: something odd, a noun after "is", or a row of words that may be a passphrase.
_UP_TO_LAST_VALUE = re.compile(".*(?:o|i[fc]{0,2}n|[it]f{0,2}[nw]{4})")


def find_in_prose(text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    mentions = find_mentions(text, lowered, cues)
    table_end = 0  # no row is read twice, which keeps the time linear
    for index, mention in enumerate(mentions):
        earliest = mentions[index - 1].end if index else 0
        latest = mentions[index + 1].start if index + 1 < len(mentions) else len(text)
        if mention.secret in (Secret.PASSWORD, Secret.LABEL):
            if mention.start >= table_end and (table := logins.password_column(text, lowered, mention)):
                findings, table_end = table
                yield from findings
                continue
            if (pair := logins.after_heading(text, lowered, mention)) is not None:
                yield from pair
                continue
        if not (stretch := _stretch_with_values(lowered, mention, earliest, latest)):
            continue
        around = Surroundings(text, lowered, mention, stretch, latest)
        if mention.secret is Secret.PIN:
            yield from around.find("pin", pins.end_of_pin)
        elif mention.secret is Secret.RECOVERY_CODE:
            yield from recovery_codes.find_recovery_codes(around, latest)
        else:
            yield from passwords.find_passwords(around)


def _stretch_with_values(lowered: str, mention: Mention, earliest: int, latest: int) -> tuple[int, int] | None:
    """The stretch to parse, or None if the mention stands among everyday words. Most do, and this test is quicker."""
    start = max(earliest, mention.start - _REACH_BEFORE_CHARS)
    start = max(start, lowered.rfind(". ", start, mention.start) + 1, lowered.rfind("\n", start, mention.start))
    end = min(latest, mention.end + _REACH_AFTER_CHARS)
    if mention.secret is Secret.RECOVERY_CODE or lowered.endswith("phrase", 0, mention.end):
        return start, end
    if mention.secret is Secret.PIN and not lowered.endswith("passcode", 0, mention.end):
        return (start, end) if _DIGIT.search(lowered, start, end + 3) else None
    if passwords.is_other_pass(lowered, mention):
        return None
    language = mention.language
    before = set(map(_word_class, lowered[start : mention.start].split(), repeat(language)))
    after = lowered[mention.end : end].split()
    verb = "f" if language is ANY_LANGUAGE else "i"  # some languages need none
    last = _UP_TO_LAST_VALUE.match(verb + "".join(map(_word_class, after, repeat(language))))
    if not last and "o" not in before:
        return None
    if before.isdisjoint("oc"):
        start = max(start, mention.start - 16)
    return start, end - len(" ".join(after[last.end() + 4 if last else 2 :]))


@lru_cache(maxsize=16384)
def _word_class(word: str, language: Language) -> str:
    """One letter for the word's class, so that a pattern can search a row of words.

    `o` is an odd word that may be a value, `i` "is", `t` "to", `c` "change", `f` a function word, `n` a noun that
    someone might choose as a password, and `w` any other word.
    """
    word = word.strip(".,?!()")
    if len(word) < 3 and not word.strip("0123456789"):
        return "w" if word else "f"
    if not _LETTERS.fullmatch(word) or (word.isalpha() and not is_word(word)) or word.startswith(STOCK_PASSWORDS):
        return "o"
    roles = roles_of(word, language)
    if roles & {Role.COPULA, Role.TARGET}:
        return "i" if Role.COPULA in roles else "t"
    if Role.CHANGE in roles and word not in DEFAULT_PASSWORDS:
        return "c"
    if Role.FILLER in roles or is_word(word, Frequency.FUNCTION_WORD):
        return "f"
    return "n" if word in DEFAULT_PASSWORDS or not is_descriptive(word, language) else "w"
