"""Writing notes and tags to one helpdesk: each note once, and never in public.

No vendor can be told to take a note only once. So the ticket is searched for it before every attempt, and after one
that got no answer, nothing is sent again until that one can no longer take effect.
"""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ...connectors.failures import LoginError, OutageError, OverdueError, RefusedError, UnansweredError
from ...connectors.helpdesks.contract import Comment, Helpdesk, Ticket, connect
from ...connectors.helpdesks.session import TIMEOUT_SECONDS
from ...schemas.alerts import DAY
from ...schemas.errors import UnavailableError
from ...schemas.routed import ticket_name
from ...storage.delivery import destinations, notes
from ...storage.delivery.destinations import Standing
from ...storage.delivery.notes import Due
from ...storage.queues import dead_letters
from ..context import Context
from ..queries.access import OPERATOR, Access
from ..telemetry.log import log
from .courier import Courier
from .note_text import Draft, draft
from .own_notes import reference

_DOUBT_SECONDS = 2 * TIMEOUT_SECONDS
_START_SECONDS = TIMEOUT_SECONDS / 2
"""A call that begins within these ends before the doubt does. A process that stood still for longer sends nothing."""
_PATIENCE_SECONDS = 300.0
_STALE_RESOLUTION = timedelta(days=7)


def destination_of(source: str) -> str:
    return f"helpdesks.{source}"


class _NotNowError(Exception):
    """This note stays due."""


class _PublicError(RefusedError):
    pass


class NoteWriter(Courier):
    def __init__(self, context: Context, source: str) -> None:
        super().__init__(context, destination_of(source))
        self._source = source
        self._account = context.settings.helpdesks[source]
        self._access = Access(context.database, context.settings, OPERATOR)
        self._connection: Helpdesk | None = None
        self._in_hand: deque[Due] = deque()

    def close(self) -> None:
        if self._connection:
            self._connection.session.close()
        self._connection = None

    @property
    def _helpdesk(self) -> Helpdesk:
        self._connection = self._connection or connect(self._account)
        return self._connection

    def _seconds_to_next(self, standing: Standing) -> float | None:
        if self._unconsidered():
            return 0
        return min((due.wait_seconds for due in self._next_due()), default=None)

    def _unconsidered(self) -> Sequence[int]:
        since = self._access.clock() - DAY
        return self._database.query(notes.unconsidered, self._source, since, only_suggested=self._finishing)

    def _next_due(self) -> list[Due]:
        patience = None if self._finishing else _PATIENCE_SECONDS
        return self._database.query(
            notes.next_due, self._source, resolutions=self._account.resolved_notes, patience_seconds=patience
        )

    def _deliver_some(self) -> None:
        if arrived := self._unconsidered():
            self._database.transact(notes.queue_new, arrived)
        self._in_hand = deque(due for due in self._next_due() if due.wait_seconds <= 0)
        super()._deliver_some()

    def _deliver_next(self) -> bool:
        if self._connection and (rest := self._connection.session.rest_seconds):
            self._database.transact(destinations.pause, self.name, rest)
            return False
        if not self._in_hand:
            return False
        due = self._in_hand.popleft()
        try:
            self._deliver(due)
        except _NotNowError:
            return False
        except RefusedError as refusal:
            self._give_up(due, str(refusal), halting=isinstance(refusal, _PublicError))
            return not isinstance(refusal, _PublicError)
        except (OutageError, LoginError):
            self._database.transact(notes.note_failure, due)
            raise
        except UnavailableError:  # the database
            raise
        except Exception as bug:  # noqa: BLE001 - loud, but one ticket must not hold up the rest
            log.exception("a note failed", tickets=self._names(due))
            self._give_up(due, f"it raised {type(bug).__name__}, which is a bug")
        else:
            self._finish(due)
        return True

    def _finish(self, due: Due) -> None:
        """While a role lags, there may yet be something to say. It is looked at again ever more seldom, for a day."""
        waited = time.time() - due.queued_at
        if due.is_complete or due.written or waited > DAY.total_seconds():
            self._database.transact(notes.finish, due, "done")
        else:
            self._database.transact(notes.put_off, due, waited)

    def _deliver(self, due: Due) -> None:
        planned = self._draft(due)
        # One that was sent is looked for whatever has happened since, as it may have come out public.
        was_sent = due.doubt_seconds is not None
        if not (planned.note or planned.tags or was_sent):
            return
        _ = self._helpdesk.login  # before anything else, as it tells a wrong login from a missing ticket
        ticket = self._helpdesk.ticket(due.ticket_id)
        is_wanted = ticket.is_open and _is_timely(due, ticket.created_at)
        if ticket.has_private_notes and (was_sent or (is_wanted and planned.note)):
            self._write_once(due, ticket, is_wanted=is_wanted)
        if is_wanted and planned.tags and self._database.query(notes.is_open, due.ticket_ref):
            self._helpdesk.add_tags(ticket, planned.tags)
            self._database.transact(notes.note_tags, due, planned.tags)
        self._recover()

    def _draft(self, due: Due) -> Draft:
        """What has yet to be written."""
        if not (_is_timely(due, due.created_at) and self._database.query(notes.is_open, due.ticket_ref)):
            return Draft()
        whole = draft(self._access, due.ticket_ref, due.purpose)
        return Draft(() if due.written else whole.note, [tag for tag in whole.tags if tag not in (due.tags or ())])

    def _write_once(self, due: Due, ticket: Ticket, *, is_wanted: bool) -> None:
        before = self._look_for(due, ticket)
        # A public comment of unknown authorship may be a quotation.
        if found := [one for one in before if one.private or one.author_id]:
            self._confirm(due, ticket, found, was_sent=due.doubt_seconds is not None)
            return
        # Drafted again, so that it cites nothing that was deleted while the helpdesk took its time.
        if not (is_wanted and (note := self._draft(due).note)):
            return
        if due.doubt_seconds and due.doubt_seconds > 0:
            self._database.transact(notes.put_off, due, due.doubt_seconds)
            raise _NotNowError
        deadline = time.monotonic() + _START_SECONDS
        if not self._still_has_turn():
            raise _NotNowError
        self._database.transact(notes.doubt, due, _DOUBT_SECONDS)
        try:
            with self._helpdesk.session.until(deadline):
                answer = self._helpdesk.add_note(ticket, note)
        except OverdueError:  # the doubt may be another's by now, so it stays
            raise _NotNowError from None
        except (OutageError, LoginError, RefusedError) as failure:
            if not isinstance(failure, UnansweredError):
                self._database.transact(notes.doubt, due, 0)
            raise
        shown = [answer] if answer and answer.id else []
        if shown and shown[0].private:
            self._database.transact(notes.note_written, due, shown[0].id)
        try:
            found = [one for one in self._look_for(due, ticket) if one not in before] or shown
        except (OutageError, LoginError, RefusedError):
            if all(one.private for one in shown):
                raise
            found = shown
        if not found:
            self._database.transact(notes.doubt, due, 0)
            raise RefusedError("it took the note, but does not show it: the login may lack the right to write one")
        self._confirm(due, ticket, found, was_sent=True)
        log.info("noted", tickets=self._names(due))

    def _look_for(self, due: Due, ticket: Ticket) -> list[Comment]:
        """A private one counts whoever wrote it, as the login may have changed. A customer can quote only in public."""
        mark, ours = reference(due.ticket_id, due.purpose), (self._helpdesk.login.id, None)
        marked = (one for one in self._helpdesk.comments(ticket) if mark in one.text)
        return [one for one in marked if one.private or one.author_id in ours]

    def _confirm(self, due: Due, ticket: Ticket, found: Sequence[Comment], *, was_sent: bool) -> None:
        self._database.transact(notes.note_written, due, found[0].id)
        if public := next((one for one in found if was_sent and not one.private), None):
            reason, outcome = (
                f"the note on {self._names(due)[0]} came out PUBLIC",
                "and still is: delete it or make it private",
            )
            # First, as a kill after hiding it would leave no sign.
            self._database.transact(destinations.halt, self.name, self._halting(reason))
            with suppress(OutageError, LoginError, RefusedError):
                self._helpdesk.hide(ticket, public)
                if all(one.private for one in self._look_for(due, ticket)):
                    outcome = "and was then made private, but the customer may have had it by mail"
            raise _PublicError(f"{reason}, {outcome}")
        self._database.transact(notes.doubt, due, None)

    def _give_up(self, due: Due, reason: str, *, halting: bool = False) -> None:
        with self._database.write() as tx:
            notes.finish(tx, due, "refused")
            if halting or notes.is_open(tx, due.ticket_ref):
                dead_letters.add_note(tx, self._source, due.ticket_id, reason)
            if halting:
                destinations.halt(tx, self.name, self._halting(reason))
        self._refused += 1
        if halting:
            log.error("writing has stopped", name=self.name, reason=self._halting(reason), tickets=self._names(due))
        else:
            log.warning("dead letter", reason=reason, tickets=self._names(due))

    def _halting(self, reason: str) -> str:
        return f"{reason}. Nothing is written there until `ticketseg helpdesks resume {self._source}`"

    def _names(self, due: Due) -> list[str]:
        return [ticket_name(self._source, due.ticket_id)]


def _is_timely(due: Due, created_at: datetime | None) -> bool:
    """The age counts as it was when the note fell due, so that an outage or a replay loses none."""
    queued_at = datetime.fromtimestamp(due.queued_at, UTC)
    if due.fingerprint:
        return due.doubt_seconds is not None or queued_at > datetime.now(UTC) - _STALE_RESOLUTION
    return created_at is None or created_at > queued_at - DAY
