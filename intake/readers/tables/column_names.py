"""Look-ups from a column's plain name to its meaning, made from `column_names.toml`."""

import tomllib
from pathlib import Path

_NAMES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _by_name(table: str) -> dict[str, str]:
    return {name: meaning for meaning, names in _NAMES[table].items() for name in names.split()}


RANKED_FIELDS: dict[str, tuple[str, int]] = {
    name: (field, rank)
    for field, names in _NAMES["fields"].items()
    for rank, equals in enumerate(names.split())
    for name in equals.split("|")
}
REPEATABLE = _by_name("repeatable")
PRIVACY = _by_name("privacy")
TEXTS = _by_name("texts") | _by_name("staff_texts")
STAFF_FIELDS: frozenset[str] = frozenset(_NAMES["staff_texts"])
ATTRIBUTES = _by_name("attributes")
RESOLVED_AT: list[str] = _NAMES["resolved_at"].split()
