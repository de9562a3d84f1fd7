"""A change is the fields of an input event before they are checked. Every format is read into changes."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .values.json_values import Record

Change = dict[str, Any]

UNAVAILABLE = "__debezium_unavailable_value"
"""Stands for a large value that did not change."""


@dataclass(frozen=True, slots=True)
class Ignored:
    """Understood, and carries nothing for us."""

    reason: str


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A piece of a record, such as an attachment, that is refused while the rest goes on."""

    reason: str


@dataclass(frozen=True, slots=True)
class UnreadableTime:
    """Stands for a time in a change. A file can be read again with the right option, but a message comes only once."""

    reason: str


Changes = Iterator[Change | Ignored | Unreadable]


def present(**fields: Any) -> Change:
    """Leaves out what is None, which means unchanged."""
    return {name: value for name, value in fields.items() if value is not None}


def without(change: Change, *names: str) -> Change:
    return {name: value for name, value in change.items() if name not in names}


def carried(record: Record, **names: str) -> Change:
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


def negated(flag: Any) -> bool | None:
    return not flag if isinstance(flag, bool) else None


def digest(content: str | bytes) -> str:
    """A stable name for what has no id."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def shortened(name: str, limit: int = 200) -> str:
    """A path or a Message-ID, made to fit into an id."""
    return name if len(name) <= limit else f"{digest(name)}-{name[17 - limit :]}"
