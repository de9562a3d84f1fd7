"""The words with which each language tells a secret, as `languages.toml` lists them."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    """Each field but `participles` is words between spaces."""

    passwords: str
    """Stems of "password". A short ending may follow."""
    own_passwords: str = ""
    """Forms of "my password" that a value follows without a verb."""
    labels: str = ""
    """Whole words that may mean a password, or something else."""
    copulas: str
    """What joins a name to its value: "is", "was"."""
    fillers: str = ""
    """What may stand between the two without changing the subject: "my", "now"."""
    owners: str = ""
    """What opens a phrase that says whose password it is: "for", "that"."""
    changes: str = ""
    """Stems of "change" and "set"."""
    targets: str = ""
    """What leads to a value after such a verb: "from", "to"."""
    roles: str = ""
    """What leads from a value to the name: "X as my password"."""
    after_values: str = ""
    """What follows a value where the verb comes last."""
    conjunctions: str = ""
    users: str
    """Stems of "user" and "account"."""
    logins: str = ""
    """Stems of "credentials" and "log in"."""
    others: str = ""
    """Stems of other things that have a value: "error", "order"."""
    states: str = ""
    """Stems of what is said about a password: "wrong", "expired"."""
    endings: str = ""
    """Endings of participles, adjectives and adverbs."""
    participles: str = "(?!)"
    """A pattern that finds those of the dictionary that have none of these endings."""
    uses: str = ""
    """Stems of "try" and "type", and the word "with"."""
    opens: str = ""
    """Stems of "log in" and "unlock", for which one needs a password."""
    codes: str = ""
    """Stems of "code" and "key", which need one of the next four beside them."""
    one_time: str = ""
    recovery: str = ""
    wifi: str = ""
    card: str = ""
    pins: str = ""
    """Stems that name a numeric secret by themselves."""


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
LANGUAGES = tuple(Language(**table) for table in _TABLES.values())
ENGLISH = LANGUAGES[0]


@cache
def entries(field: str, languages: tuple[Language, ...] = LANGUAGES) -> tuple[str, ...]:
    """The words of one field in these languages."""
    words = (word.replace("_", " ") for language in languages for word in getattr(language, field).split())
    return tuple(dict.fromkeys(words))


def any_of(words: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"
