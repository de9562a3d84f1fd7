"""Keeps the briefs that the SQL view shows. The retrieval stage calls this, as it hears of every change to a ticket."""

from collections.abc import Collection, Mapping, Sequence

from ...schemas.briefs import DIGEST_CHARS, Brief
from ...storage.tickets import briefs, threads
from ...storage.tickets.briefs import Material
from ..context import Context
from ..pipeline.batch_limits import BatchLimit
from ..telemetry import metrics
from ..telemetry.log import log
from .stored import made_of

_TICKETS_AT_ONCE = 200


class BriefKeeper:
    """Every method is safe to repeat, also in several processes at once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = context.database
        self._codes = context.settings.errors.compiled()
        self._limit = BatchLimit(context.database, "briefs", _TICKETS_AT_ONCE)

    def follow(self, ticket_refs: Collection[int], at_hand: Mapping[int, threads.Thread]) -> None:
        """Those `at_hand` have just been read."""
        if ticket_refs:
            self._renew(self._database.query(briefs.outdated, ticket_refs), at_hand)

    def catch_up(self) -> int:
        """Makes some of the briefs that are due with no event, as after an upgrade, and counts them."""
        self._renew(due := self._database.query(briefs.due, _TICKETS_AT_ONCE), {})
        return len(due)

    def rebuild(self) -> None:
        for ticket_refs in self._database.scan(threads.refs_after, _TICKETS_AT_ONCE):
            self._context.raise_if_stopping()
            self._renew(ticket_refs, {})

    def _renew(self, ticket_refs: Sequence[int], at_hand: Mapping[int, threads.Thread]) -> None:
        """Making them takes the time, and holds no lock."""

        def renew(size: int) -> int:
            some = ticket_refs[:size]
            read = [at_hand[ref] for ref in some if ref in at_hand]
            if missing := [ref for ref in some if ref not in at_hand]:
                read += self._database.query(threads.load, missing)
            loaded = {thread.ref: briefs.material_of(thread) for thread in read}
            made = self._briefs({ref: ticket for ref, ticket in loaded.items() if ticket.parts})
            self._database.transact(briefs.save, {ref: (loaded.get(ref), made.get(ref)) for ref in some})
            return len(some)

        while ticket_refs:
            ticket_refs = ticket_refs[self._limit.attempt(renew) :]
            metrics.beat()

    def _briefs(self, tickets: Mapping[int, Material]) -> dict[int, Brief]:
        try:
            return dict(zip(tickets, made_of(list(tickets.values()), DIGEST_CHARS, self._codes), strict=True))
        except Exception:  # noqa: BLE001 - one text must not hold up the deletions behind it
            if len(tickets) > 1:
                return {ref: brief for ref, one in tickets.items() for brief in self._briefs({ref: one}).values()}
            log.exception("a brief could not be made", ticket_ref=next(iter(tickets), None))
            return {}
