"""What analysts ask about error groups. `group_choices` mutes, renames and merges; `log_templates` lists templates.

Any fingerprint that was merged into a group stands for that group. Unknown ones raise `UnknownGroupError`.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, false, func, select

from ...analysis.errors.trends import DAY, MIN_SPIKE_TICKETS, Spike, find_spike, is_new
from ..db import bulk
from ..tickets.tables import part_state, ticket_state
from . import alerts
from .choices import UnknownGroupError, group_ref
from .log_filters import LogFilter, Order, Page, at_least, counted_page, page
from .tables import fault_sightings, group_state, group_tickets

MAX_EXAMPLE_CHARS = 4000

_TITLE = func.coalesce(group_state.c.name, group_state.c.title)


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupFilter(LogFilter):
    new: bool = False
    """First seen in the last day or, with `since`, since then."""
    spiking: bool = False
    """Now, and judged on all of the group's tickets."""
    muted: bool | None = False
    """None takes both."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Group:
    fingerprint: str
    title: str
    ticket_count: int
    """Distinct tickets, of those that the filter chose. The other fields are the whole group's."""
    first_seen: datetime
    last_seen: datetime
    reason: str
    exception: str | None
    language: str | None
    muted: bool
    is_new: bool
    spike: str | None
    """Why it is spiking, if it is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupTicket:
    source: str
    ticket_id: str
    ticket_key: str | None
    subject: str | None
    status: str | None
    url: str | None
    first_seen: datetime
    last_seen: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    source: str
    ticket_id: str
    ticket_key: str | None
    part_id: str
    internal: bool
    created_at: datetime
    start: int
    end: int
    text: str
    """Up to `MAX_EXAMPLE_CHARS` of it."""


def list_groups(
    tx: Connection,
    wanted: GroupFilter,
    *,
    now: datetime,
    order: Order | None = None,
    limit: int | None = None,
    after: str | None = None,
) -> Page[Group]:
    """Without an order: the latest first if `wanted.new`, and otherwise the largest."""
    spikes, counting = _spikes(tx, now), _counting(tx, wanted)
    chosen = list(_choosing(tx, wanted, spikes, now))
    by = order or (Order.FIRST_SEEN if wanted.new else Order.TICKETS)
    # A search reads the table faster in its own order than by the index on the count, which the + hides.
    total = (group_state.c.ticket_count + 0).label("ticket_count") if wanted.words else group_state.c.ticket_count

    def listing(min_tickets: int) -> Page[Group]:
        query = _counted_groups(counting, min_tickets) if counting else _groups(total)
        make = partial(_group, spikes, now)
        return page(tx, query.where(*chosen), (by.field, "fingerprint"), make, limit=limit, after=after)

    return counted_page(listing, by, limit) if counting else listing(1)


def get_group(tx: Connection, fingerprint: str, *, now: datetime) -> Group:
    found = _some(tx, [group_ref(tx, fingerprint)], now)
    if not found:
        raise UnknownGroupError(f"the error group {fingerprint} has no tickets any more")
    return found[0]


def groups_of_ticket(tx: Connection, source: str, ticket_id: str, *, now: datetime) -> list[Group]:
    """The largest first, muted or not."""
    query = select(group_tickets.c.group_ref).join(ticket_state, ticket_state.c.id == group_tickets.c.ticket_ref)
    query = query.where(ticket_state.c.source == source, ticket_state.c.ticket_id == ticket_id, ~ticket_state.c.deleted)
    return _some(tx, tx.scalars(query).all(), now)


def merged_fingerprints(tx: Connection, fingerprint: str) -> Sequence[str]:
    """Those that analysts merged into the group."""
    query = select(group_state.c.fingerprint).where(group_state.c.merged_into == group_ref(tx, fingerprint))
    return tx.scalars(query.order_by(group_state.c.fingerprint)).all()


def trends(
    tx: Connection, fingerprints: Collection[str], wanted: LogFilter, *, last_day: date, days: int
) -> dict[str, list[int]]:
    """For each listed group and each UTC day up to `last_day`, the tickets that first showed it then.

    Of the filter, the times and words do not apply.
    """
    first_day = last_day - timedelta(days=days - 1)
    listed = select(*group_state.c["id", "fingerprint"]).where(bulk.among(tx, group_state.c.fingerprint, fingerprints))
    names: dict[int, str] = {row.id: row.fingerprint for row in tx.execute(listed)}
    seen = group_tickets.c.first_seen
    query = select(group_tickets.c.group_ref, func.date(seen), func.count()).where(
        bulk.among(tx, group_tickets.c.group_ref, names),
        seen.between(datetime.combine(first_day, time.min, UTC), datetime.combine(last_day, time.max, UTC)),
        *wanted.of_tickets(tx, group_tickets),
    )
    counts = {fingerprint: [0] * days for fingerprint in fingerprints}
    for ref, day, count in tx.execute(query.group_by(group_tickets.c.group_ref, func.date(seen))):
        counts[names[ref]][(date.fromisoformat(str(day)) - first_day).days] = count
    return counts


def tickets_of_group(
    tx: Connection, fingerprint: str, wanted: LogFilter, *, limit: int | None = None, after: str | None = None
) -> Page[GroupTicket]:
    """The latest to show the error first. The filter's words do not apply."""
    query = select(
        *ticket_state.c["source", "ticket_id", "ticket_key", "subject", "status", "url"],
        *group_tickets.c["first_seen", "last_seen", "ticket_ref"],
    ).join_from(group_tickets, ticket_state, ticket_state.c.id == group_tickets.c.ticket_ref)
    query = query.where(group_tickets.c.group_ref == group_ref(tx, fingerprint), ~ticket_state.c.deleted)

    def make(ticket_ref: int, **row: Any) -> GroupTicket:
        return GroupTicket(**row)

    return page(tx, query.where(*_counting(tx, wanted)), ("first_seen", "ticket_ref"), make, limit=limit, after=after)


def examples(tx: Connection, fingerprint: str, *, limit: int = 3) -> list[Example]:
    """The latest sightings, cut from their parts' present text."""
    seen = fault_sightings.c
    query = (
        select(
            *ticket_state.c["source", "ticket_id", "ticket_key"],
            *part_state.c["part_id", "internal", "created_at"],
            seen.start_offset.label("start"),
            seen.end_offset.label("end"),
            func.substr(part_state.c.text, seen.start_offset + 1, MAX_EXAMPLE_CHARS).label("text"),
        )
        .join_from(fault_sightings, ticket_state, ticket_state.c.id == seen.ticket_ref)
        .join(part_state, part_state.c.id == seen.part_ref)
        # A plain equality would make the planner expect no match, and read all the group's sightings.
        .where(func.coalesce(part_state.c.text_digest == seen.text_digest, false()))
        .where(seen.group_ref == group_ref(tx, fingerprint))
        .order_by(seen.created_at.desc(), seen.part_ref.desc())
    )
    found = (Example(**row) for row in tx.execute(query.limit(limit)).mappings())
    return [replace(one, text=one.text[: one.end - one.start]) for one in found]


def _counting(tx: Connection, wanted: LogFilter) -> list[ColumnElement[bool]]:
    ticket, seen = group_tickets.c, fault_sightings.c
    conditions = [*wanted.of_tickets(tx, group_tickets), *wanted.of_times(ticket.first_seen, ticket.last_seen)]
    if wanted.since and wanted.until:  # its first and last sighting may lie around the period, and none in it
        its_own = (seen.ticket_ref == ticket.ticket_ref, seen.group_ref == ticket.group_ref)
        within = exists().where(*its_own, *wanted.of_times(seen.created_at, seen.created_at))
        conditions.append((ticket.first_seen >= wanted.since) | (ticket.last_seen < wanted.until) | within)
    return conditions


def _choosing(
    tx: Connection, wanted: GroupFilter, spiking: Collection[int], now: datetime
) -> Iterator[ColumnElement[bool]]:
    group = group_state.c
    yield from wanted.of_words(tx, _TITLE + " " + group.reason)
    if wanted.new:
        yield group.first_seen >= wanted.since if wanted.since else group.first_seen > now - DAY
    if wanted.spiking:
        yield bulk.among(tx, group.id, spiking)
    if wanted.muted is not None:
        yield group.muted == wanted.muted


def _counted_groups(counting: Sequence[ColumnElement[bool]], min_tickets: int) -> Select[Any]:
    ref = group_tickets.c.group_ref
    counts = select(ref, func.count().label("ticket_count")).where(*counting, *at_least(min_tickets, ref, group_state))
    # Sorted, so that only the groups of the page are fetched.
    counts = counts.group_by(ref).having(func.count() >= min_tickets).order_by(func.count().desc()).subquery()
    return _groups(counts.c.ticket_count).join_from(group_state, counts, counts.c.group_ref == group_state.c.id)


def _groups(ticket_count: ColumnElement[int]) -> Select[Any]:
    return select(
        *group_state.c["id", "fingerprint", "first_seen", "last_seen", "reason", "exception", "language", "muted"],
        _TITLE.label("title"),
        ticket_count,
    ).where(group_state.c.ticket_count > 0)


def _some(tx: Connection, refs: Collection[int], now: datetime) -> list[Group]:
    spikes = _spikes_among(tx, refs, now)
    query = _groups(group_state.c.ticket_count).where(bulk.among(tx, group_state.c.id, refs))
    rows = tx.execute(query.order_by(group_state.c.ticket_count.desc(), group_state.c.fingerprint.desc()))
    return [_group(spikes, now, **row) for row in rows.mappings()]


def _group(spikes: dict[int, Spike], now: datetime, **row: Any) -> Group:
    spike = spikes.get(row.pop("id"))
    return Group(**row, is_new=is_new(row["first_seen"], now), spike=spike.reason if spike else None)


def _spikes(tx: Connection, now: datetime) -> dict[int, Spike]:
    busy = select(group_tickets.c.group_ref).where(group_tickets.c.last_seen > now - DAY)
    busy = busy.group_by(group_tickets.c.group_ref).having(func.count() >= MIN_SPIKE_TICKETS)
    return _spikes_among(tx, tx.scalars(busy).all(), now)


def _spikes_among(tx: Connection, refs: Collection[int], now: datetime) -> dict[int, Spike]:
    return {ref: spike for ref, recent in alerts.activity(tx, refs, now).items() if (spike := find_spike(recent, now))}
