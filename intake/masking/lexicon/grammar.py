"""The part that a word plays in a sentence about a secret."""

import re
from dataclasses import replace
from enum import StrEnum
from functools import cache, lru_cache, partial

from .languages import ENGLISH, LANGUAGES, Language, any_of, entries
from .words import fold

UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af\uff66-\uff9f]")
"""Thai, Japanese and Chinese, and Korean for its particles."""
_ALSO_ENGLISH = frozenset(
    ("to", "on", "a", "e", "er", "var", "van", "son", "war", "era", "volt", "do", "no", "am", "mis")
)
_LONGEST_WHOLE_WORD = 3  # a stem this short would begin too many other words
_SMALL_WORDS = ("copulas", "fillers", "owners", "changes", "targets", "roles", "users", "states", "after_values")

_FOREIGN_USES = [word for word in entries("uses", LANGUAGES[1:]) if len(word) > 3 or UNSPACED.match(word)]
_WHOLE_USE = any_of(word for word in entries("uses") if word not in _FOREIGN_USES) + "(?:ed|ing)?"
# Some of these stems also begin English words.
_USE_STEM = rf"(?!digit(?:s|al|\b)|prob[la][eb]|provid|tast[ey]){any_of(_FOREIGN_USES)}"
_USE_BEFORE = re.compile(
    rf"(?:\b{_WHOLE_USE}(?: the| my| in)? |(?<![a-z]){_USE_STEM}[^\W\da-z]{{0,4}}[a-z]{{0,4}} ?)\Z"
)
_USE_AFTER = re.compile(rf" ?(?:と|を)?{_USE_STEM}")


class Role(StrEnum):
    """Each value is the field of `Language` that lists such words."""

    COPULA = "copulas"
    TARGET = "targets"
    OWNER = "owners"
    FILLER = "fillers"
    CHANGE = "changes"
    CONJUNCTION = "conjunctions"
    OTHER_THING = "others"
    LEADS_TO_NAME = "roles"


def _in_all_languages(field: str) -> str:
    foreign = (word for word in entries(field, LANGUAGES[1:]) if word not in _ALSO_ENGLISH)
    return " ".join(word.replace(" ", "_") for word in (*entries(field, (ENGLISH,)), *foreign))


ANY_LANGUAGE = replace(ENGLISH, **{field: _in_all_languages(field) for field in _SMALL_WORDS})
"""English with all languages' small words added: each borrows "password" and "PIN", so any may surround them."""


@lru_cache(maxsize=4096)
def roles_of(word: str, language: Language) -> frozenset[Role]:
    """Empty for a content word."""
    if UNSPACED.match(word):
        return _roles_of_run(word, language)
    word = word if len(word) == 1 else fold(word.replace("’", "'"))
    roles = set(_listed(language).get(word, ()))
    if stems("changes", language).match(word) and word.isalpha():
        roles.add(Role.CHANGE)
    if not roles and word.replace("-", "").isalpha() and _names_other_thing(word, language):
        roles.add(Role.OTHER_THING)
    return frozenset(roles)


def _names_other_thing(word: str, language: Language) -> bool:
    fields = (stems(field, each) for field in ("users", "others") for each in (language, ENGLISH))
    return any((stem := field.match(word)) and len(word) - stem.end() <= 6 for field in fields)


@cache
def stems(field: str, language: Language) -> re.Pattern[str]:
    """Matches a folded word that begins with one of the field's stems."""
    words = sorted(map(fold, entries(field, (language,))), key=len, reverse=True)
    return re.compile(
        "|".join(re.escape(word) + r"\b" * (len(word) <= _LONGEST_WHOLE_WORD and word < "\u0370") for word in words)
        or "(?!)"
    )


def is_said_to_be_entered(lowered: str, start: int, end: int) -> bool:
    """Whether a word such as "tried" or "with" leads to this stretch, or follows where the verb comes last."""
    return bool(_USE_BEFORE.search(lowered, max(start - 30, 0), start) or _USE_AFTER.match(lowered, end))


@cache
def _listed(language: Language) -> dict[str, set[Role]]:
    listed: dict[str, set[Role]] = {}
    for role in set(Role) - {Role.CHANGE, Role.OTHER_THING}:  # those are listed as stems
        for word in entries(role, (language,)):
            # An accent alone tells Italian "is" from "and", so a single letter keeps it.
            listed.setdefault(word if len(word) == 1 else fold(word), set()).add(role)
    return listed


def _roles_of_run(run: str, language: Language) -> frozenset[Role]:
    words = partial(_unspaced_words, language)
    if any(word in run for word in (*words("others"), *words("users"))):
        return frozenset((Role.OTHER_THING,))
    found = {
        Role.COPULA: run.endswith(words("copulas")),
        Role.TARGET: run.endswith(words("targets")),
        Role.FILLER: run in words("fillers"),
        Role.CHANGE: any(word in run for word in words("changes")),
        Role.LEADS_TO_NAME: run.startswith(words("roles")),
    }
    return frozenset(role for role, plays in found.items() if plays)


@cache
def _unspaced_words(language: Language, field: str) -> tuple[str, ...]:
    return tuple(filter(UNSPACED.match, entries(field, (language,))))
