"""A redelivery changes nothing, and the same fact stated again counts, also for events without a time."""

import io
import os
import random
import shutil
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from support.pipeline import as_line, record, write_events
from ticketseg.schemas.routed import Cause
from ticketseg.services.inputs import deliveries
from ticketseg.services.inputs.files import InputFiles
from ticketseg.services.settings import Settings

START = datetime(2026, 3, 1, tzinfo=UTC)
TICKETS = 40
# Few, so that each comes up many times in a ticket's life.
FACTS = [
    *({"status": status} for status in ("open", "resolved")),
    *({"body": text} for text in "AB"),
    *({"part_id": "c", "body": text} for text in "CD"),
    *({"part_id": "c", "internal": flag} for flag in (True, False)),
    {"part_id": "c/1/log.txt", "body": "E"},
    {"deleted": True},
    {"restored": True},
    {"restored": True, "body": "B"},
    {"part_id": "c", "deleted": True},
    {"part_id": "c", "restored": True},
]
RESOLVED, OPEN, DELETED = ({"ticket_id": "1"} | fact for fact in (FACTS[1], FACTS[0], {"deleted": True}))
RESTORED = {"ticket_id": "1", "restored": True, "body": "new"}


@dataclass
class Reference:
    """A ticket that takes each fact once, in the order in which they were stated."""

    deleted: bool = False
    comment_deleted: bool = False
    internal: bool = False
    status: str | None = None
    texts: dict = field(default_factory=dict)

    def take(self, fact):
        part_id, marks = fact.get("part_id"), "deleted" in fact or "restored" in fact
        if marks:
            setattr(self, "comment_deleted" if part_id else "deleted", "deleted" in fact)
        if "deleted" in fact:
            self.texts = {name: text for name, text in self.texts.items() if part_id and name == "description"}
        if self.deleted or (part_id and self.comment_deleted):
            return
        self.status, self.internal = fact.get("status", self.status), fact.get("internal", self.internal)
        if "body" in fact:
            self.texts[part_id or "description"] = fact["body"]


class Helpdesk:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.tickets = {}

    def events(self):
        """A few more for each ticket."""
        for name in map(str, range(TICKETS)):
            for fact in self.chance.choices(FACTS, k=self.chance.randint(1, 4)):
                self.tickets.setdefault(name, Reference()).take(fact)
                yield {"ticket_id": name} | fact

    def assert_stored(self, stages):
        living = {name: ticket for name, ticket in self.tickets.items() if not ticket.deleted}
        statuses = {row["ticket_id"]: row["status"] for row in stages.rows("SELECT * FROM tickets")}
        assert statuses == {name: ticket.status for name, ticket in living.items()}
        parts = stages.rows("SELECT * FROM parts")
        assert {(row["ticket_id"], row["part_id"]): (row["text"], bool(row["internal"])) for row in parts} == {
            (name, part_id): (text, ticket.internal and part_id != "description")
            for name, ticket in living.items()
            for part_id, text in ticket.texts.items()
        }
        assert len(stages.rows("SELECT 1 FROM part_state WHERE text IS NOT NULL")) == len(parts)


def everything(stages):
    views = [stages.rows(f"SELECT * FROM {view} ORDER BY 2, 3, 4") for view in ("tickets", "parts")]
    return views, stages.rows("SELECT id FROM outbox"), stages.rows("SELECT id FROM purges")


def assert_changes_nothing(stages, redeliver):
    before = everything(stages)
    assert redeliver().taken == 0
    assert everything(stages) == before


@pytest.mark.parametrize("dated_share", [0, 0.4])
def test_kafka_records_and_their_replays_end_as_in_the_reference(stages, dated_share):
    helpdesk, log = Helpdesk(seed=1), []
    for round_number in range(8):
        first = len(log)
        for event in helpdesk.events():
            # A producer's batch shares one timestamp, unless its events have their own.
            time = START + timedelta(milliseconds=len(log) if dated_share else round_number)
            dated = {"updated_at": time.isoformat()} if helpdesk.chance.random() < dated_share else {}
            log.append(record(event | dated, len(log), time))
        stages.consume(log[first:])
        helpdesk.assert_stored(stages)
        replayed = log[helpdesk.chance.randrange(len(log)) :]
        assert_changes_nothing(stages, lambda replayed=replayed: stages.consume(replayed))


@pytest.mark.parametrize("kept", ["in new files", "appended", "overwritten"])
def test_files_and_their_repeats_end_as_in_the_reference(stages, tmp_path, kept):
    helpdesk, folder, log = Helpdesk(seed=2), tmp_path / "events", []
    folder.mkdir()
    for round_number in range(8):
        log = [*(log if kept == "appended" else ()), *helpdesk.events()]
        write_events(folder / f"{round_number if kept == 'in new files' else 0}.jsonl", log)
        stages.run(folder)
        helpdesk.assert_stored(stages)
        assert_changes_nothing(stages, lambda: stages.run(folder))


def test_a_fact_counts_again_in_a_file_of_its_own(stages, tmp_path):
    for number, event in enumerate([RESOLVED, OPEN, RESOLVED]):
        stages.run(write_events(tmp_path / f"{number}.jsonl", [event]))
    assert stages.column("SELECT status FROM tickets") == ["resolved"]


def test_a_fact_counts_again_in_a_pipe_and_a_repeated_pipe_does_not(stages, monkeypatch):
    def pipe(*events):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(map(as_line, events)))))
        return stages.run("-")

    for event in (RESOLVED, OPEN, RESOLVED):
        pipe(event)
    assert stages.column("SELECT status FROM tickets") == ["resolved"]
    pipe(DELETED, RESTORED)
    assert_changes_nothing(stages, lambda: pipe(DELETED, RESTORED))


def test_an_old_file_does_not_undo_a_later_edit(stages, tmp_path):
    export = write_events(tmp_path / "export.jsonl", [{"ticket_id": "1", "body": "card 4711", "status": "open"}])
    stages.run(export)
    stages.receive({"ticket_id": "1", "body": "card X", "status": "resolved"})
    os.utime(export)
    assert_changes_nothing(stages, lambda: stages.run(export))


def test_a_copy_of_the_last_file_changes_nothing(stages, tmp_path):
    original = write_events(tmp_path / "a.jsonl", [{"ticket_id": "1", "body": "old"}, DELETED, RESTORED, OPEN])
    stages.run(original)
    assert_changes_nothing(stages, lambda: stages.run(shutil.copy(original, tmp_path / "b.jsonl")))


def test_a_deletion_that_may_be_a_repeat_applies_and_such_a_restore_does_not(stages, tmp_path):
    deletion, restore = write_events(tmp_path / "d.jsonl", [DELETED]), write_events(tmp_path / "r.jsonl", [RESTORED])
    stages.run(deletion)
    stages.run(restore)
    assert stages.texts() == {"description": "new"}
    stages.run(deletion)
    stages.run(restore)
    assert stages.texts() == {}


def test_a_deletion_with_the_time_of_its_restore_applies_when_it_comes_again(stages):
    stages.receive(*(event | {"updated_at": START.isoformat()} for event in (DELETED, RESTORED, DELETED)))
    assert stages.texts() == {}


def test_a_restore_from_a_clock_that_runs_ahead_does_not_shut_out_a_deletion(stages):
    ahead = {"updated_at": (datetime.now(UTC) + timedelta(hours=1)).isoformat()}
    stages.receive(DELETED, RESTORED | ahead, DELETED)
    assert stages.texts() == {}


def test_after_a_restore_the_original_file_brings_back_what_is_not_newer(stages, tmp_path):
    events = [{"body": "old"}, {"part_id": "c", "body": "first"}, {"part_id": "c", "body": "second"}]
    export = write_events(tmp_path / "export.jsonl", [{"ticket_id": "1"} | event for event in events])
    stages.run(export)
    stages.receive(DELETED, RESTORED)
    stages.run(export)
    assert stages.texts() == {"description": "new", "c": "second"}


def test_a_fact_that_holds_already_is_no_activity(stages):
    event = {"ticket_id": "1", "subject": "Printer", "body": "It jams", "status": "open"}
    stages.receive(event)
    assert_changes_nothing(stages, lambda: stages.consume([record(event, 99, datetime.now(UTC))]))


@pytest.mark.parametrize(
    ("retried", "headers"),
    [
        (OPEN, {"Idempotency-Key": b"7"}),
        (OPEN, {"X-Zammad-Delivery": b"7"}),
        ({"specversion": "1.0", "id": "7", "source": "desk", "type": "ticket.updated", "data": OPEN}, {}),
    ],
)
def test_a_retry_that_names_its_delivery_changes_nothing(stages, retried, headers):
    stages.consume([record(retried, 0, START, **headers), record(RESOLVED, 1, START)])
    assert_changes_nothing(stages, lambda: stages.consume([record(retried, 2, datetime.now(UTC), **headers)]))


def test_publishing_a_file_again_changes_nothing_until_it_is_written_again(stages, tmp_path):
    def publish(path):
        now = datetime.now(UTC)
        return stages.consume(
            record(event.model_dump(exclude_unset=True), 0, now, **dict([deliveries.published_header(delivery)]))
            for event, delivery in InputFiles([str(path)], Settings()).for_publishing()
        )

    path = write_events(tmp_path / "events.jsonl", [DELETED, RESTORED, OPEN])
    publish(path)
    stages.receive(RESOLVED)
    assert_changes_nothing(stages, lambda: publish(path))
    publish(write_events(path, [OPEN]))
    assert stages.column("SELECT status FROM tickets") == ["open"]


def written_with_their_ticket(stages):
    return stages.column("SELECT part_id FROM parts JOIN tickets USING (ticket_id, created_at) ORDER BY 1")


@pytest.mark.parametrize(("cause", "order"), list(product([Cause.LIVE, Cause.HISTORY], [1, -1])))
def test_an_undated_part_of_a_dated_import_takes_its_tickets_time(stages, tmp_path, cause, order):
    ticket = write_events(tmp_path / "t.jsonl", [{"ticket_id": "1", "body": "A", "created_at": "2019-05-01T00:00:00Z"}])
    replies = [{"ticket_id": "1", "part_id": "imported", "body": "B"}]
    paths = [ticket, write_events(tmp_path / "r.jsonl", replies)]
    stages.run(*paths[::order], cause=cause)
    write_events(paths[1], [*replies, {"ticket_id": "1", "part_id": "appended", "body": "C"}])
    stages.run(*paths)
    stages.receive({"ticket_id": "1", "part_id": "live", "body": "D"})
    assert written_with_their_ticket(stages) == ["description", "imported"]
