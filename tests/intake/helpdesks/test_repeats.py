"""A body that only comes along with another change is marked, so that it is not taken for an edit."""

import pytest

from support.helpdesks import (
    CREATED,
    HTML,
    TEXT,
    freshdesk,
    from_message,
    jira,
    jira_issue,
    parts,
    zendesk,
)

FIRST_COMMENT = {"id": "500", "body": TEXT, "html_body": HTML}


def jira_update(*items):
    return jira("jira:issue_updated") | {"changelog": {"items": list(items)}}


@pytest.mark.parametrize(
    ("message", "repeated"),
    [
        (zendesk(), True),
        (zendesk("status_changed", {"current": "SOLVED"}), True),
        (zendesk("comment_made_private", {"comment": {"id": "500", "body": TEXT}}), True),
        ({"id": 7, "via": {}, "description": TEXT}, True),
        (zendesk("description_changed", {"current": "New"}), False),
        (zendesk("comment_redacted", {"comment": {"id": "500", "body": TEXT}}), False),
        (jira(), False),
        (jira_issue(), False),
        (jira("comment_created"), True),
        (jira_update({"field": "status"}), True),
        (jira_update({"field": "Beschreibung", "fieldId": "description"}), False),
        (jira_update({"field": "description"}), False),
        (freshdesk(triggered_event="{status:{from:2,to:4}}"), True),
        ({"id": 7, "description_text": TEXT}, True),
        ({"id": 7, "description": HTML, "description_text": TEXT}, False),
    ],
)
def test_a_description(message, repeated):
    assert bool(parts(from_message(message))["description"].repeated) is repeated


@pytest.mark.parametrize(
    "message",
    [
        zendesk("comment_added", {"comment": FIRST_COMMENT}, updated_at=CREATED),
        {"id": 7, "via": {}, "description": TEXT, "comments": [FIRST_COMMENT]},
    ],
)
def test_zendesks_first_comment_is_the_description_under_a_second_name(message):
    (update,) = from_message(message)
    assert (update.part_id, update.alias, update.plain_body, update.repeated) == ("description", "500", TEXT, None)
    assert update.body.code_blocks


@pytest.mark.parametrize(
    ("message", "plain_body", "repeated"),
    [
        (zendesk("comment_added", {"comment": {"id": 501, "body": "a", "html_body": "<b>a</b>"}}), "a", False),
        (zendesk("comment_made_private", {"comment": {"id": 501, "body": "a"}}), None, True),
        (zendesk("comment_redacted", {"comment": {"id": 501, "body": "a ▇"}}), None, False),
        ({"id": 501, "ticket_id": 7, "body": "<b>a</b>", "body_text": "a"}, "a", False),
        ({"id": 501, "ticket_id": 7, "body_text": "a"}, None, True),
        (jira("jira:issue_updated", comment={"comments": [{"id": "501", "body": "a"}]}), None, True),
    ],
)
def test_a_comment(message, plain_body, repeated):
    update = parts(from_message(message))["501"]
    assert (update.plain_body, bool(update.repeated)) == (plain_body, repeated)


@pytest.mark.parametrize("action", ["comment_redacted", "comment_made_private"])
def test_an_event_about_the_first_comment_makes_no_second_copy_of_it(action):
    updates = from_message(zendesk(action, {"comment": FIRST_COMMENT}))
    assert [name for name, update in parts(updates).items() if update.body.text] == ["description"]
