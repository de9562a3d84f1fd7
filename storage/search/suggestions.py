"""A ticket's suggestions: stored and published once, and changed afterwards only to take text back."""

from collections.abc import Collection, Mapping, Sequence

from pydantic_core import from_json
from sqlalchemy import Connection, exists, select

from ...schemas.audiences import Audiences
from ...schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ...schemas.routed import Stream, event_id, ticket_name
from ...schemas.suggestions import Kind, Result, Suggestion, SuggestionsEvent
from ..db import bulk
from ..queues import outbox, tables
from ..queues.tables import inbox
from ..tickets import names, threads
from ..tickets.names import Name
from ..tickets.tables import part_state, ticket_state
from .matches import Match, describe
from .tables import article_state
from .tables import suggestion_matches as matches
from .tables import suggestion_sets as sets

_CITED = (matches.c.source, matches.c.cited_id)
_SETS_AT_ONCE = 500


def of_ticket(tx: Connection, source: str, ticket_id: str) -> list[Result] | None:
    """The best first. None if the ticket has not been given any: it is unknown, history, or still on its way."""
    ref = names.refs(tx, [(source, ticket_id)]).get((source, ticket_id))
    return None if ref is None else of_tickets(tx, [ref]).get(ref)


def of_tickets(tx: Connection, ticket_refs: Collection[int]) -> dict[int, list[Result]]:
    made = select(sets.c.ticket_ref).where(bulk.among(tx, sets.c.ticket_ref, ticket_refs), sets.c.revision > 0)
    return describe(tx, _stored(tx, tx.scalars(made).all()), Result)


def expect(tx: Connection, ticket_refs: Collection[int]) -> None:
    """Notes new live tickets. The database remembers it, so that no order or loss of routed events matters."""
    bulk.insert(tx, sets, [{"ticket_ref": ref, "revision": 0} for ref in ticket_refs])


def due(tx: Connection, ticket_refs: Collection[int]) -> Sequence[int]:
    """Those that still lack their suggestions, and whose subject and description have passed the model."""
    waiting = exists().where(
        part_state.c.ticket_ref == sets.c.ticket_ref,
        part_state.c.part_id.in_((SUBJECT_PART, DESCRIPTION_PART)),
        inbox.c.part_ref == part_state.c.id,
    )
    query = select(sets.c.ticket_ref).where(bulk.among(tx, sets.c.ticket_ref, ticket_refs), sets.c.revision == 0)
    return tx.scalars(query.where(~waiting).order_by(sets.c.ticket_ref)).all()


def store(tx: Connection, found: Mapping[int, Sequence[Match]], versions: Mapping[int, int]) -> list[str]:
    """Stores and publishes the matches of each ticket that is still due. Returns those tickets' names.

    One that has changed since its version in `versions` stays due: the event of that change is still to come.
    """
    _hold(tx, found)
    present = threads.versions(tx, found)
    unchanged = [ref for ref in found if present[ref] == versions[ref]]
    claiming = sets.update().where(bulk.among(tx, sets.c.ticket_ref, unchanged), sets.c.revision == 0)
    revisions = dict.fromkeys(tx.scalars(claiming.values(revision=1).returning(sets.c.ticket_ref)), 1)
    described = describe(tx, {ref: found[ref] for ref in revisions}, Suggestion)
    living = {(one.kind, one.source, one.ticket_id) for some in described.values() for one in some}
    _insert(tx, {ref: [one for one in found[ref] if (one.kind, *one.name) in living] for ref in revisions})
    return _publish(tx, revisions, described, new=revisions)


def retract(
    tx: Connection,
    kind: Kind,
    *,
    deleted: Collection[Name] = (),
    renamed: Collection[Name] = (),
    edited_refs: Collection[int] = (),
) -> None:
    """Takes back what suggestions say of `deleted` documents, old subjects, and words that edits have removed.

    `edited_refs` are the tickets that lost any text, deleted ones too. Call it once the changes are written.
    """
    citing = select(matches.c.ticket_ref).where(matches.c.kind == kind, names.among(tx, {*deleted, *renamed}, _CITED))
    affected = set(tx.scalars(citing))
    revisions = _next_revisions(tx, {*affected, *edited_refs})
    before = _stored(tx, revisions)
    gone = {(kind, *name) for name in deleted}
    after = {ref: [one for one in some if (one.kind, *one.name) not in gone] for ref, some in before.items()}
    for thread in threads.load(tx, [ref for ref in edited_refs if ref in after]):
        after[thread.ref] = _still_said(after[thread.ref], thread)
        if thread.is_empty or after[thread.ref] != before[thread.ref]:
            affected.add(thread.ref)
    _revise(tx, {ref: some for ref, some in after.items() if ref in affected}, revisions)


def confine(tx: Connection, audiences: Audiences) -> None:
    """Takes back the stored suggestions that cite what their ticket's source may not."""
    cited = (ticket_state.c.source.label("asker"), matches.c.kind, matches.c.source)
    joined = matches.join(ticket_state, ticket_state.c.id == matches.c.ticket_ref)
    for asker, kind, source in tx.execute(select(*cited).select_from(joined).distinct()).all():
        if audiences.may_cite(asker, kind, source):
            continue
        citing = select(matches.c.ticket_ref).select_from(joined).distinct().limit(_SETS_AT_ONCE)
        citing = citing.where(ticket_state.c.source == asker, matches.c.kind == kind, matches.c.source == source)
        while revisions := _next_revisions(tx, tx.scalars(citing).all()):
            allowed = {
                ref: [one for one in some if audiences.may_cite(asker, one.kind, one.source)]
                for ref, some in _stored(tx, revisions).items()
            }
            _revise(tx, allowed, revisions)


def _next_revisions(tx: Connection, ticket_refs: Collection[int]) -> dict[int, int]:
    """Locks the sets that have been published."""
    locking = select(sets).where(bulk.among(tx, sets.c.ticket_ref, ticket_refs), sets.c.revision > 0)
    return {ref: revision + 1 for ref, revision in tx.execute(locking.order_by(sets.c.ticket_ref).with_for_update())}


def _revise(tx: Connection, changed: Mapping[int, Sequence[Match]], revisions: Mapping[int, int]) -> None:
    if not changed:
        return
    bulk.delete(tx, matches.c.ticket_ref, changed)
    _insert(tx, changed)
    tx.execute(sets.update().where(bulk.among(tx, sets.c.ticket_ref, changed)).values(revision=sets.c.revision + 1))
    _publish(tx, revisions, describe(tx, changed, Suggestion), new=_withdraw(tx, changed))


def _still_said(found: Sequence[Match], thread: threads.Thread) -> list[Match]:
    if thread.is_empty:
        return []
    text = "\n".join([thread.subject, *(text for text, _ in thread.sections.get("text", ()))]).casefold()
    return [one._replace(shared_terms=[term for term in one.shared_terms if term.casefold() in text]) for one in found]


def _hold(tx: Connection, found: Mapping[int, Sequence[Match]]) -> None:
    """A deletion either commits before these suggestions, and is seen, or after them, and retracts them."""
    cited = [match for some in found.values() for match in some]
    tickets = names.among(tx, {match.name for match in cited if match.kind == "ticket"})
    holding = select(ticket_state.c.id).where(bulk.among(tx, ticket_state.c.id, found) | tickets)
    tx.execute(holding.order_by(ticket_state.c.id).with_for_update(read=True))
    if articles := {match.name for match in cited if match.kind == "article"}:
        named = names.among(tx, articles, (article_state.c.source, article_state.c.article_id))
        tx.execute(select(article_state.c.id).where(named).with_for_update(read=True))


def _stored(tx: Connection, ticket_refs: Collection[int]) -> dict[int, list[Match]]:
    found: dict[int, list[Match]] = {ref: [] for ref in ticket_refs}
    query = select(matches.c.ticket_ref, *matches.c[*Match._fields]).order_by(matches.c.ticket_ref, matches.c.rank)
    for ref, *match in tx.execute(query.where(bulk.among(tx, matches.c.ticket_ref, ticket_refs))) if found else ():
        found[ref].append(Match(*match))
    return found


def _insert(tx: Connection, found: Mapping[int, Sequence[Match]]) -> None:
    rows = [
        {"ticket_ref": ref, "rank": rank, **match._asdict()}
        for ref, some in found.items()
        for rank, match in enumerate(some, 1)
    ]
    bulk.insert(tx, matches, rows)


def _withdraw(tx: Connection, ticket_refs: Collection[int]) -> set[int]:
    """Returns the tickets whose `new` event had not left yet, so that its successor takes its place."""
    rows = tables.outbox
    unsent = rows.delete().where(
        rows.c.stream == Stream.SUGGESTIONS.value, bulk.among(tx, rows.c.ticket_ref, ticket_refs)
    )
    withdrawn = tx.execute(unsent.returning(rows.c.ticket_ref, rows.c.payload))
    return {ref for ref, payload in withdrawn if from_json(payload)["cause"] == "new"}


def _publish(
    tx: Connection, revisions: Mapping[int, int], described: Mapping[int, list[Suggestion]], *, new: Collection[int]
) -> list[str]:
    messages: list[outbox.Message] = []
    query = select(*ticket_state.c["id", "source", "ticket_id", "ticket_key", "deleted"]).order_by(ticket_state.c.id)
    for ticket in tx.execute(query.where(bulk.among(tx, ticket_state.c.id, described))):
        event = SuggestionsEvent(
            event_id=event_id(Stream.SUGGESTIONS.value, ticket.source, ticket.ticket_id, revisions[ticket.id]),
            schema_version=1,
            source=ticket.source,
            ticket_id=ticket.ticket_id,
            ticket_key=ticket.ticket_key,
            revision=revisions[ticket.id],
            cause="new" if ticket.id in new and not ticket.deleted else "retraction",
            deleted=ticket.deleted,
            suggestions=described[ticket.id],
        )
        key = ticket_name(ticket.source, ticket.ticket_id)
        messages.append(outbox.Message(Stream.SUGGESTIONS, key, event.model_dump_json().encode(), ticket.id))
    outbox.add(tx, messages)
    return [message.key for message in messages]
