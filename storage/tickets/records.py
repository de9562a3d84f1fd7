"""A ticket and its parts in memory, while a batch of events is merged into them. No SQL."""

from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from ...schemas.events import SUBJECT_PART, is_attachment
from ...schemas.routed import Cause
from ...schemas.updates import PartText, Update

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

AFTER_ALL_TIMES = 2**62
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


class Restore(TypedDict):
    """The delivery that lifted a deletion."""

    channel: str
    place: list[int]


UNKNOWN_RESTORE = Restore(channel="", place=[0, 0])
"""Of a database of format 0005, which kept only its time."""


class LastFile(TypedDict):
    """The file that made a ticket's latest change."""

    channel: str
    content: str | None
    dated_by: str | None
    """The command, if one of its files has begun the ticket or given its time."""


@dataclass(slots=True, kw_only=True)
class Record:
    id: int = 0
    """Zero until it is stored."""
    created_at: datetime
    updated_at: datetime
    deleted: bool = False
    restored_by: Restore | None = None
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

    def set(self, fields: Mapping[str, Any], time: datetime) -> bool:
        """Returns whether any value is another now."""
        changed = False
        for name, value in fields.items():
            if value is not None and self.wins(name, time):
                changed |= getattr(self, name) != value
                setattr(self, name, value)
        return changed


@dataclass(slots=True, kw_only=True)
class Part(Record):
    part_id: str
    alias: str | None = None
    revision: int = 0
    text_digest: int | None = None
    """Stands for the stored text. None when there is no text."""
    wording_digest: int | None = None
    """The same for its words in any markup. It outlasts expiry, so that expired text is known when it comes again."""
    stored_text: str | None = None
    """Loaded only where a repeat has to be compared with a text that has no `wording_digest`."""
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
            self.cause, self.wording_digest = Cause.DELETION, None
        self.text_digest = self.new_text = self.author_role = None
        self.dirty = True

    def hide_like(self, other: "Part") -> None:
        """Takes the other's `internal`, unless an event has stated its own later."""
        mine, theirs = self.field_times.get("internal"), other.field_times.get("internal")
        if mine is None or (theirs is not None and theirs > mine) or (theirs == mine and other.internal):
            self.internal, self.dirty = other.internal, True
            if theirs is not None:
                self.field_times["internal"] = theirs


@dataclass(frozen=True, slots=True)
class Seen:
    """An event that was dealt with."""

    is_permanent: bool
    """Other digests are forgotten at a deletion or a restore."""
    counted_at: datetime | None = None
    """For an event without a time: the time that stood in."""
    content: int | None = None
    """Where the digest is a delivery's: that of the event itself."""


@dataclass(slots=True, kw_only=True)
class Ticket(Record):
    source: str
    ticket_id: str
    ticket_key: str | None = None
    subject: str | None = None
    status: str | None = None
    url: str | None = None
    tags: list[str] | None = None
    attributes: dict[str, Any] | None = None
    expired: bool = False
    """It is deleted by age alone, so that news brings it back."""
    expired_through: datetime | None = None
    """Its last activity before it last expired. No text of until then comes back."""
    last_file: LastFile | None = None
    parts: dict[str, Part] = field(default_factory=dict[str, Part])
    seen: dict[int, Seen] = field(default_factory=dict[int, Seen])
    """By digest, as far as this batch could meet them."""
    new_digests: set[int] = field(default_factory=set[int])
    forgets: bool = False
    """The stored digests that are not permanent are to go."""
    purged: bool = False
    """This transaction has deleted it, even if a later event of the batch restored it."""
    came_live: bool = False
    """This transaction has brought its first text, and not as history."""

    @property
    def is_new(self) -> bool:
        """No event has counted for it yet."""
        return LAST_ACTIVE not in self.field_times

    @property
    def is_erased(self) -> bool:
        return self.field_times.get("deleted") == AFTER_ALL_TIMES

    @property
    def last_active(self) -> datetime:
        return _EPOCH + self.field_times[LAST_ACTIVE] * _MICROSECOND

    def routed_state(self) -> tuple[object, ...]:
        return self.ticket_key, self.subject, self.status

    def remember(self, digest: int, seen: Seen) -> None:
        if digest not in self.seen:
            self.seen[digest] = seen
            self.new_digests.add(digest)
            self.dirty = True

    def forget_events(self) -> None:
        """After a restore, the same events have to be able to bring the text back."""
        self.forgets = True
        self.seen = {digest: seen for digest, seen in self.seen.items() if seen.is_permanent}
        self.new_digests &= self.seen.keys()

    def purge(self) -> None:
        for part in self.parts.values():
            part.purge()
        self.ticket_key = self.subject = self.url = self.tags = self.attributes = None
        self.deleted = self.purged = self.dirty = True

    def delete_part(self, part: Part) -> None:
        """Its attachments need no marker: the owner's covers them, also those that are yet to come."""
        part.deleted = True
        for one in (part, *self.attachments(part.part_id)):
            one.purge()
        if part.part_id == SUBJECT_PART:
            self.subject = None

    def write(self, part: Part, text: PartText, digest: int, cause: Cause) -> None:
        part.text_digest, part.new_text, part.cause, part.dirty = digest, text, cause, True
        if part.part_id == SUBJECT_PART:
            self.subject = text.text

    @contextmanager
    def revising(self, part_ids: Collection[str]) -> Generator[None]:
        """Gives a new revision to each part whose routed event the block changes. It changes no part but these."""
        shared_before = self.routed_state()
        before = {name: self.parts[name].routed_state() for name in part_ids if name in self.parts}
        yield
        shared_changed = self.routed_state() != shared_before
        for name in self.parts.keys() if shared_changed else self.parts.keys() & part_ids:
            part, was = self.parts[name], before.get(name, (None,))
            visible = part.text_digest is not None or was[0] is not None
            if visible and (shared_changed or part.routed_state() != was):
                part.revision += 1
                part.dirty = True
                part.cause = part.cause or Cause.FIELDS

    def part_aliased(self, part_id: str) -> Part | None:
        return next((part for part in self.parts.values() if part.alias == part_id), None)

    def attachments(self, owner: str) -> Iterator[Part]:
        return (part for name, part in self.parts.items() if "/" in name and is_attachment(name, owner))

    def owners(self, part_id: str) -> list[Part]:
        """The parts that this one is attached to, the outermost first."""
        names = (name for name in self.parts if is_attachment(part_id, name)) if "/" in part_id else ()
        return [self.parts[name] for name in sorted(names, key=len)]
