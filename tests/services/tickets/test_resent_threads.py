"""A webhook that brings a long thread along has only its new comments read."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from support.pipeline import record
from ticketseg.intake import prepare, runs
from ticketseg.services.settings import Settings
from ticketseg.services.tickets import changes

START = datetime(2026, 3, 1, tzinfo=UTC)
COMMENTS = 50


def at(minute):
    return (START + timedelta(minutes=minute)).isoformat()


def webhook(ticket_id, length=COMMENTS, **changed):
    comments = [
        {"id": n, "body": f"Word{n} for ann{n}@example.com", "created": at(n)} | changed.get(f"c{n}", {})
        for n in range(length)
    ]
    fields = {"summary": "Printer", "updated": at(length), "comment": {"comments": comments}}
    return {"webhookEvent": "jira:issue_updated", "issue": {"id": ticket_id, "fields": fields}}


@pytest.fixture
def converted(monkeypatch):
    """The bodies whose markup has been read."""
    bodies, to_text = [], prepare.to_text
    monkeypatch.setattr(
        prepare, "to_text", lambda body, markup: (markup == "jira" and bodies.append(body)) or to_text(body, markup)
    )
    return bodies


def test_only_the_ends_of_a_known_thread_are_read_again(stages, converted):
    stages.receive(webhook(1, 150))
    converted.clear()
    stored = stages.consume([record(webhook(1, 151), 1, START)])
    assert "Word150 for ann150@example.com" in converted
    assert len(converted) < 20
    assert (stored.skipped, stored.taken + stored.ignored) == (0, 1 + 3 * 151)

    stages.settings = Settings(read={"mask_personal": ["email"]})
    stages.receive(webhook(1, 151))
    assert not any("example.com" in text for text in stages.texts().values())


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_leaving_out_known_runs_changes_no_result(stages, converted, monkeypatch):
    def outcome(ticket):
        def stating(minute, **fields):
            return {"ticket_id": ticket, "updated_at": at(minute), **fields}

        whole, offsets, seen = webhook(ticket), count(), []
        edited = webhook(ticket, c25={"body": "Edited", "updated": at(60)}, c30={"jsdPublic": False})
        undated = {"ticket_id": ticket, "part_id": "undated", "body": "It is known by its place in the record"}
        first = record([whole, undated], next(offsets), START)
        steps = [
            [first],
            [first],
            [edited, edited],
            [whole],
            [stating(70, part_id="20", deleted=True), whole],
            [stating(71, part_id="20", restored=True), whole],
            [stating(72, deleted=True)],
            [webhook(ticket, COMMENTS + 20)],
            [stating(73, restored=True)],
            [first],
            [webhook(ticket, COMMENTS + 20)],
            [stating(74, deleted=True), stating(75, restored=True), whole],
            changes.expire,
            [edited],
            changes.erase,
            [whole],
        ]
        columns = "part_id, revision, text, internal, p.deleted, p.updated_at"
        joined = f"part_state p JOIN ticket_state t ON t.id = ticket_ref AND ticket_id = '{ticket}'"
        for step in steps:
            if callable(step):
                stages.database.transact(step, [("default", ticket)])
                continue
            stored = stages.consume([one if one is first else record(one, next(offsets), START) for one in step])
            seen.append((stored, stages.rows(f"SELECT {columns} FROM {joined} ORDER BY part_id")))
        return seen

    with_runs, read_with_runs = outcome("a"), len(converted)
    monkeypatch.setattr(runs, "_LEAST_CHANGES", 10_000)
    assert outcome("b") == with_runs
    assert read_with_runs < len(converted) - read_with_runs - 2 * COMMENTS
