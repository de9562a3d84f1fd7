"""Which column of an export, or key of a plain JSON record, holds which field."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ....schemas.errors import BadInputError
from ...helpdesks.registry import helpdesks

_CUSTOM_FIELD = re.compile(r"custom field \((.+)\)", re.IGNORECASE)
_CUSTOM_PREFIX = re.compile(r"(?:u|cf)_|custom[ _]?field|benutzerdefinierte", re.IGNORECASE)
_NOT_IN_NAME = re.compile(r"[\W_]+")
_JIRA_NAMES = frozenset(("issuekey", "vorgangsschlüssel"))
_NAMES = tomllib.loads(Path(__file__).with_name("column_names.toml").read_text(encoding="utf-8"))
_RANKED_FIELDS: dict[str, tuple[str, int]] = {
    name: (field, rank)
    for field, names in _NAMES["fields"].items()
    for rank, equals in enumerate(names.split())
    for name in equals.split("|")
}
_REPEATABLE, _PRIVACY, _TEXTS, _STAFF_TEXTS, _ATTRIBUTES = (
    {name: meaning for meaning, names in _NAMES[table].items() for name in names.split()}
    for table in ("repeatable", "privacy", "texts", "staff_texts", "attributes")
)
STAFF_FIELDS: frozenset[str] = frozenset(_STAFF_TEXTS.values())


@dataclass(frozen=True, slots=True)
class Columns:
    """Indexes into a row."""

    headers: tuple[str, ...]
    single: dict[str, int]
    repeated: dict[str, list[int]]
    attributes: dict[str, list[int]]
    ambiguous: dict[str, list[int]]
    """Columns that have an equal claim to one field."""
    privacy: dict[int, str]
    """The columns that may say who sees the row's text, and in which way each says it."""
    texts: dict[str, list[int]]
    """Further text fields, by the id of their part."""
    custom: list[int]
    resolved_at: list[int]
    """The columns that may hold the time of resolution, the likeliest first."""
    is_jira: bool
    is_servicenow: bool
    has_private_comments: bool
    """The row is from a helpdesk in which a comment may be private."""
    is_reply: bool = False

    @property
    def recognised(self) -> int:
        return len(self.single) + len(self.repeated) + len(self.attributes)

    def check_unambiguous(self) -> None:
        for field, noun in (("ticket_id", "id"), ("body", "body")):
            if field in self.ambiguous:
                names = " or ".join(f'"{self.headers[index].strip()}"' for index in self.ambiguous[field])
                raise BadInputError(f"no clear {noun} column: it may be {names}; pass --{noun}-column")


def plain_name(header: str) -> str:
    """The same for `Ticket ID`, `ticket_id` and `ticketId`."""
    return _NOT_IN_NAME.sub("", header).casefold() or header.strip()


@lru_cache(maxsize=64)
def find_columns(
    headers: tuple[str, ...], id_column: str | None, subject_column: str | None, body_column: str | None
) -> Columns:
    """A column that an option names takes the place of the usual ones."""
    names = [plain_name(header) for header in headers]
    exporters = {name for name, each in helpdesks().items() if any(signs <= {*names} for signs in each.export_signs)}
    for exporter in sorted(exporters):
        names = [helpdesks()[exporter].export_columns.get(name, name) for name in names]
    chosen = {"ticket_id": id_column, "subject": subject_column, "body": body_column}
    claims: dict[str, dict[int, list[int]]] = {}
    repeated: dict[str, list[int]] = {}
    attributes: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if fields := [field for field, column in chosen.items() if column and plain_name(column) == name]:
            for field in fields:
                claims.setdefault(field, {0: [index]})
        elif name in _RANKED_FIELDS and not chosen.get(_RANKED_FIELDS[name][0]):
            field, rank = _RANKED_FIELDS[name]
            claims.setdefault(field, {}).setdefault(rank, []).append(index)
        elif name in _REPEATABLE:
            repeated.setdefault(_REPEATABLE[name], []).append(index)
        elif (custom := _CUSTOM_FIELD.fullmatch(headers[index].strip())) or name in _ATTRIBUTES:
            attributes.setdefault(custom[1] if custom else _ATTRIBUTES[name], []).append(index)
    best = {field: by_rank[min(by_rank)] for field, by_rank in claims.items()}
    if "ticket_id" not in best and "ticket_key" in best and not id_column:
        best["ticket_id"] = best["ticket_key"]
    taken = {indexes[0] for indexes in best.values()}
    others = {index: name for index, name in enumerate(names) if index not in taken}
    texts: dict[str, list[int]] = {}
    for index, name in others.items():
        if part_id := _STAFF_TEXTS.get(name) or _TEXTS.get(name):
            texts.setdefault(part_id, []).append(index)
    is_jira = not _JIRA_NAMES.isdisjoint(names)
    return Columns(
        headers=headers,
        single={field: indexes[0] for field, indexes in best.items()},
        repeated=repeated,
        attributes=attributes,
        ambiguous={field: indexes for field, indexes in best.items() if len(indexes) > 1},
        privacy={index: _PRIVACY[name] for index, name in others.items() if name in _PRIVACY},
        texts=texts,
        custom=[index for index in others if _CUSTOM_PREFIX.match(headers[index].strip())],
        resolved_at=[
            index for wanted in _NAMES["resolved_at"].split() for index, name in others.items() if name == wanted
        ],
        is_jira=is_jira,
        is_servicenow="servicenow" in exporters,
        has_private_comments=is_jira or bool(exporters),
    )
