"""Raising the alerts for new and spiking error groups, each once."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, func, select

from ...analysis.errors.trends import BASELINE, DAY, HOUR, Activity, find_spike, is_new
from ...schemas.alerts import Alert
from ...schemas.routed import Stream, event_id
from ..db import bulk
from ..queues import outbox
from ..tickets.tables import part_state, ticket_state
from . import log_parts
from .tables import fault_sightings, group_state, group_tickets


def activity(tx: Connection, group_refs: Collection[int], now: datetime) -> dict[int, Activity]:
    """Of those groups that gained a ticket in the last day or its baseline."""
    time = group_tickets.c.first_seen
    query = select(
        group_tickets.c.group_ref,
        select(group_state.c.first_seen).where(group_state.c.id == group_tickets.c.group_ref).scalar_subquery(),
        func.count().filter(time > now - HOUR),
        func.count().filter(time > now - DAY),
        func.count().filter(time <= now - DAY),
    ).where(bulk.among(tx, group_tickets.c.group_ref, group_refs), time > now - DAY - BASELINE)
    return {
        ref: Activity(first_seen=first_seen, last_hour=last_hour, last_day=last_day, baseline=baseline)
        for ref, first_seen, last_hour, last_day, baseline in tx.execute(query.group_by(group_tickets.c.group_ref))
    }


def raise_for(tx: Connection, live: Sequence[log_parts.Part], now: datetime) -> list[Alert]:
    """Puts into the outbox what the faults of these live parts give cause for.

    An alert takes its words from one part and is tied to it, so that deleting or editing the part withdraws it.
    """
    log_parts.lock(tx, {part.ticket_ref for part in live})
    witnesses: dict[int, Row[Any]] = {}
    for witness in _witnesses(tx, live, now):
        witnesses.setdefault(witness.group_ref, witness)
    activities = activity(tx, witnesses, now)
    raised: list[tuple[Alert, Row[Any]]] = []
    marks: list[bulk.Row] = []
    for ref, recent in activities.items():
        seen = witnesses[ref]
        # If an import or a re-segmentation showed the fault earlier, a live ticket does not make it news.
        is_news = not seen.announced and seen.created_at == seen.first_seen
        spike = find_spike(recent, now) if recent.last_day else None
        if is_news and not seen.muted:
            raised.append((_alert("new", "First seen in this ticket", seen, recent, now), seen))
        # An incident is over when a day has passed without a spike.
        if spike and not seen.muted and not (seen.spiking_at and is_new(seen.spiking_at, now)):
            raised.append((_alert("spiking", spike.reason, seen, recent, now), seen))
        if is_news or spike:
            # A spike announces nothing: another replica may still be on its way with the group's first ticket.
            spiking_at = now if spike else seen.spiking_at
            marks.append({"id": ref, "announced": seen.announced or is_news, "spiking_at": spiking_at})
    bulk.update(tx, group_state, marks)
    messages = [
        outbox.Message(
            Stream.ALERTS, alert.fingerprint, alert.model_dump_json().encode(), seen.ticket_ref, seen.part_ref
        )
        for alert, seen in raised
    ]
    outbox.add(tx, messages)
    return [alert for alert, _ in raised]


def _witnesses(tx: Connection, parts: Sequence[log_parts.Part], now: datetime) -> Sequence[Row[Any]]:
    """The parts' sightings of the last day whose text is still there, earliest first, with group and ticket."""
    seen = fault_sightings.c
    query: Select[Any] = (
        select(
            *seen["group_ref", "ticket_ref", "part_ref", "created_at"],
            func.coalesce(group_state.c.name, seen.title).label("title"),
            *group_state.c["fingerprint", "ticket_count", "first_seen", "last_seen"],
            *group_state.c["muted", "announced", "spiking_at"],
            *ticket_state.c["source", "ticket_id", "ticket_key", "url"],
        )
        .join_from(fault_sightings, group_state, group_state.c.id == seen.group_ref)
        .join(ticket_state, ticket_state.c.id == seen.ticket_ref)
        .join(part_state, (part_state.c.id == seen.part_ref) & (part_state.c.text_digest == seen.text_digest))
        .where(log_parts.among_parts(tx, fault_sightings, parts), seen.created_at > now - DAY)
    )
    return tx.execute(query.order_by(seen.created_at, seen.part_ref)).all()


def _alert(kind: Literal["new", "spiking"], reason: str, seen: Row[Any], recent: Activity, now: datetime) -> Alert:
    return Alert(
        event_id=event_id(Stream.ALERTS.value, kind, seen.fingerprint, now.isoformat()),
        schema_version=1,
        kind=kind,
        raised_at=now,
        fingerprint=seen.fingerprint,
        title=seen.title,
        reason=reason,
        ticket_count=seen.ticket_count,
        tickets_last_hour=recent.last_hour,
        tickets_last_day=recent.last_day,
        first_seen=seen.first_seen,
        last_seen=seen.last_seen,
        source=seen.source,
        ticket_id=seen.ticket_id,
        ticket_key=seen.ticket_key,
        url=seen.url,
    )
