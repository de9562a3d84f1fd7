"""Expiry keeps old text from returning, and takes new text."""

from datetime import UTC, datetime, timedelta

import pytest

from support.pipeline import write_events
from ticketseg.services.tickets import changes
from ticketseg.storage.tickets import state

LONG_AGO = "2020-01-01T00:00:00Z"
OLD = {"ticket_id": "1", "ticket_key": "K-1", "subject": "Old subject", "body": "Old text", "created_at": LONG_AGO}
OLD_COMMENT = {"ticket_id": "1", "part_id": "c1", "body": "Old comment", "created_at": LONG_AGO}
NEW_COMMENT = {"ticket_id": "1", "part_id": "c2", "body": "New comment"}


def expire(stages, days=365):
    with stages.database.write() as tx:
        old = state.lock_inactive(tx, datetime.now(UTC) - timedelta(days=days), after_ref=0, limit=10)
        changes.expire(tx, old.values())
    assert old
    assert stages.rows("SELECT * FROM tickets") == []


def today():
    return {"updated_at": datetime.now(UTC).isoformat()}


@pytest.mark.parametrize("stamp", [{}, {"updated_at": LONG_AGO}], ids=["undated", "dated"])
def test_no_replay_brings_back_any_version_of_the_old_text(stages, tmp_path, stamp):
    events = [event | stamp for event in (OLD | {"body": "First version"}, OLD, OLD_COMMENT)]
    stages.run(write_events(tmp_path / "export.jsonl", events))
    expire(stages)

    def replay():
        stages.run(tmp_path / "export.jsonl")
        stages.run(write_events(tmp_path / "another.jsonl", [*events, {"ticket_id": "1", "restored": True}]))
        stages.receive(*events)

    replay()
    assert stages.texts() == {}
    stages.receive(NEW_COMMENT)
    replay()
    stages.finish()
    assert stages.texts() == {"c2": "New comment"}
    assert [(one["part_id"], one["cause"]) for one in stages.routed() if not one["deleted"]] == [("c2", "live")]


def test_old_text_that_comes_along_with_a_new_comment_stays_away(stages):
    stages.receive(OLD | {"body": "<p>Old <b>text</b></p>", "body_format": "html"}, OLD_COMMENT)
    expire(stages)
    never_stored = OLD_COMMENT | {"part_id": "c0", "body": "Older comment", "created_at": "2019-12-31T00:00:00Z"}
    stages.receive(*(event | today() for event in (OLD, never_stored, OLD_COMMENT, NEW_COMMENT)))
    assert stages.texts() == {"c2": "New comment"}
    assert stages.rows("SELECT ticket_key, subject FROM tickets") == [{"ticket_key": "K-1", "subject": None}]


@pytest.mark.parametrize(
    "disguised",
    [
        {"part_id": "other", "created_at": "2020-01-01T00:00:31Z"},
        {"part_id": "other", "created_at": "2026-01-01T00:00:00Z", "repeated": True},
        {"body": "Old ▇▇▇▇▇▇▇", "created_at": None},
        {"body": "Old comment @kim"},
    ],
    ids=["by its id after an export", "as the latest comment", "redacted", "rendered otherwise"],
)
def test_old_text_stays_away_under_another_id_or_in_another_form(stages, disguised):
    stages.receive(OLD, OLD_COMMENT)
    expire(stages)
    stages.receive(OLD_COMMENT | disguised | today())
    assert stages.texts() == {}


def test_new_replies_are_taken_without_a_date_and_with_an_old_ones_words(stages):
    thread = {"id": "1", "body": "Old text", "created": LONG_AGO, "comments": ["Thanks"]}
    stages.receive(thread)
    expire(stages)
    stages.receive(thread | {"comments": ["Thanks", "Broken again"]})
    stages.receive({"ticket_id": "1", "part_id": "c3", "body": "Thanks", "created_at": today()["updated_at"]})
    assert stages.texts() == {"comment-2": "Broken again", "c3": "Thanks"}


def test_a_new_description_is_taken_and_expires_in_its_turn(stages):
    stages.receive(OLD)
    expire(stages)
    stages.receive({"ticket_id": "1", "subject": "Old subject", "body": "New text"})
    assert stages.texts() == {"description": "New text"}
    expire(stages, days=-1)
    stages.receive(OLD, {"ticket_id": "1", "body": "New text"})
    assert stages.texts() == {}


@pytest.mark.parametrize("removal", ["deletion", "erasure"])
def test_an_expired_ticket_can_still_be_removed(stages, removal):
    stages.receive(OLD)
    expire(stages)
    if removal == "deletion":
        stages.receive({"ticket_id": "1", "deleted": True})
    else:
        with stages.database.write() as tx:
            changes.erase(tx, [("default", "1")])
    stages.receive(NEW_COMMENT | today())
    assert stages.texts() == {}
    stages.receive({"ticket_id": "1", "restored": True}, OLD, NEW_COMMENT)
    assert stages.texts() == ({"c2": "New comment"} if removal == "deletion" else {})
