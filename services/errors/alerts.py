"""Raising the alerts for new and spiking error groups, each once."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from ...analysis.errors.trends import find_spike, is_new
from ...schemas.alerts import Activity, Alert
from ...schemas.routed import Message, Stream, event_id
from ...storage.errors import alerts, analysed_parts
from ...storage.errors.alerts import Mark, Sighting
from ...storage.queues import outbox


def raise_for(tx: Connection, live: Sequence[analysed_parts.Part], now: datetime) -> list[Alert]:
    """Puts into the outbox what the faults of these live parts give cause for.

    An alert takes its words from one part and is tied to it, so that deleting or editing the part withdraws it.
    """
    analysed_parts.lock(tx, {part.ticket_ref for part in live})
    earliest = {seen.group_ref: seen for seen in reversed(alerts.recent_sightings(tx, live, now))}
    raised: list[Alert] = []
    messages: list[Message] = []
    marks: list[Mark] = []
    for ref, recent in alerts.activity(tx, earliest, now).items():
        seen = earliest[ref]
        due, mark = _judge(seen, recent, now)
        for alert in due:
            payload = alert.model_dump_json().encode()
            messages.append(Message(Stream.ALERTS, alert.fingerprint, payload, seen.ticket_ref, seen.part_ref))
        raised += due
        marks += [mark] if mark else []
    alerts.mark(tx, marks)
    outbox.add(tx, messages)
    return raised


def _judge(seen: Sighting, recent: Activity, now: datetime) -> tuple[list[Alert], Mark | None]:
    """The alerts that a sighting gives cause for, and what to remember of its group. A muted one raises none."""
    # If an import or a re-segmentation showed the fault earlier, a live ticket does not make it news.
    is_news = not seen.announced and seen.created_at == seen.first_seen
    spike = find_spike(recent, now) if recent.last_day else None
    if not (is_news or spike):
        return [], None
    due = [_alert("new", "First seen in this ticket", seen, recent, now)] if is_news else []
    # An incident is over when a day has passed without a spike.
    if spike and not (seen.spiking_at and is_new(seen.spiking_at, now)):
        due.append(_alert("spiking", spike.reason, seen, recent, now))
    # A spike announces nothing: another replica may still be on its way with the group's first ticket.
    return [] if seen.muted else due, Mark(seen.group_ref, seen.announced or is_news, now if spike else seen.spiking_at)


def _alert(kind: Literal["new", "spiking"], reason: str, seen: Sighting, recent: Activity, now: datetime) -> Alert:
    return Alert(
        event_id=event_id(Stream.ALERTS.value, kind, seen.fingerprint, now.isoformat()),
        schema_version=1,
        kind=kind,
        raised_at=now,
        reason=reason,
        tickets_last_hour=recent.last_hour,
        tickets_last_day=recent.last_day,
        **seen._asdict(),  # pyright: ignore[reportPrivateUsage]
    )
