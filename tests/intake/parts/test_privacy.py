"""A part is said to be public only where the input says so."""

import pytest

from support.helpdesks import (
    CREATED,
    TEXT,
    from_file,
    from_message,
    github,
    jira,
    jira_comment,
    parts,
    privacy,
    servicenow,
    table,
    workbook,
    zammad,
    zendesk,
)

PRESUMED = "presumed internal"
JIRA_EXPORT = (("Issue key", "Description", "Comment"), ("OPS-1", "x", "05/Mar/26 9:15 AM;kim;Secret"))


def secret(updates):
    (update,) = [update for update in parts(updates).values() if update.body.text == "Secret"]
    return privacy(update)


def jira_with(**comment):
    return jira_comment(body="Secret", **comment)


def jira_project(kind, **comment):
    comments = {"comments": [{"id": "501", "body": "Secret", **comment}]}
    return jira("jira:issue_updated", project={"projectTypeKey": kind}, comment=comments)


def zendesk_with(**comment):
    return zendesk("comment_added", {"comment": {"id": "501", "body": "Secret", **comment}})


def journal(field, heading=None):
    return servicenow(**{field: f"2026-03-05 09:10:00 - Kim Lee ({heading})\nSecret\n\n" if heading else "Secret"})


def listed(key="comments", **reply):
    return {"id": 7, "body": "x", key: [{"body": "Secret", **reply}]}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (jira_with(), PRESUMED),
        (jira_with(properties=[]), PRESUMED),
        (jira_with(jsdPublic=True), "public"),
        (jira_with(jsdPublic="false"), "internal"),
        (jira_with(jsdPublic=True, visibility={"type": "role", "value": "Staff"}), "internal"),
        (jira_with(properties=[{"key": "sd.public.comment", "value": {"internal": "false"}}]), "public"),
        (jira_with(properties=[{"key": "sd.public.comment", "value": '{"internal": true}'}]), "internal"),
        (jira_project("service_desk"), PRESUMED),
        (jira_project("software"), "presumed public"),
        (jira_project("business", visibility={"type": "group", "value": "staff"}), "internal"),
        (zendesk_with(), PRESUMED),
        (zendesk_with(is_public="false"), "internal"),
        (zendesk_with(public=True), "public"),
        ({"id": 501, "ticket_id": 7, "body_text": "Secret"}, PRESUMED),
        ({"id": 501, "ticket_id": 7, "body_text": "Secret", "private": "true"}, "internal"),
        ({"id": 501, "ticket_id": 7, "body_text": "Secret", "private": False}, "public"),
        (zammad(id=105, body="Secret"), PRESUMED),
        (zammad(id=105, body="Secret", internal="true"), "internal"),
        (zammad(body="Secret", sender="Agent"), PRESUMED),
        (zammad(body="Secret"), None),
        ({"sys_id": "501", "element_id": "7", "value": "Secret"}, PRESUMED),
        ({"sys_id": "501", "element_id": "7", "element": "comments", "value": "Secret"}, "public"),
        (journal("comments_and_work_notes"), PRESUMED),
        (journal("comments_and_work_notes", "Arbeitsnotizen"), PRESUMED),
        (journal("comments_and_work_notes", "Comments and Work notes"), PRESUMED),
        (journal("comments_and_work_notes", "Additional comments"), "public"),
        (journal("comments", "Zusätzliche Kommentare"), "public"),
        (journal("comments", "Notes de travail"), PRESUMED),
        (journal("work_notes", "Notes de travail"), "internal"),
        (github("created", comment={"id": 501, "body": "Secret"}), None),
        (listed(), None),
        (listed(public="No"), "internal"),
        (listed("answers", isPrivate=1), "internal"),
        (listed("replies", internal=None, private=True), "internal"),
        (listed(internal=False, public=False), "internal"),
        (listed(visibility="private"), "internal"),
        (listed(visibility={"role": "staff"}), PRESUMED),
        (listed(type="internal_note"), "internal"),
        (listed("internal_notes"), "internal"),
        (listed("private_notes"), "internal"),
        (listed() | {"private": True}, PRESUMED),
        ({"id": 7, "body": "Secret", "type": "Internal"}, None),
        ({"id": 7, "body": "x", "comment": {"body": "Secret", "public": False}}, "internal"),
        ({"ticket_id": 7, "part_id": 2, "body": "Secret"}, None),
        ({"ticket_id": 7, "part_id": 2, "body": "Secret", "is_public": "false"}, "internal"),
        (listed(attachments=[{"name": "a.log", "content": "Secret"}], body="x", visibility="team"), PRESUMED),
    ],
)
def test_a_comment(message, expected):
    assert secret(from_message(message)) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (JIRA_EXPORT, PRESUMED),
        ((("Issue id", "Description", "Comment"), ("7", "x", "Secret")), PRESUMED),
        ((("Id", "Requester", "Assignee", "Description", "Comments"), ("7", "a", "b", "x", "Secret")), PRESUMED),
        ((("Ticket ID", "Due by Time", "Comment ID", "Body"), ("7", "", "2", "Secret")), PRESUMED),
        (
            (("Number", "Short description", "Description", "Comments and Work notes"), (1, "s", "x", "Secret")),
            PRESUMED,
        ),
        ((("ID", "Description", "Comment"), ("7", "x", "Secret")), None),
        ((("ID", "Description", "Private note"), ("7", "x", "Secret")), "internal"),
        ((("ID", "Comment ID", "Body", "Private note"), ("7", "2", "Secret", "Yes")), "internal"),
        ((("ID", "Comment ID", "Body", "Public"), ("7", "2", "Secret", " No ")), "internal"),
    ],
)
def test_a_comment_in_a_table(tmp_path, rows, expected):
    assert secret(from_file(tmp_path, "a.csv", table(*rows))) == expected
    assert secret(from_file(tmp_path, "a.xlsx", workbook(rows))) == expected


def test_the_user_may_say_that_unmarked_comments_are_public(tmp_path):
    assert secret(from_file(tmp_path, "a.csv", table(*JIRA_EXPORT), unmarked_comments="public")) == "presumed public"
    assert secret(from_message(jira_with(jsdPublic=False), unmarked_comments="public")) == "internal"


def test_a_mapped_flag_may_be_text():
    mapping = {"ticket_id": "ref", "body": "note", "internal": "hidden"}
    assert secret(from_message({"ref": 7, "note": "Secret", "hidden": "True"}, mapping=mapping)) == "internal"


def first_comment(**flags):
    return {"comment": {"id": "500", "body": TEXT, **flags}}


def exported(**first):
    return {"id": 7, "via": {}, "description": TEXT, "is_public": True, "comments": [{"id": 500, **first}]}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (zendesk(is_public=False), "internal"),
        (zendesk("status_changed", is_public=False), "internal"),
        (zendesk("status_changed", is_public=True, submitter_id="1", requester_id="1"), None),
        (zendesk("status_changed", is_public=True, submitter_id="1", requester_id="2"), PRESUMED),
        ({"id": 7, "subject": "s", "description": TEXT, "is_public": True, "requester_id": 1}, None),
        (zendesk("comment_added", first_comment(is_public=False), updated_at=CREATED, is_public=True), "internal"),
        (zendesk("comment_added", first_comment(is_public=True), is_public=True), None),  # said again, much later
        (zendesk("comment_made_private", first_comment(), is_public=True), "internal"),
        (exported(body=TEXT, public=False), "internal"),
        (exported(body=" ".join(TEXT.split()), public=True), "public"),
        (exported(body="Other words", public=False), PRESUMED),
    ],
)
def test_a_zendesk_description(message, expected):
    assert privacy(parts(from_message(message))["description"]) == expected
