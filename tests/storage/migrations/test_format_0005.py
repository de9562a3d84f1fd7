"""A database that commit 09545e6 wrote.

`format-0005/rows.jsonl` has its rows after a `run --suggest` of `events.jsonl` with the tests' stand-in model, an
`erase --older-than`, two corrections, and two renames: one to the group's own title, as the page then offered it.
"""

import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from support.formats import rebuild
from support.helpdesks import zendesk
from support.pipeline import write_events
from ticketseg.services.connection import prepare_database
from ticketseg.services.privacy.masking import MaskCounts, mask_stored
from ticketseg.services.settings import Settings

FOLDER = Path(__file__).with_name("format-0005")
pytestmark = pytest.mark.filterwarnings("ignore:Skipped unsupported reflection")


@pytest.fixture
def upgraded(database, stages_with):
    rows = defaultdict(list)
    for table, row in map(json.loads, (FOLDER / "rows.jsonl").read_text().splitlines()):
        rows[table].append(row)
    rebuild(database, "0005", rows)
    prepare_database(database, Settings(), create=True)
    return stages_with()


def text_of(stages, ticket_id):
    return stages.column(f"SELECT text FROM parts WHERE ticket_id = '{ticket_id}' ORDER BY part_id")


def test_what_it_held_in_the_open_is_taken_back(upgraded):
    assert text_of(upgraded, "files") == ["They never pay", "See the log", "Private"]
    assert upgraded.internal_parts() == ["exported-20260305T0915Z", "note", "note/1/b.log"]
    assert upgraded.column("SELECT suggested_source FROM suggestions WHERE source = 'b'") == ["b"]
    assert upgraded.column("SELECT name FROM group_state WHERE name IS NOT NULL") == ["Missing package"]
    upgraded.finish()
    assert {(one["part_id"], one["deleted"], one["internal"]) for one in upgraded.routed()} == {
        ("gone/1/a.log", True, False),
        ("note/1/b.log", False, True),
        ("exported-20260305T0915Z", False, True),
        ("description", False, False),  # the two that were corrected
    }
    assert {(one["source"], one["cause"]) for one in upgraded.routed("suggestions")} == {("b", "retraction")}


def test_its_files_are_still_safe_to_repeat_while_new_ones_count(upgraded, tmp_path):
    old = shutil.copy(FOLDER / "events.jsonl", tmp_path)
    os.utime(old, (0, 0))
    unmended = "SELECT * FROM parts WHERE ticket_id NOT IN ('secret', 'leaked') ORDER BY 1, 2, 4"
    before = upgraded.rows(unmended)
    upgraded.run(old)
    assert upgraded.rows(unmended) == before

    first = json.loads((FOLDER / "events.jsonl").read_text().partition("\n")[0])
    new = write_events(tmp_path / "new.jsonl", [{"ticket_id": "flips", "tags": ["again"]}, first])
    os.utime(new, (2**32, 2**32))  # after the rows were written, whatever this machine's clock says
    upgraded.run(new)
    assert upgraded.column("SELECT status FROM tickets WHERE ticket_id = 'flips'") == ["resolved"]


def test_a_comment_that_it_turned_public_is_hidden_by_its_first_event(upgraded):
    assert "501" not in upgraded.internal_parts()
    upgraded.receive(
        next(line.encode() for line in (FOLDER / "events.jsonl").read_text().splitlines() if "sd.pub" in line)
    )
    assert "501" in upgraded.internal_parts()


def test_what_it_expired_stays_erased(upgraded):
    upgraded.receive(
        {"ticket_id": "expired", "part_id": "c", "body": "New"}, {"ticket_id": "expired", "restored": True}
    )
    assert text_of(upgraded, "expired") == []


def test_a_plain_repeat_of_its_html_is_no_edit(upgraded):
    before = text_of(upgraded, "7")
    upgraded.receive(zendesk("status_changed", description="It fails: E: The disk is full"))
    assert text_of(upgraded, "7")[:1] == before
    assert len(upgraded.rows("SELECT * FROM corrections")) == 2


def test_a_first_repeat_with_other_words_is_an_edit(upgraded):
    upgraded.receive(zendesk("status_changed", description="It fails"))
    assert text_of(upgraded, "7")[0] == "It fails"


def test_its_secrets_can_be_masked_and_its_corrections_stay(upgraded):
    named = []
    mask_stored(upgraded.database, upgraded.settings.read, MaskCounts(), named.append, dry_run=False)
    assert named == [("default", "secret")]
    assert text_of(upgraded, "secret")[0].startswith("The password for that account is ************ and")
    assert len(upgraded.rows("SELECT * FROM corrections")) == 2
