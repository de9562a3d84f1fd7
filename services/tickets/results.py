"""Finishing a lease: spans, routed events and the end of the inbox rows, in the caller's one transaction."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, case, select

from ...schemas.routed import Cause, span_json
from ...schemas.spans import Span
from ...storage.db import bulk
from ...storage.queues import backlog, dead_letters, inbox, outbox, tables
from ...storage.queues.inbox import Job
from ...storage.tickets.tables import part_spans, part_state, ticket_state
from .rules import routing


def commit(
    tx: Connection,
    lease_id: int,
    jobs: Sequence[Job],
    spans: Sequence[Sequence[Span]],
    model_version: str,
    *,
    renewal_seconds: float | None = None,
) -> list[Job]:
    """Stores and routes the spans of the jobs that are still current, and returns those jobs.

    With `renewal_seconds` they are only some of the lease's, which goes on for the rest.
    """
    tickets, causes = _finish(tx, lease_id, jobs, renewal_seconds)
    current = {job.part_ref: job for job in jobs if job.part_ref in causes}
    if not current:
        return []
    found = {
        job.part_ref: [span_json(span, job.text.quotes) for span in its_spans]
        for job, its_spans in zip(jobs, spans, strict=True)
        if job.part_ref in current
    }
    again = [part_ref for part_ref, cause in causes.items() if cause is Cause.RESEGMENT]
    for_logs = [part_ref for part_ref, its_spans in found.items() if any(map(routing.concerns_logs, its_spans))]

    bulk.delete(tx, part_spans.c.part_ref, again)
    bulk.insert(tx, part_spans, [_row(part_ref, span) for part_ref, some in found.items() for span in some])
    marking = part_state.update().where(bulk.among(tx, part_state.c.id, current))
    marking = marking.values(
        model_version=model_version,
        sent_to_logs=part_state.c.sent_to_logs | bulk.among(tx, part_state.c.id, for_logs),
        revision=part_state.c.revision + case((bulk.among(tx, part_state.c.id, again), 1), else_=0),
    )
    messages: list[outbox.Message] = []
    for part in tx.execute(marking.returning(*routing.PART_COLUMNS)).mappings().all():
        job = current[part["id"]]
        state = {**tickets[job.ticket_ref], **part}
        messages += routing.messages(state, job.text.text, found[job.part_ref], causes[job.part_ref])
    outbox.add(tx, messages)
    backlog.note_finished(tx, len(current))
    return list(current.values())


def give_up(tx: Connection, lease_id: int, job: Job, reason: str) -> bool:
    """Makes a dead letter of a lone job, if it is still current. Its text stays, for a replay."""
    tickets, causes = _finish(tx, lease_id, [job])
    if not causes:
        return False
    part = tx.execute(select(*routing.PART_COLUMNS).where(part_state.c.id == job.part_ref)).one()
    ticket = tickets[job.ticket_ref]
    dead_letters.add_part(tx, job.part_ref, ticket["source"], ticket["ticket_id"], part.part_id, reason)
    if part.revision > 1 and part.model_version is None:  # consumers may still hold the text that this one replaced
        routing.route_stored(tx, [job.part_ref], causes[job.part_ref])
    return True


def _finish(
    tx: Connection, lease_id: int, jobs: Sequence[Job], renewal_seconds: float | None = None
) -> tuple[dict[int, Mapping[Any, Any]], dict[int, Cause]]:
    """Ends or renews the lease. Returns the jobs' tickets, and the cause of each part that the lease still covered.

    Tickets are locked first, as ingest does: an event either comes before this commit, which then routes its
    fields, or after it, and then finds the part segmented. An edit or a deletion has taken its part's inbox row.
    """
    locking = select(ticket_state.c.id, *routing.TICKET_COLUMNS).order_by(ticket_state.c.id).with_for_update()
    locking = locking.where(bulk.among(tx, ticket_state.c.id, {job.ticket_ref for job in jobs}))
    tickets: dict[int, Mapping[Any, Any]] = {row["id"]: row for row in tx.execute(locking).mappings()}
    if not (inbox.renew(tx, lease_id, seconds=renewal_seconds) if renewal_seconds else inbox.end(tx, lease_id)):
        inbox.refund(tx, jobs)
        return tickets, {}
    done = tables.inbox.delete().where(tables.inbox.c.lease_ref == lease_id)
    done = done.where(bulk.among(tx, tables.inbox.c.part_ref, [job.part_ref for job in jobs]))
    rows = tx.execute(done.returning(tables.inbox.c.part_ref, tables.inbox.c.cause))
    return tickets, {part_ref: Cause(cause) for part_ref, cause in rows}


def _row(part_ref: int, span: routing.SpanJson) -> bulk.Row:
    return {
        "part_ref": part_ref,
        "start_offset": span["start"],
        "end_offset": span["end"],
        "label": span["label"],
        "confidence": span["confidence"],
        "is_log": span["is_log"],
        "quoted": "quoted" in span,
        "text": span["text"],
    }
