"""How an event changes a ticket: the rules of time, duplicates and deletion. No SQL."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic_core import to_json

from ..schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ..schemas.routed import Cause
from ..schemas.updates import PartText, Update

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_AFTER_ALL_TIMES = 2**62

LAST_ACTIVE = "active"
"""The entry of a ticket's `field_times` by which it ages: the latest time that any of its events stated."""


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


@dataclass(frozen=True, slots=True)
class Arrival:
    """An update with what is known of its way here."""

    update: Update
    arrived_at: datetime
    cause: Cause = Cause.LIVE
    """`LIVE` or `HISTORY`."""


@dataclass(slots=True, kw_only=True)
class _Record:
    id: int = 0
    """Zero until it is stored."""
    created_at: datetime
    updated_at: datetime
    deleted: bool = False
    field_times: dict[str, int] = field(default_factory=dict[str, int])
    dirty: bool = False

    def wins(self, name: str, time: datetime) -> bool:
        """Whether an event of this time may set the field. Of two with the same time, the later to arrive does."""
        stamp = microseconds(time)
        if stamp < self.field_times.get(name, stamp):
            return False
        self.field_times[name] = stamp
        self.dirty = True
        return True

    def set(self, fields: Mapping[str, Any], time: datetime) -> None:
        for name, value in fields.items():
            if value is not None and self.wins(name, time):
                setattr(self, name, value)


@dataclass(slots=True, kw_only=True)
class Part(_Record):
    part_id: str
    revision: int = 0
    text_digest: int | None = None
    """Stands for the stored text, which merging never needs to load. None when there is no text."""
    internal: bool = False
    author_role: str | None = None
    model_version: str | None = None
    cause: Cause | None = None
    """What this transaction has to do about the part; None if nothing that is routed has changed."""
    new_text: PartText | None = None

    def routed_state(self) -> tuple[object, ...]:
        return self.text_digest, self.internal, self.author_role, self.created_at, self.updated_at

    def purge(self) -> None:
        if self.text_digest is not None:
            self.cause = Cause.DELETION
        self.text_digest = self.new_text = self.author_role = None
        self.dirty = True


@dataclass(slots=True, kw_only=True)
class Ticket(_Record):
    source: str
    ticket_id: str
    ticket_key: str | None = None
    subject: str | None = None
    status: str | None = None
    url: str | None = None
    tags: list[str] | None = None
    attributes: dict[str, Any] | None = None
    parts: dict[str, Part] = field(default_factory=dict[str, Part])
    seen: set[int] = field(default_factory=set[int])
    """Digests of events that are stored already, as far as this batch could meet them."""
    seen_markers: set[int] = field(default_factory=set[int])
    """The same for deletions and restores, which are never forgotten."""
    new_digests: dict[int, bool] = field(default_factory=dict[int, bool])
    """Digest -> whether it is a marker's."""
    forgets: bool = False
    """The stored digests other than markers are to go."""
    purged: bool = False
    """This transaction has deleted it, even if a later event of the batch restored it."""
    came_live: bool = False
    """This transaction has brought its first text, and not as history."""

    def routed_state(self) -> tuple[object, ...]:
        return self.ticket_key, self.subject, self.status

    def forget_events(self) -> None:
        """After a restore, the same events have to be able to bring the text back."""
        self.forgets = True
        self.seen.clear()
        self.new_digests = {digest: True for digest, is_marker in self.new_digests.items() if is_marker}


class Merger:
    """Applies events to tickets in memory. Digests are keyed, so that they mean nothing outside this installation."""

    def __init__(self, digest_key: bytes) -> None:
        self._key = digest_key

    def digest(self, value: Update | PartText) -> int:
        content = to_json(value, fallback=dict)
        return int.from_bytes(hashlib.blake2b(content, key=self._key, digest_size=8).digest(), signed=True)

    def apply(self, ticket: Ticket, arrival: Arrival, digest: int) -> bool:
        """Returns whether the event was taken: not if it was seen before, or the ticket is deleted."""
        update = arrival.update
        is_marker = update.deleted or update.restored
        if digest in ticket.new_digests or digest in ticket.seen or digest in ticket.seen_markers:
            return False
        if ticket.deleted and (not is_marker or ticket.field_times.get("deleted") == _AFTER_ALL_TIMES):
            return False
        time = update.updated_at or arrival.arrived_at
        shared_before = ticket.routed_state()
        # Most events touch two parts at most, and must not cost more on a ticket with thousands of comments.
        touched = {SUBJECT_PART, update.part_id or DESCRIPTION_PART, *(ticket.parts if is_marker else ())}
        parts_before = {name: ticket.parts[name].routed_state() for name in touched if name in ticket.parts}
        if is_marker:
            self._mark(ticket, update, time)
        if not ticket.deleted:
            self._change(ticket, arrival, time)
        ticket.new_digests[digest] = is_marker
        ticket.updated_at = max(ticket.updated_at, time)
        ticket.wins(LAST_ACTIVE, update.updated_at or update.created_at or arrival.arrived_at)
        ticket.dirty = True

        shared_changed = ticket.routed_state() != shared_before
        for name in ticket.parts.keys() if shared_changed else touched & ticket.parts.keys():
            part = ticket.parts[name]
            before = parts_before.get(name, (None,))
            visible = part.text_digest is not None or before[0] is not None
            if visible and (shared_changed or part.routed_state() != before):
                part.revision += 1
                part.dirty = True
                part.cause = part.cause or Cause.FIELDS
        return True

    def erase(self, ticket: Ticket, now: datetime) -> None:
        """A deletion that outweighs every restore, earlier or later."""
        deletion = Update(source=ticket.source, ticket_id=ticket.ticket_id, updated_at=now, deleted=True)
        ticket.field_times.pop("deleted", None)
        self.apply(ticket, Arrival(deletion, now), self.digest(deletion))
        ticket.field_times["deleted"] = _AFTER_ALL_TIMES
        ticket.dirty = True

    def _mark(self, ticket: Ticket, update: Update, time: datetime) -> None:
        """Only a later restore outweighs a deletion; a later edit does not."""
        target = ticket if update.part_id is None else _part(ticket, update.part_id, time)
        if not target.wins("deleted", time) or target.deleted == update.deleted:
            return
        target.deleted = update.deleted
        if not update.deleted:
            ticket.forget_events()
        elif isinstance(target, Part):
            target.purge()
            if target.part_id == SUBJECT_PART:
                ticket.subject = None
        else:
            for part in ticket.parts.values():
                part.purge()
            ticket.ticket_key = ticket.subject = ticket.url = ticket.tags = ticket.attributes = None
            ticket.purged = True
            ticket.forget_events()

    def _change(self, ticket: Ticket, arrival: Arrival, time: datetime) -> None:
        update = arrival.update
        ticket.set(update.ticket_fields, time)
        if update.part_id in {None, DESCRIPTION_PART}:  # a comment's `created_at` is not the ticket's
            ticket.set({"created_at": update.created_at}, time)
        if update.subject is not None:
            self._change_part(ticket, _part(ticket, SUBJECT_PART, time), update.subject, {}, arrival, time)
        if update.body is not None or update.part_fields or (update.part_id and update.created_at):
            part = _part(ticket, update.part_id or DESCRIPTION_PART, time)
            fields = {**update.part_fields, "created_at": update.created_at}
            self._change_part(ticket, part, update.body, fields, arrival, time)
        if subject := ticket.parts.get(SUBJECT_PART):
            subject.created_at = ticket.created_at

    def _change_part(
        self,
        ticket: Ticket,
        part: Part,
        text: PartText | None,
        fields: Mapping[str, Any],
        arrival: Arrival,
        time: datetime,
    ) -> None:
        if part.deleted:
            return
        part.set(fields, time)
        part.updated_at = max(part.updated_at, time)
        if text is None or not part.wins("text", time) or (digest := self.digest(text)) == part.text_digest:
            return
        if not any(other.revision for other in ticket.parts.values()):
            ticket.came_live = arrival.cause is Cause.LIVE
        part.text_digest, part.new_text, part.cause = digest, text, arrival.cause
        if part.part_id == SUBJECT_PART:
            ticket.subject = text.text


def _part(ticket: Ticket, part_id: str, time: datetime) -> Part:
    if part_id not in ticket.parts:
        ticket.parts[part_id] = Part(part_id=part_id, created_at=time, updated_at=time, dirty=True)
    return ticket.parts[part_id]
