"""Raising the alerts for new, regressed and spiking error groups, each once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from ...analysis.errors.trends import Spike, find_spike, is_new
from ...schemas.alerts import BASELINE, Activity, Alert, AlertKind
from ...schemas.routed import Message, Stream, event_id
from ...storage.delivery import alert_log
from ...storage.errors import alerts, analysed_parts, triage
from ...storage.errors.alerts import Mark, Sighting
from ...storage.queues import outbox

_WORSENING = 2
"""How many times as large a spike has to get to end a mute that began in the middle of it."""


class _Due(NamedTuple):
    kind: AlertKind
    reason: str
    seen: Sighting


def raise_for(tx: Connection, live: Sequence[analysed_parts.Part], now: datetime, new_tickets: int) -> list[Alert]:
    """Puts into the outbox what the faults of these live parts give cause for. A group is new at `new_tickets`.

    An alert takes its words from one part and is tied to it, so that deleting or editing the part withdraws it.
    """
    analysed_parts.lock(tx, {part.ticket_ref for part in live})
    by_group: dict[int, list[Sighting]] = defaultdict(list)
    for seen in alerts.recent_sightings(tx, live, now, new_tickets):
        by_group[seen.group_ref].append(seen)
    activity = alerts.activity(tx, by_group, now)
    raised: list[Alert] = []
    messages: list[Message] = []
    marks: list[Mark] = []
    for ref, sightings in by_group.items():
        group = sightings[0]
        recent = activity.get(ref) or Activity(first_seen=group.first_seen, last_hour=0, last_day=0, baseline=0)
        # The tickets that leave a group resolved are quotes, or from those who have yet to upgrade.
        spike = find_spike(recent, now) if recent.last_day and group.state != "resolved" else None
        if is_woken := group.muted and _ends_mute(group, spike, recent, now):
            triage.update(tx, ref, {"muted": False, "muted_until": None, "muted_until_spike": False})
        is_heard = not group.is_banner and (is_woken or not group.muted)
        due = [*_news(sightings, now), *_regression(sightings)]
        if spike and (is_woken or not _is_ongoing(group, now)):
            due.append(_Due("spiking", spike.reason, group))
        for one in due if is_heard else ():
            raised.append(alert := _alert(one, recent, now))
            payload = alert.model_dump_json().encode()
            messages.append(Message(Stream.ALERTS, alert.fingerprint, payload, one.seen.ticket_ref, one.seen.part_ref))
        if due or spike or group.regressed_at:
            marks.append(_mark(sightings, due, now if spike else group.spiking_at, is_heard=is_heard))
    alerts.mark(tx, marks)
    outbox.add(tx, messages)
    alert_log.add(tx, raised, messages)
    return raised


def _news(sightings: Sequence[Sighting], now: datetime) -> Iterator[_Due]:
    """If an import or a re-segmentation has given the group enough tickets, a later live one does not make it news."""
    group = sightings[0]
    if group.announced or group.state != "open" or not group.enough_at or now - group.first_seen > BASELINE:
        return
    due_at: datetime = max(group.enough_at, group.known_at or group.enough_at)
    if early := [seen for seen in sightings if seen.created_at <= due_at]:
        since = f"{group.ticket_count} tickets since it was first seen, on {group.first_seen:%Y-%m-%d}"
        yield _Due("new", "First seen in this ticket" if group.ticket_count == 1 else since, early[-1])


def _regression(sightings: Sequence[Sighting]) -> Iterator[_Due]:
    """It is announced again only if all the text that it was announced for has since been deleted."""
    group = sightings[0]
    if not group.regressed_at or (
        group.regression_announced_at and group.regression_announced_at >= group.regressed_at
    ):
        return
    if seen := next((seen for seen in sightings if seen.regression), None):
        version = f" in {group.resolved_in}" if group.resolved_in else ""
        yield _Due("regressed", f"Reported again after it was resolved{version} on {group.resolved_at:%Y-%m-%d}", seen)


def _is_ongoing(group: Sighting, now: datetime) -> bool:
    """An incident is over when a day has passed without a spike."""
    return bool(group.spiking_at and is_new(group.spiking_at, now))


def _ends_mute(group: Sighting, spike: Spike | None, recent: Activity, now: datetime) -> bool:
    if not (spike and group.muted_until_spike):
        return False
    return not _is_ongoing(group, now) or recent.last_day >= _WORSENING * (group.muted_day_tickets or 0)


def _mark(sightings: Sequence[Sighting], due: Sequence[_Due], spiking_at: datetime | None, *, is_heard: bool) -> Mark:
    """Whoever muted a group knows of it, but has still to hear of a regression when the mute is over."""
    group = sightings[0]
    # A spike announces nothing: another replica may still be on its way with the group's first tickets.
    announced = group.announced or (not group.is_banner and any(one.kind == "new" for one in due))
    heard: list[datetime] = [group.regression_announced_at] if group.regression_announced_at else []
    if is_heard and group.regressed_at:
        heard += (seen.created_at for seen in sightings if seen.regression)
    return Mark(group.group_ref, announced, spiking_at, max(heard, default=None))


def _alert(due: _Due, recent: Activity, now: datetime) -> Alert:
    return Alert(
        event_id=event_id(Stream.ALERTS.value, due.kind, due.seen.fingerprint, now.isoformat()),
        schema_version=1,
        kind=due.kind,
        raised_at=now,
        reason=due.reason,
        tickets_last_hour=recent.last_hour,
        tickets_last_day=recent.last_day,
        **due.seen._asdict(),  # pyright: ignore[reportPrivateUsage]
    )
