"""Kafka records: envelopes, tombstones, mappings and bad input."""

import json
import random
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from support.helpdesks import (
    CANONICAL,
    MESSAGES,
    ROW,
    TEXT,
    UPDATED,
    cloud_event,
    debezium,
    encoded,
    from_message,
    jira,
    jira_comment,
    servicenow,
    zendesk,
)
from ticketseg.intake.limits import max_message_bytes
from ticketseg.intake.options import ReadOptions
from ticketseg.schemas.updates import Refusal, Skip, Update

TIME = datetime(2026, 3, 5, 9, 30, tzinfo=UTC)
FRAME = b"\0\0\0\0\x2a"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b'{"ticket_id": 1, "body": "hunter2', "not valid JSON"),
        (b"", "empty"),
        (b'{"ticket_id": 1, "body": "hunter2\xff"}', "not valid UTF-8 at byte 33"),
        (b'"hunter2"', "not a JSON object"),
        (b"[1, 2]", "not a JSON object"),
        ({"body": "hunter2"}, "no ticket id"),
        ({"ticket_id": "", "body": "hunter2"}, "ticket_id"),
        ({"ticket_id": True}, "ticket_id"),
        ({"ticket_id": 1, "body": ["hunter2"]}, "body: should be a valid string"),
        ({"ticket_id": 1, "body": {"hunter2": 1}}, "not an ADF document"),
        ({"ticket_id": 1, "body": "hunter2", "body_format": "rtf"}, "body_format"),
        ({"ticket_id": 1, "updated_at": "hunter2"}, "updated_at"),
        ({"ticket_id": 1, "updated_at": "0001-01-01T00:00:00+05:00"}, "out of range"),
        ({"ticket_id": 1, "deleted": "hunter2"}, "deleted"),
        ({"id": 1, "essay": "hunter2"}, "--body-column"),
        pytest.param({"ticket_id": 1, "body": "x" * 1_000_001}, "over the limit of 1,000,000", id="long"),
        pytest.param({"ticket_id": 1, "tags": ["x" * 1_000_001]}, "tags and attributes", id="tags"),
        pytest.param(b"[" * 101 + b"]" * 101, "limit of 100 levels", id="deep"),
        pytest.param(b"[" * 100_000, "limit of 100 levels", id="endless"),
        (FRAME + b"\x0ehunter2", "Avro or Protobuf"),
        (FRAME + b'"\x0ehunter2', "Avro or Protobuf"),
        (b"Obj\x01hunter2", "Avro"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_without_its_text(value, cause):
    (refusal,) = from_message(value)
    assert cause in refusal.reason
    assert "hunter2" not in repr(refusal)


def test_binary_formats_that_only_a_header_shows_are_named():
    assert "Protobuf" in from_message(b"\n\x017", headers={"Content-Type": b"application/x-protobuf"})[0].reason
    assert "Avro" in from_message(b"\x0eabc", headers={"__value_schema_id": b"\x01"})[0].reason


def test_the_longest_body_fits_in_its_widest_spelling_and_a_larger_message_does_not():
    assert len(from_message({"ticket_id": 1, "body": "😀" * 1_000_000})[0].body.text) == 1_000_000
    oversize = b" " * max_message_bytes(ReadOptions(max_body_chars=10)) + b"{}"
    assert "bytes" in from_message(oversize, max_body_chars=10)[0].reason


def test_plain_text_keeps_its_length():
    (update,) = from_message({"ticket_id": 1, "body": "a\0b\ud800\r\n😀\x1b[31mred\x1b[0m "})
    assert update.body.text == "a\ufffdb\ufffd\r\n😀     red     "


def test_a_missing_body_is_unchanged_and_a_null_one_is_cleared():
    assert from_message({"ticket_id": 1, "status": "Solved", "unknown": 1})[0] == Update(
        source="default", ticket_id="1", ticket_fields={"status": "resolved"}
    )
    assert from_message({"ticket_id": 1, "body": None})[0].body.text == ""


@pytest.mark.parametrize("frame", [FRAME, b"\1" + bytes(range(16))])
def test_confluent_framed_json(frame):
    assert from_message(frame + encoded(CANONICAL))[0].body.text == TEXT


def test_binary_cloud_events():
    headers = {"ce_type": b"com.acme.ticket.updated", "ce_time": UPDATED.encode(), "content-type": b"application/json"}
    (update,) = from_message(CANONICAL, headers=headers)
    assert (update.body.text, update.updated_at) == (TEXT, TIME)
    assert [type(item) for item in from_message(None, key=b"7", headers=headers)] == [Skip]


@pytest.mark.parametrize(
    ("value", "key", "headers"),
    [
        *(
            (None, key, None)
            for key in (b"7", b"default:7", b'"7"', b'{"id": 7}', b"Struct{id=7}", FRAME + b'{"ticket_id": 7}')
        ),
        (None, encoded({"schema": {}, "payload": {"id": 7}}), None),
        (None, b"7", {"ce_type": b"com.acme.ticket.deleted"}),
        (cloud_event("com.acme.ticket.deleted.v1", data=CANONICAL), None, None),
        (cloud_event("TicketDeleted", subject="7"), None, None),
        (debezium("d", before={"id": 7}), None, None),
        (debezium("d", before=ROW), None, None),
        ({**ROW, "__deleted": "true"}, None, None),
    ],
)
def test_deletions(value, key, headers):
    (update,) = from_message(value, key, headers)
    assert (update.ticket_id, update.part_id, update.deleted, update.body) == ("7", None, True, None)


def test_a_comments_deletion_never_takes_its_ticket():
    assert isinstance(from_message(cloud_event("acme.comment.deleted", data={"ticket_id": 7}))[0], Refusal)
    assert from_message(cloud_event("acme.comment.deleted", data={"ticket_id": 7, "part_id": 2}))[0].part_id == "2"


def test_debeziums_placeholder_never_wipes_a_body():
    (update,) = from_message(debezium("u", after={**ROW, "description": "__debezium_unavailable_value"}))
    assert (update.body, update.ticket_fields["status"], update.updated_at) == (None, "open", TIME)


@pytest.mark.parametrize("scale", [1, 10**3, 10**6, 10**9])
@pytest.mark.parametrize("row", [ROW, CANONICAL])
def test_epoch_times_in_any_unit(row, scale):
    assert from_message(debezium(after={**row, "updated_at": 1772703000 * scale}))[0].updated_at == TIME


@pytest.mark.parametrize(
    "value", [{"ts_ms": 1}, {"status": "END", "id": "5", "event_count": 2}, {"tableChanges": []}, debezium("t"), None]
)
def test_notices_are_skipped(value):
    assert [type(item) for item in from_message(value)] == [Skip]


def test_a_mapping_reads_any_other_shape_and_leaves_known_ones_alone():
    mapping = {"ticket_id": "id || case.ref", "body": "case.notes[0]", "body_format": "'html'", "updated_at": "at"}
    (update,) = from_message({"case": {"ref": 7, "notes": ["<b>x</b>"]}, "at": "5 Mar 2026 9:30"}, mapping=mapping)
    assert (update.ticket_id, update.body.text, update.updated_at) == ("7", "x", TIME)
    assert from_message({"case": {"ref": 7}}, mapping=mapping)[0].body is None
    assert from_message(zendesk(), mapping=mapping) == from_message(zendesk())


@pytest.mark.parametrize(
    "options",
    [{"mapping": {"body": "a"}}, {"mapping": {"ticket_id": "a["}}, {"encoding": "base64"}, {"timezone": "Mars"}],
)
def test_wrong_options(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_a_thread_with_answers():
    answers = [{"id": 2, "body": "<p>Use a &amp; b</p>", "accepted": True}, {"body": "<p>No</p>"}]
    thread = {"id": "7", "title": "T", "body": "<p>Q</p>", "format": "html", "created": UPDATED, "answers": answers}
    question, *replies = from_message({**thread, "source": "a/repository"})
    assert (question.source, question.created_at, question.ticket_fields["status"]) == ("default", TIME, "resolved")
    assert [(reply.part_id, reply.body.text) for reply in replies] == [("2", "Use a & b"), ("comment-2", "No")]
    assert from_message({"id": "7", "text": TEXT, "spans": []})[0].body.text == TEXT


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


ODD_VALUES = [None, True, 0, -1, 1e400, 10**40, "", "\0\ud800", [], [None], [{}], [[1]], {}, {"a": {}}, {"name": []}]
SAMPLES = [
    *MESSAGES.values(),
    jira_comment(properties=[{"key": "sd.public.comment", "value": {"internal": True}}]),
    jira("jira:issue_updated", environment="a", customfield_1="a\nb") | {"changelog": {"items": [{"field": "a"}]}},
    servicenow(
        opened_at={"value": "2026-03-05 09:00:00", "display_value": "05/03/2026 10:00"},
        work_notes="05/03/2026 10:10 - Kim (Notizen)\na",
        close_notes="a",
    ),
    {"id": 1, "via": {}, "description": "a", "comments": [{"id": 2, "body": "a"}], "custom_fields": [{"value": "a"}]},
    {"ticket_id": 1, "body": "x", "private": True, "resolution": "a", "solution": "b", "notes": [{"body": "c"}]},
    zendesk("comment_redacted", {"comment": {"id": "1"}}),
    {"id": 1, "body": "x", "tags": ["a"], "url": "u", "answers": [{"id": 2, "body": "y", "created": UPDATED}]},
]


def test_no_field_of_any_type_or_missing_crashes_a_reader():
    generator = random.Random(0)
    for _ in range(1500):
        message = json.loads(json.dumps(generator.choice(SAMPLES)))
        for _ in range(generator.randint(1, 2)):
            parent, key = generator.choice(list(places(message)))
            if generator.randint(0, 5):
                parent[key] = json.loads(json.dumps(generator.choice(ODD_VALUES)))
            elif len(message) > 1:
                del parent[key]
        assert from_message(message), message  # an update, a refusal or a skip
