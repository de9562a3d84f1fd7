"""Private text stays private, and a repeat is no edit, from each helpdesk's own messages to what is stored."""

from itertools import permutations

import pytest

from support.corrections import correct
from support.helpdesks import CREATED, HTML, TEXT, jira, jira_comment, table, zendesk

LATER, LATEST = "2026-03-06T00:00:00Z", "2026-03-07T00:00:00Z"
INTERNAL_MARK = [{"key": "sd.public.comment", "value": {"internal": True}}]
FIRST_COMMENT = {"id": "500", "body": TEXT, "html_body": HTML, "is_public": True}


def opened(**comment):
    """What Zendesk sends for a new ticket."""
    first, public = FIRST_COMMENT | comment, comment.get("is_public", True)
    fields = {"time": CREATED, "updated_at": CREATED, "is_public": public}
    return [zendesk("created", **fields), zendesk("comment_added", {"comment": first}, **fields)]


def later(action, event=None, time=LATER, **detail):
    return zendesk(action, event, time, updated_at=time, **{"is_public": True} | detail)


@pytest.mark.parametrize(
    "marks", [{"properties": INTERNAL_MARK}, {"jsdPublic": True, "visibility": {"type": "role", "value": "Staff"}}]
)
def test_a_jira_comment_stays_internal_when_it_is_repeated_without_its_mark(stages, marks):
    created = jira_comment(**marks)
    repeated = {name: value for name, value in created["comment"].items() if name not in {"properties", "visibility"}}
    stages.receive(created, jira("jira:issue_updated", comment={"comments": [repeated | {"updated": LATER}]}))
    assert stages.internal_parts() == ["501"]
    stages.receive(jira_comment("comment_updated", updated=LATEST, jsdPublic=True))
    assert stages.internal_parts() == []


def test_a_late_retry_does_not_undo_the_hiding_of_a_jira_comment(stages):
    stages.receive(jira_comment("comment_updated", jsdPublic=False), jira_comment(jsdPublic=True))
    assert stages.internal_parts() == ["501"]


def test_an_unmarked_jira_comment_is_public_once_its_project_is_known_to_have_no_customers(stages):
    created = jira_comment()
    stages.receive(created)
    assert stages.internal_parts() == ["501"]
    project = {"projectTypeKey": "software"}
    stages.receive(jira("jira:issue_updated", project=project, comment={"comments": [created["comment"]]}))
    assert stages.internal_parts() == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_first_comments_flag_outweighs_that_of_a_new_zendesk_ticket(stages, order):
    stages.receive(*[opened()[0], opened(is_public=False)[1]][::order])
    assert stages.internal_parts() == ["description"]


def test_a_zendesk_description_that_began_public_stays_so(stages):
    by_an_agent = {"submitter_id": "1", "requester_id": "2"}
    stages.receive(zendesk(is_public=True, **by_an_agent), later("tags_changed", **by_an_agent))
    assert stages.internal_parts() == []


def test_a_statement_outweighs_a_presumption_whatever_their_times(stages):
    comment = {"ticket_id": "1", "part_id": "c", "body": "Hello"}
    stages.receive(comment | {"presumed_internal": True, "updated_at": LATER})
    assert stages.internal_parts() == ["c"]
    stages.receive(comment | {"internal": False, "updated_at": CREATED}, comment | {"presumed_internal": True})
    assert stages.internal_parts() == []


def test_the_comments_of_a_jira_export_are_internal_until_the_user_says_otherwise(stages, tmp_path):
    header, row = ["Issue id", "Issue key", "Summary", "Description", "Comment"], ["7", "OPS-12", "Fails", "Help"]
    export = tmp_path / "export.csv"
    export.write_bytes(table(header, [*row, "05/Mar/26 9:15 AM;kim;They never pay"]))
    stages.run(export)
    assert stages.internal_parts() == ["exported-20260305T0915Z"]
    stages.run(export, unmarked_comments="public")
    assert stages.internal_parts() == []


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_private_zendesk_description_stays_private_after_a_public_reply(stages, order):
    reply = later("comment_added", {"comment": {"id": "501", "body": "We are on it", "is_public": True}})
    messages = [*opened(is_public=False), reply]
    stages.receive(*(messages[number] for number in order))
    assert stages.internal_parts() == ["description"]
    assert stages.texts().keys() == {"subject", "description", "501"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_description_is_made_private_by_the_id_of_its_comment(stages, order):
    stages.receive(*[*opened(), later("comment_made_private", {"comment": {"id": "500"}})][::order])
    assert stages.internal_parts() == ["description"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_plain_repeat_of_a_description_is_no_edit(stages, order):
    stages.receive(*[*opened(), later("tags_changed")][::order])
    stages.finish()
    assert stages.model.code_blocks.count(()) == len(stages.model.code_blocks) - 1
    with stages.database.write() as tx:
        tx.exec_driver_sql("DELETE FROM purges")
    correct(stages, (0, 3, "code"), ticket_id="7")

    stages.receive(later("status_changed", {"current": "SOLVED"}, LATEST, status="SOLVED"))
    assert stages.column("SELECT status FROM tickets") == ["resolved"]
    assert len(stages.rows("SELECT * FROM corrections")) == 1
    assert stages.rows("SELECT * FROM inbox") == stages.rows("SELECT * FROM purges") == []


@pytest.mark.parametrize(
    "redaction",
    [
        later("status_changed", {"current": "OPEN"}, description="The ▇▇▇▇▇▇▇ import"),
        later("comment_redacted", {"comment": {"id": "500"}}, description="The ▇▇▇▇▇▇▇ import"),
    ],
)
def test_a_repeat_with_other_words_replaces_the_description(stages, redaction):
    stages.receive(*opened(), redaction, redaction)
    assert stages.texts()["description"] == "The ▇▇▇▇▇▇▇ import"


def test_a_redaction_without_any_text_deletes_the_description(stages):
    redaction = later("comment_redacted", {"comment": {"id": "500"}})
    del redaction["detail"]["description"]
    stages.receive(*opened(), redaction)
    assert stages.texts().keys() == {"subject"}


def test_a_reply_is_deleted_inside_its_thread(stages):
    thread = {"id": 1, "body": "Help", "comments": [{"id": "a", "body": "Oops"}]}
    stages.receive(thread, thread | {"comments": [{"id": "a", "deleted": True}]})
    assert stages.texts() == {"description": "Help"}


def with_log(part_id, **fields):
    attachments = [{"filename": "app.log", "content": "E: boom"}, {"filename": f"{'x' * 300}.log", "content": "E: 2"}]
    return {"ticket_id": "1", "part_id": part_id, "body": "See the log", "attachments": attachments} | fields


@pytest.mark.parametrize("order", [1, -1])
def test_attachments_go_with_their_comment(stages, order):
    stages.receive(*[with_log("1"), with_log("12"), {"ticket_id": "1", "part_id": "1", "deleted": True}][::order])
    assert sorted(stages.texts().values()) == ["E: 2", "E: boom", "See the log"]
    assert {"12", "12/1/app.log"} < stages.texts().keys()
    stages.receive({"ticket_id": "1", "part_id": "1", "restored": True}, with_log("1"))
    assert len(stages.texts()) == 6


@pytest.mark.parametrize("order", [1, -1])
def test_attachments_turn_private_with_their_comment(stages, order):
    hiding = {"ticket_id": "1", "part_id": "1", "internal": True, "updated_at": LATER}
    stages.receive(*[with_log("1", internal=False, updated_at=CREATED), hiding][::order])
    stages.finish()
    assert len(stages.internal_parts()) == len(stages.texts()) == 3
    assert {one["internal"] for one in stages.routed()} == {True}
