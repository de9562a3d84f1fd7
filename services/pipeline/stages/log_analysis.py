"""Logs: the errors and logs of parts become error groups, log templates and alerts.

A routed event only says which part to look at. What the part holds is read from the database, so an event that is
late, repeated, out of order or truncated leads to the same state, and none can bring deleted text back.
"""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from ....analysis.errors.codes import ErrorCodes
from ....analysis.errors.fingerprints import VERSION
from ....analysis.errors.trends import is_new
from ....schemas.routed import Cause, ticket_name
from ....storage.db import phrase_index
from ....storage.db.database import TooSlowError
from ....storage.errors import analysed_parts, sightings, template_uses
from ....storage.errors.analysed_parts import Part
from ....storage.errors.grouping import known_messages
from ....storage.queues import unread_parts
from ....storage.tickets import spans
from ....storage.tickets.parts import find as find_parts
from ...context import Context
from ...errors import alerts, findings, mining, regressions
from ...errors.findings import Findings, Retellings
from ...errors.grouping import placing, recording, upgrading
from ...telemetry.log import log, log_tickets
from ..batch_limits import BatchLimit
from ..batching import batches, sliced
from ..contract import ConsumerStage, changed_parts

_BATCH_PARTS = 1000
_BATCH_CHARS = 1_000_000  # at its worst, reading this much stays within the time that a transaction may be idle
_SEARCHES_AT_ONCE = 200
_POLL_SECONDS = 1


class LogAnalysis(ConsumerStage):
    def __init__(self, context: Context, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        super().__init__(context)
        self._clock = clock
        self._codes = context.settings.errors.compiled()
        self._retellings = Retellings()
        self._limit = BatchLimit(self._database, "unread parts", _BATCH_PARTS)

    def submit(self, payloads: Sequence[bytes]) -> None:
        """Follows routed events, and raises the alerts that the live ones give cause for."""
        events = [((one.source, one.ticket_id, one.part_id), one.cause) for one in changed_parts(payloads)]
        if not events:
            return
        refs = self._database.query(find_parts, {name for name, _ in events})
        self._alert(self._follow(refs.values()), {refs.get(name) for name, cause in events if cause is Cause.LIVE})
        log_tickets("analysed", (ticket_name(*name[:2]) for name, _ in events))

    def poll(self) -> int:
        """The same for the parts that no event tells of."""
        done, until = 0, time.monotonic() + _POLL_SECONDS
        with suppress(TooSlowError):  # the limit has reported it, and the events must go on
            while time.monotonic() < until and (count := self._limit.attempt(self._follow_unread)):
                done += count
            done += self._seek()
        return done

    def purge(self, ticket_refs: Collection[int]) -> None:
        """Brings the groups and templates of these tickets in line with what is stored now. Raises no alert."""
        self._follow(self._database.query(analysed_parts.of_tickets, ticket_refs))

    def catch_up(self) -> None:
        """Analyses the parts that an earlier version did. Raises no alert."""
        for part_refs in self._database.scan(analysed_parts.following, _BATCH_PARTS):
            self._follow(part_refs)
        self._seek()

    def rebuild(self, on_progress: Callable[[int], object] = lambda parts: None) -> int:
        """Analyses every part again, in place. Raises no alert."""
        done = 0
        for part_refs in self._database.scan(analysed_parts.following, _BATCH_PARTS):
            done += sum(part.sent_to_logs for part in self._follow(part_refs, again=True))
            on_progress(done)
        with self._database.write() as tx:
            analysed_parts.lock(tx)
            placing.describe_groups(tx, sightings.miscounted(tx))
            regressions.review(tx)
        with self._database.write() as tx:
            analysed_parts.lock(tx, of="templates")
            template_uses.recount(tx)
        return done

    def _follow_unread(self, limit: int) -> int:
        # The claim lasts as long as its transaction, so a replica that is killed holds nothing up.
        with self._database.write(exclusive=False) as claim:
            if unread := unread_parts.claim(claim, limit):
                self._alert(
                    self._follow({one.part_ref for one in unread}), {one.part_ref for one in unread if one.live}
                )
                unread_parts.clear(claim, [one.id for one in unread])
        return len(unread)

    def _alert(self, parts: Sequence[Part], live: Collection[int | None]) -> None:
        """Apart from the analysis, which another event of the part or a rebuild may have done already."""
        now = self._clock()
        if recent := [part for part in parts if part.part_ref in live and is_new(part.created_at, now)]:
            for alert in self._database.transact(
                alerts.raise_for, recent, now, self._settings.errors.new_alert_tickets
            ):
                tickets = [ticket_name(alert.source, alert.ticket_id)]
                log.info("alert", kind=alert.kind, fingerprint=alert.fingerprint, tickets=tickets)

    def _follow(self, part_refs: Collection[int], *, again: bool = False) -> list[Part]:
        """Returns the parts as they were at the start."""
        parts = self._database.query(analysed_parts.load, part_refs)
        if pending := [part for part in parts if again or part.stamp != _stamp(part, self._codes)]:
            self._analyse_all(pending, mine_all=again)
            self._seek()
        return parts

    def _seek(self) -> int:
        """Reads the earlier texts again that may hold a message which has become known, or is known no longer."""
        done = 0
        while searches := self._database.query(known_messages.waiting, _SEARCHES_AT_ONCE):
            for some in sliced(self._database.query(findings.holders, list(searches.values())), _BATCH_PARTS):
                self._analyse_all(self._database.query(analysed_parts.load, some), mine_all=False)
            self._database.transact(known_messages.clear_waiting, searches)
            done += len(searches)
        return done

    def _analyse_all(self, pending: Sequence[Part], *, mine_all: bool) -> None:
        while pending:
            some = batches(pending, lambda part: part.chars, max_items=_BATCH_PARTS, max_size=_BATCH_CHARS)
            pending = [overtaken for batch in some for overtaken in self._analyse(batch, mine_all=mine_all)]

    def _analyse(self, parts: Sequence[Part], *, mine_all: bool) -> list[Part]:
        """Returns the parts that changed in the meantime, as they are now, for another round.

        Writing holds off edits and deletions, and checks that none came. Templates and groups have a lock each.
        """
        stamps = {part.part_ref: _stamp(part, self._codes) for part in parts}
        changed = {part.part_ref for part in parts if mine_all or part.stamp != stamps[part.part_ref]}
        found = self._read(parts, changed)
        if logs := {part: found[part].log_lines for part in parts if part.sent_to_logs and part.part_ref in changed}:
            with self._database.write() as tx:
                analysed_parts.lock(tx, {part.ticket_ref for part in logs}, of="templates")
                mining.mine(tx, {part: logs[part] for part in analysed_parts.load(tx, _refs(logs)) if part in logs})
        with self._database.write() as tx:
            analysed_parts.hold_tickets(tx, {part.ticket_ref for part in parts})
            present = analysed_parts.load(tx, _refs(parts))
            current = {part: one for part in present if (one := found.get(part)) is not None}
            if phrases := {part.part_ref: one.phrases for part, one in current.items() if part.part_ref in changed}:
                analysed_parts.mark(tx, {ref: stamps[ref] for ref in phrases})
                phrase_index.replace(tx, phrases)
            recognised = upgrading.recognise(tx, (shown for one in current.values() for shown in one.with_texts()))
            analysed_parts.lock(tx)
            # A message that becomes known after this is sought in the index, which has these parts by then.
            retold = self._retellings.find(tx, current)
            shown = {part: [*one.faults, *retold.get(part, ())] for part, one in current.items()}
            regrouped = recording.record(tx, shown)
            upgrading.revive(tx, recognised)
            regressions.follow(tx, regrouped)
        return [part for part in present if part not in current]

    def _read(self, parts: Sequence[Part], with_logs: Collection[int]) -> dict[Part, Findings]:
        segmented = _refs([part for part in parts if part.model_version or part.corrected_at])
        with self._database.read() as tx:
            texts = analysed_parts.texts(tx, segmented)
            stored = spans.load(tx, segmented)
        found = dict.fromkeys(parts, Findings())
        for part in (part for part in parts if part.part_ref in texts):
            try:
                found[part] = findings.read(
                    *texts[part.part_ref],
                    stored[part.part_ref],
                    self._codes,
                    corrected=part.corrected_at is not None,
                    with_logs=part.part_ref in with_logs,
                )
            except Exception:  # noqa: BLE001 - one text must not hold up the deletions behind it
                log.exception("a part could not be analysed", part_ref=part.part_ref)
        return found


def _refs(parts: Collection[Part]) -> list[int]:
    return [part.part_ref for part in parts]


def _stamp(part: Part, codes: ErrorCodes) -> str:
    spans_by = part.corrected_at.timestamp() if part.corrected_at else part.model_version
    return f"{VERSION}{codes.version} {part.text_digest} {spans_by} {part.created_at.timestamp()}"
