"""What each helpdesk can express."""

from datetime import UTC, datetime

import pytest

from support.helpdesks import (
    CREATED,
    HTML,
    TEXT,
    TRACE,
    UPDATED,
    freshdesk,
    from_file,
    from_message,
    github,
    jira,
    jira_comment,
    servicenow,
    table,
    zammad,
    zendesk,
)
from ticketseg.schemas.updates import Arrival, Refusal, Skip
from ticketseg.services.tickets.rules import merge
from ticketseg.services.tickets.rules.digests import Digests
from ticketseg.storage.tickets.records import Ticket

NOW = datetime(2026, 4, 1, tzinfo=UTC)
LATER = "2026-03-06T00:00:00Z"
ZENDESK_COMMENT = {"id": "501", "body": "Card 4111", "is_public": True, "author": {"is_staff": True}}


def stored(*deliveries):
    """The ticket that the pipeline's own rules make of these messages or lists of updates."""
    ticket, digests = Ticket(source="default", ticket_id="7", created_at=NOW, updated_at=NOW), Digests(b"key")
    for delivery in deliveries:
        for update in delivery if isinstance(delivery, list) else from_message(delivery):
            assert (update.source, update.ticket_id) == ("default", "7")
            merge.apply(ticket, Arrival(update, NOW), digests.of_event(update), digests, NOW)
    return ticket


def texts(ticket):
    return {name: part.new_text.text for name, part in ticket.parts.items() if part.new_text and name != "subject"}


@pytest.mark.parametrize(
    "message",
    [
        *(zendesk(action) for action in ("soft_deleted", "permanently_deleted", "marked_as_spam", "merged")),
        zendesk("status_changed", status="SCRUBBED"),
        {"id": 7, "via": {}, "description": TEXT, "tags": ["closed_by_merge"]},
        jira("jira:issue_deleted"),
        github("deleted"),
        freshdesk(triggered_event="{ticket_action:marked_spam}"),
        {"id": 7, "description_text": TEXT, "spam": True},
        {"id": 7, "description_text": TEXT, "deleted": True},
        zammad(state="merged"),
        {"documentkey": "7", "tablename": "incident", "sys_id": "a1"},
        {"ticket_id": 7, "deleted": True, "body": TEXT},
    ],
)
def test_deleted_spam_and_merged_tickets_go_without_their_text(message):
    (update,) = from_message(message)
    assert (update.ticket_id, update.deleted, update.part_id, update.body, update.subject) == (
        "7",
        True,
        None,
        None,
        None,
    )


@pytest.mark.parametrize(
    "message",
    [
        zendesk("status_changed", {"current": "SOLVED"}),
        jira(status={"name": "Ausgeliefert", "statusCategory": {"key": "done"}}),
        github("closed", issue={"id": 7, "number": 12, "state": "closed"}),
        servicenow(state="6"),
        servicenow(state={"value": "7", "display_value": "Fermé"}),
        freshdesk(ticket_status="Resolved"),
        {"id": 7, "fr_due_by": UPDATED, "status": 5},
        zammad(state="closed"),
    ],
)
def test_resolution(message):
    assert stored(message).status == "resolved"


@pytest.mark.parametrize(
    "message",
    [
        zendesk("comment_added", {"comment": {**ZENDESK_COMMENT, "is_public": False}}),
        zendesk("comment_made_private", {"comment": {"id": "501"}}),
        jira_comment(jsdPublic=False),
        jira_comment(visibility={"type": "role", "value": "Staff"}),
        jira_comment(properties=[{"key": "sd.public.comment", "value": {"internal": True}}]),
        {"sys_id": "501", "element_id": "7", "element": "work_notes", "value": "x"},
        {"id": 501, "ticket_id": 7, "body": "<p>x</p>", "body_text": "x", "private": True},
        zammad(id=501, internal=True),
    ],
)
def test_internal_notes_are_marked_and_leave_the_description_alone(message):
    ticket = stored(zendesk(updated_at=CREATED), message)
    assert ticket.parts["501"].internal
    assert not ticket.parts["description"].internal
    assert texts(ticket)["description"] == TEXT


@pytest.mark.parametrize(
    "message",
    [
        {"type": "zen:event-type:user.active_changed", "detail": {"id": "7"}},
        {"webhookEvent": "worklog_created", "worklog": {}},
        {"zen": "Keep it simple.", "hook_id": 1},
        {"ref": "refs/heads/main", "repository": {}, "sender": {}},
        github("created", issue={"id": 7, "number": 1, "pull_request": {}}, comment={"id": 1, "body": "x"}),
        {"result": []},
    ],
)
def test_events_that_carry_nothing_are_skipped(message):
    assert [type(item) for item in from_message(message)] == [Skip]


@pytest.mark.parametrize(
    "message",
    [
        {"id": 501, "body": "x", "plain_body": "x"},
        {"id": 501, "body": "x", "html_url": "u", "issue_url": "u"},
        github("deleted", comment={"body": "x"}),
    ],
)
def test_a_comment_that_cannot_be_placed_is_not_taken_for_a_ticket(message):
    assert [type(item) for item in from_message(message)] == [Refusal]


def test_tags_and_product_fields():
    ticket = stored(jira(components=[{"name": "importer"}], customfield_10002=[{"name": "Acme"}]), jira_comment())
    assert (ticket.ticket_key, ticket.url, ticket.tags) == ("OPS-12", "https://jira.example/browse/OPS-12", ["import"])
    assert ticket.attributes == {"project": "OPS", "components": ["importer"], "customfield_10002": ["Acme"]}
    assert stored(zendesk()).attributes == {"organization_id": "31"}
    assert stored(freshdesk(ticket_tags="a, b", ticket_product_name="Ledger")).tags == ["a", "b"]


@pytest.mark.parametrize(
    ("redacted", "left"), [({"id": "501"}, {}), ({"id": "501", "body": "Card ▇▇▇▇"}, {"501": "Card ▇▇▇▇"})]
)
def test_a_redaction_purges_the_old_text_even_against_a_late_retry(redacted, left):
    added = zendesk("comment_added", {"comment": ZENDESK_COMMENT})
    redaction = zendesk("comment_redacted", {"comment": redacted}, time=LATER)
    assert texts(stored(added, redaction)) == texts(stored(redaction, added)) == {"description": TEXT, **left}


def test_an_undelete_restores_the_whole_ticket():
    ticket = stored(zendesk(), zendesk("soft_deleted"), zendesk("undeleted", time=LATER))
    assert not ticket.deleted
    assert texts(ticket) == {"description": TEXT}


def test_zendesks_first_comment_is_not_stored_beside_the_description():
    first = {"id": "500", "body": TEXT, "html_body": HTML}
    assert texts(stored(zendesk("comment_added", {"comment": first}, updated_at=CREATED))) == {"description": TEXT}
    exported = {"id": 7, "via": {}, "description": "flat", "comments": [{**first, "body": "flat"}, ZENDESK_COMMENT]}
    assert texts(stored(exported)) == {"description": TEXT, "501": "Card 4111"}


def test_zendesk_chat_and_eventbridge():
    chat = {
        "type": "zen:event-type:messaging_ticket.message_added",
        "detail": {"id": "7"},
        "event": {"message": {"id": "m1", "body": "Hi"}},
    }
    bridged = {"detail": {"ticket_event": {"type": "Comment Created", "ticket": {"id": 7}, "comment": ZENDESK_COMMENT}}}
    assert texts(stored(zendesk(), chat, bridged)) == {"description": TEXT, "m1": "Hi", "501": "Card 4111"}


def jira_export(folder, *comments):
    header = ("Summary", "Issue key", "Issue id", "Updated", "Description", *["Comment"] * len(comments))
    row = ("Nightly import fails", "OPS-12", "7", "05/Mar/26 2:50 PM", TEXT, *comments)
    return from_file(folder, "jira.csv", table(header, row), timezone="Asia/Kolkata")


def test_a_jira_ticket_from_an_export_and_by_webhook_is_stored_once_in_either_order(tmp_path):
    export = jira_export(tmp_path, "05/Mar/26 2:45 PM;5b10ac;Seen here; twice", "")
    assert list(texts(stored(export)).values()) == [TEXT, "Seen here; twice"]
    for deliveries in ((export, jira(), jira_comment()), (jira(), jira_comment(), export)):
        assert texts(stored(*deliveries)) == {"description": TEXT, "501": "Seen here; twice"}


def test_an_exported_jira_comment_is_edited_and_deleted_by_webhook(tmp_path):
    export = jira_export(tmp_path, "05/Mar/26 2:45 PM;5b10ac;Seen here; twice")
    assert texts(stored(export, jira_comment("comment_updated", body="Gone"))) == {"description": TEXT, "501": "Gone"}
    assert texts(stored(export, jira_comment("comment_deleted"))) == {"description": TEXT}


def test_jira_comments_of_one_minute_and_author_stay_apart(tmp_path):
    export = jira_export(tmp_path, "05/Mar/26 2:45 PM;bot;One", "05/Mar/26 2:45 PM;bot;Two")
    ticket = stored(export, jira_comment(id="502", body="Two"), jira_comment(id="503", body="Three"))
    assert sorted(texts(ticket).values()) == sorted([TEXT, "One", "Two", "Three"])


def test_jira_data_centers_comment_event_has_no_issue():
    event = jira_comment(self="https://jira.example/rest/api/2/issue/7/comment/501")
    del event["issue"]
    assert texts(stored(event)) == {"501": "Seen here; twice"}


def test_github_edits_deletions_and_transfers():
    comment = {"id": 501, "body": "new", "updated_at": UPDATED}
    edited = github("edited", comment=comment, changes={"body": {"from": "old"}})
    assert texts(stored(edited))["501"] == "new"
    assert texts(stored(edited, github("deleted", comment=comment), edited)) == {"description": TEXT}
    moved = from_message(github("transferred", changes={"new_issue": {"id": 8, "number": 1, "body": "x"}}))
    assert [(update.ticket_id, update.deleted) for update in moved] == [("8", False), ("7", True)]


def test_a_servicenow_journal_keeps_its_part_ids_as_it_grows():
    first = "2026-03-05 09:10:00 - Kim Lee (Additional comments)\na &lt; b, see ?x=1&copy=2\n\n"
    second = f"2026-03-05 09:20:00 - Sam (IT) (Work notes)\nLog:[code]{HTML}[/code]\n\n"
    ticket = stored(servicenow(comments_and_work_notes=first), servicenow(comments_and_work_notes=second + first))
    assert texts(ticket) == {
        "description": TEXT,
        "comment-20260305091000-1": "a < b, see ?x=1&copy=2",
        "note-20260305092000-1": f"Log:\n\n{TEXT}",
    }
    assert [part.internal for part in ticket.parts.values()] == [False, False, False, True]
    assert ticket.ticket_key == "INC0010001"


def test_text_attachments_become_parts():
    attachments = [
        {"filename": "import.log", "content": TRACE},
        {"filename": "a.txt", "data": "aGVsbG8="},
        {"filename": "shot.png", "content_type": "image/png", "data": "iVBORw=="},
        {"filename": "linked.log", "url": "https://desk.example/1"},
        {"filename": "b.txt", "data": "%%%"},
    ]
    _, log, text, image, broken = from_message(
        {"ticket_id": 7, "body": "x", "internal": True, "attachments": attachments}
    )
    assert (log.part_id, log.body.text, log.part_fields) == ("description/1/import.log", TRACE, {"internal": True})
    assert (text.body.text, type(image), type(broken)) == ("hello", Skip, Refusal)
