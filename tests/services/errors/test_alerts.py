"""Alerts are raised by live tickets alone, and once."""

import json
import os
from datetime import timedelta
from pathlib import Path

import pytest

from support.logs import DISK_FULL, NO_PACKAGE, NO_USER, NOW, ticket
from support.pipeline import update
from ticketseg.schemas.alerts import Alert
from ticketseg.schemas.routed import Cause
from ticketseg.services.errors import rearranging
from ticketseg.storage.queues import resegment


def kinds(desk):
    return [alert["kind"] for alert in desk.alerts()]


def burst(name, body, hours_ago=0, count=6):
    return [ticket(f"{name}{number}", body, hours_ago) for number in range(count)]


def test_a_new_group_is_announced_once_at_its_second_ticket(desk):
    desk.feed(ticket(0, DISK_FULL, 50), ticket(0, DISK_FULL, 3, part_id="c1"))
    assert kinds(desk) == []
    desk.feed(ticket(1, DISK_FULL, 1, ticket_key="OPS-1"))
    desk.receive(desk.sent)
    desk.feed(ticket(2, DISK_FULL, 2))
    desk.feed(ticket(2, f"Edited:\n\n{DISK_FULL}", 2))
    desk.analysis.rebuild()
    (alert,) = map(Alert.model_validate, desk.alerts())
    assert (alert.kind, alert.ticket_key, alert.ticket_count) == ("new", "OPS-1", 2)
    assert (alert.fingerprint, alert.title) == (desk.groups()[0].fingerprint, desk.groups()[0].title)


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
@pytest.mark.parametrize("needed", [1, 3])
def test_a_setting_says_how_many_tickets_it_takes(desk, needed):
    desk.alert_at(needed)
    for number in range(1, 5):
        desk.feed(ticket(number, DISK_FULL, 10 - number))
    assert [alert["ticket_count"] for alert in desk.alerts()] == [needed]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_group_is_announced_when_its_message_becomes_known_after_it_was_retold(desk):
    message = "the storage quota of this workspace is exceeded"
    desk.feed(*(ticket(number, f"It tells me {message}, why?", 30 + number) for number in range(3)))
    desk.feed(ticket(3, f"E: {message}", 1))
    assert [(alert["kind"], alert["ticket_count"]) for alert in desk.alerts()] == [("new", 4)]


def test_a_message_with_many_causes_raises_alerts_although_it_is_generic(desk):
    shortage = "java.lang.OutOfMemoryError: Java heap space\n\tat shop.Cart.{}(Cart.java:3)"
    desk.feed(*(ticket(name, shortage.format(name), 0) for name in "abcdef"), *burst("b", "E: Internal Server Error"))
    assert [group.generic for group in desk.groups()] == [True, True]
    assert {alert["title"].partition(":")[0] for alert in desk.alerts()} == {"OutOfMemoryError"}


def test_an_alert_is_not_lost_when_a_rebuild_comes_before_the_event(desk):
    messages = desk.route(*burst("m", DISK_FULL, 1, count=2))
    desk.analysis.rebuild()
    assert kinds(desk) == []
    desk.receive(messages)
    assert kinds(desk) == ["new"]


def test_a_new_group_is_announced_when_its_spike_overtakes_its_first_ticket(desk):
    first = desk.route(*burst("m", DISK_FULL, 1, count=2))
    desk.analysis.rebuild()
    desk.feed(*burst("a", DISK_FULL, count=10))
    desk.receive(first)
    assert kinds(desk) == ["spiking", "new"]


def test_a_spike_is_raised_once_for_each_incident(desk):
    desk.feed(*(ticket(day, DISK_FULL, 24 * day) for day in range(2, 30, 3)), cause=Cause.HISTORY)
    desk.feed(*burst("a", DISK_FULL, count=4))
    assert (kinds(desk), desk.groups(spiking=True)) == ([], [])
    desk.feed(*burst("b", DISK_FULL))
    desk.feed(*burst("c", DISK_FULL))
    assert [(alert["kind"], alert["tickets_last_day"]) for alert in desk.alerts()] == [("spiking", 10)]
    assert desk.groups(spiking=True)[0].spike.startswith("16 tickets in the last day")
    for hours in (20, 40, 240):  # it goes on for two days, and comes again a week later
        desk.now = NOW + timedelta(hours=hours)
        desk.feed(*burst(f"{hours}-", DISK_FULL, -hours, count=20))
        assert len(kinds(desk)) == (1 if hours < 240 else 2)
    assert len({alert["event_id"] for alert in desk.alerts()}) == 2


def test_imports_status_changes_and_re_segmentation_raise_none(desk):
    desk.feed(*burst("a", DISK_FULL), *burst("", NO_PACKAGE, 2, count=2), cause=Cause.HISTORY)
    assert desk.counts(spiking=True) == {"IOException": 6}
    desk.feed(update("a0", status="resolved"), update("1", status="resolved"))
    desk.model.version = "better"
    desk.decide(resegment.queue, desk.ask(resegment.outdated, 0, 99, model_version="better"))
    desk.feed()
    desk.feed(ticket(2, NO_PACKAGE, 1))  # known from the import
    desk.feed(ticket(3, "E: The paper tray is empty"), ticket(4, "E: The paper tray is empty", 1))  # known for weeks
    desk.feed(*burst("old", NO_USER, 100))  # live, but written long ago
    assert kinds(desk) == []


def test_a_muted_group_raises_none_and_nor_does_one_merged_into_it(desk):
    desk.feed(ticket(1, DISK_FULL), ticket(2, NO_USER))
    target = desk.fingerprint("disk")
    desk.decide(rearranging.merge, [desk.fingerprint("Login")], into=target)
    desk.change("disk", muted=True)
    desk.feed(*burst("a", DISK_FULL), *burst("b", NO_USER))
    assert kinds(desk) == []
    assert desk.counts(muted=True, spiking=True) == {"IOException": 14}


def test_deleting_a_part_withdraws_its_unsent_alert(desk):
    desk.feed(ticket("a", DISK_FULL, 2), ticket("b", NO_USER, 2))
    desk.feed(ticket(1, DISK_FULL, 1, part_id="c1"), ticket(2, NO_USER, 1))
    desk.store(update("1", part_id="c1", deleted=True))
    assert [alert["ticket_id"] for alert in desk.alerts()] == ["2"]


def test_the_alert_s_json_schema_is_current():
    """`TICKETSEG_TEST_REGENERATE=1` writes it anew."""
    path = Path(__file__).parents[3] / "docs/schemas/alert.json"
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Alert.model_json_schema()
    if os.environ.get("TICKETSEG_TEST_REGENERATE"):
        path.write_text(json.dumps(schema, indent=2) + "\n")
    assert json.loads(path.read_text()) == schema
