"""Telling an event that comes again from the same fact stated again.

An event with `updated_at` is known by its content. One without is known by its delivery, and keeps the time at
which that first arrived. Where the two cannot be told apart, a deletion applies.
"""

import hashlib
from datetime import datetime

from ....schemas.deliveries import Delivery
from ....schemas.updates import Arrival, Update
from ....storage.tickets.records import UNKNOWN_RESTORE, Record, Seen, Ticket, microseconds
from . import edits


def delivery_digest(arrival: Arrival, digest: int) -> int:
    delivery = _delivery(arrival)
    content = f"{digest} {delivery.channel} {delivery.place}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def time_to_apply(ticket: Ticket, arrival: Arrival, digest: int, targets: list[Record]) -> datetime | None:
    """The time as of which the event counts, or None if it only comes again. `targets` are what it is about."""
    update, delivery = arrival.update, _delivery(arrival)
    restored = [target for target in targets if target.restored_by]
    overtaken = [target for target in restored if _precedes_restore(delivery, target)]
    if stated := update.updated_at:
        # Its digest is forgotten, as sending it anew is how the text comes back after a restore.
        if any(microseconds(stated) <= target.field_times["deleted"] for target in overtaken):
            return None
        seen = ticket.seen.get(digest)
        # In a database of format 0005, a repeat without the flag may have undone this very statement.
        hides_again = seen and seen.counted_at and update.part_fields.get("internal")
        return stated if update.deleted or not seen or hides_again else None

    key = delivery_digest(arrival, digest)
    if seen := ticket.seen.get(key):
        if not (delivery.file and restored) or overtaken:
            return None
        return arrival.arrived_at if update.deleted else seen.counted_at
    # Events from before an expiry, or from a database of format 0005, are known by their content.
    if (seen := ticket.seen.get(digest)) and seen.counted_at and delivery.sent_at <= seen.counted_at:
        return None
    if not update.deleted and any(_may_precede_restore(delivery, target) for target in restored):
        return None
    is_copy = _copies_last_file(delivery, ticket)
    edits.remember_event(ticket, key, Seen(True, ticket.updated_at if is_copy else arrival.arrived_at, digest))
    return None if is_copy else arrival.arrived_at


def is_settled(ticket: Ticket, update: Update, digest: int) -> bool:
    """Whether a part's event that was just applied can change nothing more, until the ticket forgets its events."""
    if ticket.deleted or not (update.updated_at and update.part_id):
        return False
    if update.deleted:
        part = ticket.parts.get(update.part_id)
        return bool(part and part.deleted and part.field_times.get("deleted", 0) >= microseconds(update.updated_at))
    return digest in ticket.seen and not ticket.seen[digest].counted_at


def _delivery(arrival: Arrival) -> Delivery:
    return arrival.update.delivery or Delivery(arrival.arrived_at.isoformat(), (0, 0), arrival.arrived_at)


def _precedes_restore(delivery: Delivery, target: Record) -> bool:
    restore = target.restored_by
    return restore is not None and delivery.precedes(restore["channel"], (restore["place"][0], restore["place"][1]))


def _may_precede_restore(delivery: Delivery, target: Record) -> bool:
    return target.restored_by == UNKNOWN_RESTORE and microseconds(delivery.sent_at) <= target.field_times["deleted"]


def _copies_last_file(delivery: Delivery, ticket: Ticket) -> bool:
    """The same bytes under another name, with nothing else since: there is nothing for them to state again."""
    last, content = ticket.last_file, delivery.file and delivery.file.content
    return (
        last is not None and content is not None and last["content"] == content and last["channel"] != delivery.channel
    )
