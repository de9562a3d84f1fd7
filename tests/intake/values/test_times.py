"""Zones, ServiceNow's display values, and replies without a date."""

import pytest

from support.helpdesks import (
    CREATED,
    TEXT,
    encoded,
    freshdesk,
    from_file,
    from_message,
    jira_issue,
    mail,
    mbox,
    parts,
    servicenow,
    table,
)
from ticketseg.schemas.updates import Refusal, Skip


def utc(time):
    return time and f"{time:%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("text", "zone", "expected"),
    [
        ("July 10 2023 at 05:00 PM EDT", "UTC", "21:00"),
        ("July 10 2023 at 05:00 PM EST", "America/New_York", "22:00"),
        ("July 10 2023 at 05:00 PM CEST", "America/New_York", "15:00"),
        ("July 10 2023 at 05:00 PM BST", "UTC", "16:00"),
        ("July 10 2023 at 05:00 PM CST", "UTC", "23:00"),
        ("July 10 2023 at 05:00 PM CST", "Asia/Shanghai", "09:00"),
        ("July 10 2023 at 05:00 PM IST", "Asia/Kolkata", "11:30"),
        ("July 10 2023 at 05:00 PM IST", "Europe/Dublin", "16:00"),
        ("July 10 2023 at 05:00 PM +04", "UTC", "13:00"),
        ("July 10 2023 at 05:00 PM -0330", "UTC", "20:30"),
        ("July 10 2023 at 05:00 PM (GMT+05:30)", "UTC", "11:30"),
        ("July 10 2023 at 05:00 PM UTC", "Europe/Berlin", "17:00"),
        ("July 10 2023 at 05:00 PM GMT", "Europe/London", "17:00"),
        ("July 10 2023 at 05:00 PM", "Europe/Berlin", "15:00"),
        ("Mon, 10 Jul, 2023 at 5:00 PM AEST", "UTC", "07:00"),
        ("Mon, Jul 10, 2023 at 4:00 pm PT", "UTC", "23:00"),
        ("2023-07-10 17:00:00 -0400", "UTC", "21:00"),
    ],
)
def test_times_written_for_people(text, zone, expected):
    (update,) = from_message(freshdesk(ticket_updated_at=text), timezone=zone)
    assert utc(update.updated_at) == f"2023-07-10 {expected}"


@pytest.mark.parametrize("time", ["July 10 2023 at 05:00 PM IST", "10 juillet 2023 à 17:00", "05/03/2026 10:00:00"])
def test_an_unreadable_time_costs_a_message_nothing_else_and_refuses_a_row(tmp_path, time):
    row = {"id": 7, "body": TEXT, "updated": time}
    for message in (freshdesk(ticket_updated_at=time), servicenow(sys_updated_on=time), row):
        update, skip = from_message(message)
        assert (update.body.text, update.updated_at, type(skip)) == (TEXT, None, Skip)
    assert from_message(freshdesk(ticket_updated_at=time, triggered_event="{ticket_action:deleted}"))[0].deleted
    assert from_file(tmp_path, "a.json", encoded(freshdesk(ticket_updated_at=time)))[0].body.text == TEXT
    assert [type(item) for item in from_file(tmp_path, "a.json", encoded(row))] == [Refusal]


def entry(time, heading="Work notes", text="Seen"):
    return f"{time} - Kim Lee ({heading})\n{text}\n\n"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "09:30"),
        ({"comments": entry("2026-03-05 10:10:00")}, "09:30"),
        ({"state": "Open", "caller_id": {"link": "u", "value": "a1"}}, "09:30"),
        ({"sys_updated_on": {"value": "2026-03-05 09:30:00", "display_value": "2026-03-05 04:30:00"}}, "09:30"),
        ({"state": "In Progress"}, "08:30"),
        ({"state": None, "priority": "1 - Critical"}, "08:30"),
        ({"state": None, "caller_id": {"link": "u", "display_value": "Kim"}}, "08:30"),
        ({"state": None, "comments": entry("2026-03-05 09:10:00")}, "08:30"),
        ({"sys_updated_on": {"display_value": "2026-03-05 09:30:00"}}, "08:30"),
        ({"sys_updated_on": "05.03.2026 09:30:00", "opened_at": "25.02.2026 09:00:00"}, "08:30"),
    ],
)
def test_servicenows_display_times_are_in_the_users_zone_and_its_raw_ones_in_utc(fields, expected):
    assert utc(from_message(servicenow(**fields), timezone="Europe/Berlin")[0].updated_at) == f"2026-03-05 {expected}"


@pytest.mark.parametrize(
    ("shown", "heading", "zone", "expected"),
    [
        (None, "2026-03-05 10:10:00", "Europe/Berlin", "2026-03-05 09:10"),
        ("2026-03-05 15:00:00", "2026-03-05 14:40:00", "UTC", "2026-03-05 09:10"),
        ("03/05/2026 04:30 AM", "03/04/2026 04:10 AM", "UTC", "2026-03-04 09:10"),
        ("2026-03-05 10:30:00", "2025-08-01 12:00:00", "Europe/Berlin", "2025-08-01 10:00"),
    ],
)
def test_a_journals_headings_are_display_times(shown, heading, zone, expected):
    updated = {"value": "2026-03-05 09:30:00", "display_value": shown}
    record = servicenow(sys_updated_on=updated, work_notes={"value": "", "display_value": entry(heading)})
    assert utc(from_message(record, timezone=zone)[1].created_at) == expected


def test_a_translated_journal_is_cut_at_its_headings_and_not_at_pasted_log_lines():
    log = "Log:\n2026-03-05 09:01:00 - Worker failed (Timeout)\n\n2026-03-05 09:02:00 - retry (attempt 2)"
    journal = entry("2026-03-05 09:20:00", "Arbeitsnotizen", log) + entry("2026-03-05 09:10:00", "Kommentare")
    found = parts(from_message(servicenow(comments_and_work_notes=journal))[1:])
    assert {name: part.body.text for name, part in found.items() if part.body.text} == {
        "entry-20260305091000-1": "Seen",
        "entry-20260305092000-1": log,
    }


@pytest.mark.parametrize(
    "record",
    [
        {"id": 7, "body": "x", "created": CREATED, "answers": [{"id": 2, "body": "y"}]},
        {"id": 7, "body": "x", "created": CREATED, "updated": "2026-06-01", "comment": "y"},
        {"ticket_id": 7, "body": "x", "created_at": CREATED, "replies": ["y"]},
        {"id": 7, "body": "x", "created": CREATED, "environment": "y"},
        {"id": 7, "body": "x", "created": CREATED, "solution": "y"},
        servicenow(opened_at="2026-03-05 09:00:00", work_notes=entry("01/02/2026 10:00:00", text="y")),
        {"id": 7, "via": {}, "description": "x", "created_at": CREATED, "comments": [{"id": 2, "body": "y"}]},
        {"id": 7, "fr_due_by": None, "created_at": CREATED, "conversations": [{"id": 2, "body": "y"}]},
        jira_issue(comment={"comments": [{"id": "2", "body": "y"}]}),
    ],
)
def test_an_undated_reply_takes_its_tickets_time(record):
    reply = from_message(record)[-1]
    assert (reply.body.text, utc(reply.created_at)) == ("y", "2026-03-05 09:00")


def test_undated_replies_in_a_table_keep_their_order(tmp_path):
    rows = (("ID", "Body", "Created", "Comment", "Comment"), (7, "x", CREATED, "b", "a"))
    updates = from_file(tmp_path, "a.csv", table(*rows))
    assert [(update.body.text, utc(update.created_at)) for update in updates] == [
        (text, "2026-03-05 09:00") for text in "xba"
    ]


@pytest.mark.parametrize(
    "message",
    [
        freshdesk(ticket_created_at=CREATED, ticket_latest_public_comment="y"),
        servicenow(opened_at="2026-03-05 09:00:00", comments="y"),
        {"id": 7, "body": "x", "created": CREATED, "comment": {"body": "y"}},
    ],
)
def test_a_webhooks_latest_comment_is_not_dated_back(message):
    ticket, reply = from_message(message)
    assert (utc(ticket.created_at), reply.body.text, reply.created_at) == ("2026-03-05 09:00", "y", None)


def test_resolution_notes_are_the_latest_reply():
    comments = [{"body": "a", "created": "2026-04-01"}]
    notes = from_message({"id": 7, "body": "x", "created": CREATED, "solution": "y", "comments": comments})[-1]
    assert (notes.part_id, utc(notes.created_at)) == ("resolution", "2026-04-01 00:00")
    closed = servicenow(close_notes="y", resolved_at="", closed_at="2026-03-05 09:20:00")
    assert utc(from_message(closed)[-1].created_at) == "2026-03-05 09:20"


def test_a_mail_without_a_date(tmp_path):
    reply = {"References": "<7@example.com>"}
    undated = [
        mail(Message_ID="<8@example.com>", **reply),
        mail(Message_ID="<9@example.com>", Received="by mx.example; Fri, 6 Mar 2026 12:00:00 +0000", **reply),
        mail(Message_ID="<10@example.com>"),
    ]
    for message in undated:
        del message["Date"]
    updates = from_file(tmp_path, "a.mbox", mbox(mail(Date="1 Mar 2026 08:00 +0000"), *undated))
    assert [utc(update.created_at)[8:] for update in updates] == ["01 08:00", "01 08:00", "06 12:00", "05 09:00"]
