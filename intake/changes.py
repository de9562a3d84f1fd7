"""A change is the fields of an input event before they are checked. Every format is read into changes."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..schemas.errors import BadInputError
from .values.json_values import Record

Change = dict[str, Any]

UNAVAILABLE = "__debezium_unavailable_value"
"""What Debezium sends in place of a large value that did not change."""


@dataclass(frozen=True, slots=True)
class Ignored:
    """A record that is understood, and holds nothing to store."""

    reason: str


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A piece of a record, such as an attachment, that is refused while the rest goes on."""

    reason: str


@dataclass(frozen=True, slots=True)
class UnreadableTime:
    """In place of a time that cannot be read. It refuses a file's row, but is only left out of a message."""

    reason: str


Changes = Iterator[Change | Ignored | Unreadable]


def present(**fields: Any) -> Change:
    """The fields that are not None. A field that a change lacks stays as it is stored."""
    return {name: value for name, value in fields.items() if value is not None}


def only(change: Record, *names: str) -> Change:
    return {name: change[name] for name in names if name in change}


def without(change: Change, *names: str) -> Change:
    return {name: value for name, value in change.items() if name not in names}


def copied(record: Record, **names: str) -> Change:
    """Copies the fields that the record has, null included: a null text is cleared, a missing one is kept."""
    return {field: record[name] for field, name in names.items() if name in record}


def deletion(ticket_id: Any, time: Any, part_id: Any = None) -> Change:
    return present(ticket_id=ticket_id, part_id=part_id, updated_at=time, deleted=True)


def as_deletion(changes: Iterable[Change | Ignored | Unreadable], time: Any) -> Changes:
    """Deletes what a record describes, for envelopes that carry the deleted record."""
    first = next(iter(changes))
    yield {**first, **present(updated_at=time), "deleted": True} if isinstance(first, dict) else first


def author_role(is_agent: Any) -> str | None:
    return None if not isinstance(is_agent, bool) else "agent" if is_agent else "customer"


def times_of(record: Record) -> Change:
    return present(created_at=record.get("created_at"), updated_at=record.get("updated_at"))


def required_id(record: Record, noun: str) -> Any:
    """A comment without an id must not be taken for the description. `noun` is such as "Jira comment"."""
    if record.get("id") is None:
        raise BadInputError(f"a {noun} has no id")
    return record["id"]


def digest(content: str | bytes) -> str:
    """A short hash, as a stable id for content that has none."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def shortened(name: str, limit: int = 200) -> str:
    """A path or a Message-ID, made to fit into an id."""
    return name if len(name) <= limit else f"{digest(name)}-{name[17 - limit :]}"
