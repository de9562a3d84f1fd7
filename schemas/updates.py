"""What intake hands to the pipeline: events with their markup converted and their secrets masked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from .deliveries import Delivery
from .routed import Cause
from .spans import Range


@dataclass(frozen=True, slots=True)
class PartText:
    """A part's text as it is stored, with what its markup said about it."""

    text: str
    code_blocks: tuple[Range, ...] = ()
    """What the author marked as a block of code: a hint to the model."""
    quotes: tuple[Range, ...] = ()
    """What repeats an earlier message."""
    inline_code: tuple[Range, ...] = field(default=(), compare=False)
    """What the author marked as code outside the blocks. Only training reads it: it is not stored, nor compared."""
    block_quotes: tuple[Range, ...] = field(default=(), compare=False)
    """What the author set off as a quotation, which may be an earlier message or something pasted."""


class InRun(NamedTuple):
    """The run of a long thread that an event was read with. See `intake/runs.py`."""

    digest: bytes
    events: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Update:
    """One event, safe to store. None, or a key that a mapping lacks, means unchanged."""

    source: str
    ticket_id: str
    part_id: str | None = None
    """Set whenever there is a body. A deletion or restore without it covers the whole ticket."""
    subject: PartText | None = None
    body: PartText | None = None
    ticket_fields: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """Of `ticket_key`, `status`, `url`, `tags` and `attributes`."""
    part_fields: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """Of `internal`, `author_role` and `accepted`."""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    deleted: bool = False
    restored: bool = False
    plain_body: str | None = None
    repeated: bool | None = None
    alias: str | None = None
    presumed_internal: bool | None = None
    delivery: Delivery | None = field(default=None, compare=False)
    """Without it, every arrival is a delivery of its own."""
    run: InRun | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Refusal:
    """Input that could not be read. Neither field holds ticket text."""

    position: str
    """Such as `tickets.jsonl line 7`."""
    reason: str
    source: str | None = None
    ticket_id: str | None = None


@dataclass(frozen=True, slots=True)
class Skip:
    """An event that was understood and carries nothing for us."""

    position: str
    reason: str
    repeats: int = 0
    """If not zero, it stands for so many events that have come before, which count as ignored."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """An update with what is known of its way here."""

    update: Update
    arrived_at: datetime
    cause: Cause = Cause.LIVE
    """`LIVE` or `HISTORY`."""
