"""Text fields besides the subject and the description become parts."""

import pytest

from support.helpdesks import (
    ADF,
    TEXT,
    TRACE,
    WIKI,
    debezium,
    freshdesk,
    from_file,
    from_message,
    jira,
    parts,
    privacy,
    servicenow,
    table,
    zammad,
    zendesk,
)

PRESUMED = "presumed internal"


def zendesk_field(current, previous=None):
    event = {"custom_field": {"id": "9"}, "current": {"value": current}, "previous": {"value": previous}}
    return zendesk("custom_field_changed", event)


def zammad_note(note):
    message = zammad()
    message["ticket"]["note"] = note
    return message


FIELDS = [
    (lambda text: servicenow(close_notes=text), "resolution", None),
    (lambda text: servicenow(close_notes={"value": text, "display_value": text}), "resolution", None),
    (lambda text: servicenow(cause_notes=text), "field-cause", PRESUMED),
    (lambda text: servicenow(workaround=text), "field-workaround", PRESUMED),
    (lambda text: servicenow(u_diagnosis=text), "field-custom", PRESUMED),
    (lambda text: jira(environment=text), "environment", None),
    (lambda text: jira(customfield_1=text, customfield_2="short", customfield_3=None), "field-custom", PRESUMED),
    (lambda text: jira(customfield_1=text, project={"projectTypeKey": "software"}), "field-custom", "presumed public"),
    (lambda text: {"id": 7, "via": {}, "custom_fields": [{"id": 9, "value": text}]}, "field-custom", PRESUMED),
    (lambda text: zendesk_field(text, "Old\ntext"), "field-9", PRESUMED),
    (lambda text: {"id": 7, "fr_due_by": None, "custom_fields": {"cf_log": text}}, "field-custom", PRESUMED),
    (lambda text: freshdesk(ticket_cf_log=text), "field-custom", PRESUMED),
    (zammad_note, "field-custom", PRESUMED),
    (lambda text: {"id": 7, "body": "x", "environment": text}, "environment", None),
    (lambda text: {"ticket_id": 7, "body": "x", "environment": text}, "environment", None),
    (lambda text: {"id": 7, "body": "x", "private": True, "environment": text}, "environment", PRESUMED),
    (lambda text: {"id": 7, "body": "x", "stepsToReproduce": text}, "field-steps", None),
    (lambda text: {"id": 7, "body": "x", "details": text}, "field-details", None),
    (lambda text: {"id": 7, "body": "x", "resolution": text}, "resolution", None),
    (lambda text: {"id": 7, "body": "x", "solution": text}, "resolution", None),
]


@pytest.mark.parametrize(("record", "part_id", "expected"), FIELDS)
def test_a_field_is_a_part_and_no_attribute(record, part_id, expected):
    updates = from_message(record(TEXT))
    assert (parts(updates)[part_id].body.text, privacy(parts(updates)[part_id])) == (TEXT, expected)
    assert "KeyError" not in str([update.ticket_fields for update in updates])


@pytest.mark.parametrize("nothing", [None, ""])
@pytest.mark.parametrize(("record", "part_id"), [field[:2] for field in FIELDS])
def test_an_emptied_field_clears_its_part(record, part_id, nothing):
    assert parts(from_message(record(nothing)))[part_id].body.text == ""


def test_a_field_that_is_not_sent_is_left_alone():
    assert list(parts(from_message(jira()))) == ["description"]
    row = {"id": 7, "body": "x", "u_log": "__debezium_unavailable_value"}
    assert list(parts(from_message(debezium("u", after=row)))) == ["description"]


def test_hundreds_of_empty_custom_fields_cost_one_event():
    assert len(from_message(jira(**{f"customfield_{number}": None for number in range(300)}))) == 2


@pytest.mark.parametrize("value", [WIKI, ADF])
def test_jiras_fields_have_its_markup(value):
    found = parts(from_message(jira(environment=value, customfield_1=value, customfield_2="a\nb")))
    assert found["environment"].body.text == TEXT
    assert found["field-custom"].body.text == f"{TEXT}\n\na\nb"


def test_the_fields_of_exports(tmp_path):
    header = ("Issue key", "Description", "Environment", "Resolution", "Custom field (Log)", "Custom field (Team)")
    found = parts(from_file(tmp_path, "a.csv", table(header, ("OPS-1", "x", "{{JDK}} 17", "Fixed", TRACE, "Core"))))
    assert {name: part.body.text for name, part in found.items()} == {
        "description": "x",
        "environment": "JDK 17",
        "field-custom": TRACE,
    }
    assert found["description"].ticket_fields["attributes"] == {"resolution": "Fixed", "Team": "Core"}
    for label in ("Resolution notes", "Close notes", "close_notes"):
        rows = (("Number", "Description", label, "Resolved"), ("INC1", "x", "Restarted", "2026-03-06 10:00:00"))
        notes = parts(from_file(tmp_path, "a.csv", table(*rows)))["resolution"]
        assert (notes.body.text, notes.part_fields) == ("Restarted", {"author_role": "agent"})
        assert f"{notes.created_at:%d %H}" == "06 10"


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"environment": {"os": "Ubuntu", "python": 3.11}}, {"environment": "os: Ubuntu\npython: 3.11"}),
        ({"steps": ["Open it", "Save"]}, {"field-steps": "Open it\nSave"}),
        ({"fix_notes": "<p>a &amp; b</p>"}, {"field-fix": "a & b"}),
        ({"resolution": "Cannot Reproduce", "response": "Within SLA"}, {}),
        ({"answer": "Clear the cache."}, {"response-1": "Clear the cache."}),
        ({"answers": [{"id": 2, "body": "a", "comments": [{"id": 2, "body": "b"}]}]}, {"2": "a", "2-2": "b"}),
    ],
)
def test_other_shapes_of_text(record, expected):
    found = parts(from_message({"id": 7, "body": "x", **record}))
    assert {name: part.body.text for name, part in found.items() if name != "description"} == expected


def test_a_zammad_articles_own_subject_is_as_private_as_the_article():
    subject = parts(from_message(zammad(id=105, subject="Called the bank", internal=True)))["105/0/subject"]
    assert (subject.body.text, privacy(subject)) == ("Called the bank", "internal")
    assert list(parts(from_message(zammad(id=105, subject="RE: Nightly import fails")))) == ["105"]
