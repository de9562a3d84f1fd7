"""Writing the templates that parts use, and keeping their counts in step. The caller holds `analysed_parts.lock`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from ...schemas.log_levels import UNSTATED
from ..db import bulk
from .analysed_parts import Part, given, in_given_parts
from .tables import template_state, template_uses

Template = tuple[str, str, str]
"""Template id, bucket and text."""


class Use(NamedTuple):
    """One part's lines of one template."""

    template_id: str
    line_count: int
    start_offset: int
    severity: int | None
    text: str
    """What these lines alone would make of the template."""


def in_buckets(tx: Connection, buckets: Collection[str]) -> Sequence[Template]:
    """Oldest first."""
    state = template_state.c
    query = select(state.template_id, state.bucket, state.text).where(bulk.among(tx, state.bucket, buckets))
    return tx.execute(query.order_by(state.id)).all()


def replace(tx: Connection, uses: Mapping[Part, Sequence[Use]], changed: Sequence[Template]) -> set[int]:
    """Stores the `changed` templates, and makes these the only uses of their parts. A template without any goes.

    Returns the templates that lost a text, which the caller has to make again from `remaining_texts`.
    """
    refs = _save(tx, {use.template_id for some in uses.values() for use in some}, changed)
    ticket_refs = {part.ticket_ref for part in uses}
    tickets_before, lines_before = _tally(tx, ticket_refs)
    rows: list[dict[str, Any]] = [
        {
            "ticket_ref": part.ticket_ref,
            "template_ref": refs[use.template_id],
            "part_ref": part.part_ref,
            "created_at": part.created_at,
            "line_count": use.line_count,
            "start_offset": use.start_offset,
            "severity": use.severity,
            "text": use.text,
        }
        for part, some in uses.items()
        for use in some
    ]
    if not rows and not lines_before:
        return set()
    old = template_uses.delete().where(in_given_parts(template_uses))
    gone = tx.execute(old.returning(*template_uses.c["template_ref", "text", "severity"]), given(uses)).all()
    bulk.insert(tx, template_uses, rows)
    tickets, lines = _tally(tx, ticket_refs)
    tickets.subtract(tickets_before)
    lines.subtract(lines_before)
    _count(tx, tickets, lines)
    _grade(
        tx, {(row.template_ref, row.severity) for row in gone}, {(row["template_ref"], row["severity"]) for row in rows}
    )
    return {
        ref
        for ref, _ in {(row.template_ref, row.text) for row in gone}
        - {(row["template_ref"], row["text"]) for row in rows}
    }


def remaining_texts(tx: Connection, template_refs: Collection[int]) -> dict[int, list[str]]:
    """The distinct texts of each template's uses."""
    texts: dict[int, list[str]] = defaultdict(list)
    query = select(template_uses.c.template_ref, template_uses.c.text).distinct()
    for ref, text in tx.execute(query.where(bulk.among(tx, template_uses.c.template_ref, template_refs))):
        texts[ref].append(text)
    return texts


def rewrite(tx: Connection, texts: Mapping[int, str]) -> None:
    bulk.update(tx, template_state, [{"id": ref, "text": text} for ref, text in texts.items()])


def recount(tx: Connection) -> None:
    """Counts every template's tickets and lines afresh."""
    used, state = template_uses.c, template_state.c
    its_own = used.template_ref == state.id
    tickets = select(func.count(used.ticket_ref.distinct())).where(its_own).scalar_subquery() - state.ticket_count
    lines = select(func.coalesce(func.sum(used.line_count), 0)).where(its_own).scalar_subquery() - state.line_count
    wrong = tx.execute(select(state.id, tickets, lines).where((tickets != 0) | (lines != 0))).all()
    _count(tx, {row[0]: row[1] for row in wrong}, {row[0]: row[2] for row in wrong})


def _save(tx: Connection, template_ids: set[str], changed: Sequence[Template]) -> dict[str, int]:
    """Returns the refs of `template_ids`, which include those of `changed`."""
    if not template_ids:
        return {}
    state = template_state.c
    known = select(state.template_id, state.id).where(bulk.among(tx, state.template_id, template_ids))
    refs: dict[str, int] = dict(tx.execute(known).all())
    rewrite(tx, {refs[template_id]: text for template_id, _, text in changed if template_id in refs})
    new = [template for template in changed if template[0] not in refs]
    rows: list[bulk.Row] = []
    for (template_id, bucket, text), ref in zip(new, bulk.new_ids(tx, template_state, len(new)), strict=False):
        refs[template_id] = ref
        rows.append(
            {"id": ref, "template_id": template_id, "bucket": bucket, "text": text, "line_count": 0, "ticket_count": 0}
        )
    bulk.insert(tx, template_state, rows)
    return refs


def _tally(tx: Connection, ticket_refs: Collection[int]) -> tuple[Counter[int], Counter[int]]:
    """By template, how many of these tickets use it, and in how many lines."""
    used = template_uses.c
    query = select(used.template_ref, func.count(used.ticket_ref.distinct()), func.sum(used.line_count))
    rows = tx.execute(query.where(bulk.among(tx, used.ticket_ref, ticket_refs)).group_by(used.template_ref)).all()
    return Counter({row[0]: row[1] for row in rows}), Counter({row[0]: row[2] for row in rows})


def _count(tx: Connection, more_tickets: Mapping[int, int], more_lines: Mapping[int, int]) -> None:
    its_own = template_uses.c.template_ref == template_state.c.id
    query = select(
        *template_state.c["id", "ticket_count", "line_count"],
        select(func.min(template_uses.c.created_at)).where(its_own).scalar_subquery(),
        select(func.max(template_uses.c.created_at)).where(its_own).scalar_subquery(),
    )
    found: Sequence[Any] = tx.execute(query.where(bulk.among(tx, template_state.c.id, more_lines))).all()
    rows = [
        {
            "id": ref,
            "ticket_count": tickets + more_tickets[ref],
            "line_count": lines + more_lines[ref],
            "first_seen": first_seen,
            "last_seen": last_seen,
        }
        for ref, tickets, lines, first_seen, last_seen in found
    ]
    bulk.update(tx, template_state, [row for row in rows if row["first_seen"]])
    bulk.delete(tx, template_state.c.id, [row["id"] for row in rows if not row["first_seen"]])


def _grade(tx: Connection, before: set[tuple[int, int | None]], after: set[tuple[int, int | None]]) -> None:
    """A template has the worst level of its uses. They are read only where these severities can have changed that."""
    if not (changed := {(ref, severity) for ref, severity in before ^ after if severity is not None}):
        return
    state, used = template_state.c, template_uses.c
    known = select(state.id, state.severity).where(bulk.among(tx, state.id, {ref for ref, _ in changed}))
    stored: dict[int, int] = dict(tx.execute(known).all())
    doubtful = {ref for ref, _ in changed & before if ref in stored}
    doubtful |= {ref for ref, severity in changed & after if stored[ref] == UNSTATED or severity > stored[ref]}
    if doubtful:
        worst = select(func.coalesce(func.max(used.severity), UNSTATED)).where(used.template_ref == state.id)
        tx.execute(
            template_state.update().where(bulk.among(tx, state.id, doubtful)).values(severity=worst.scalar_subquery())
        )
