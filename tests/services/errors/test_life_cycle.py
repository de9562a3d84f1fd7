"""Resolving, regressions, mutes that end, links and notes, and generic groups."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from support.logs import DISK_FULL, NO_PACKAGE, NO_USER, NOW, ticket
from support.pipeline import rows, update
from ticketseg.schemas.errors import BadInputError
from ticketseg.schemas.routed import Cause
from ticketseg.schemas.updates import PartText
from ticketseg.services.errors import curation
from ticketseg.services.queries import errors
from ticketseg.services.queries.access import Caller
from ticketseg.storage.errors.tables import group_state

on_sqlite = pytest.mark.parametrize("desk", ["sqlite"], indirect=True)


def resolve(desk, version=None):
    """The full disk, of two old tickets, is resolved ten hours ago."""
    desk.feed(ticket(1, DISK_FULL), ticket(2, DISK_FULL))
    desk.now = NOW - timedelta(hours=10)
    desk.change("disk", state="resolved", resolved_in=version)
    desk.now = NOW


def state(desk):
    (group,) = desk.groups(search="disk")
    assert desk.groups(search="disk", state=[group.state]) == [group]
    view = rows(desk.database, f"SELECT state FROM error_groups WHERE fingerprint = '{group.fingerprint}'")
    assert view == [{"state": group.state}]
    return group.state


def alerted(desk):
    return [(alert["kind"], alert["ticket_id"]) for alert in desk.alerts()]


def burst(name, count, hours_ago=0):
    return [ticket(f"{name}{number}", DISK_FULL, hours_ago) for number in range(count)]


def test_later_text_makes_a_resolved_group_regressed_and_is_announced_once(desk):
    resolve(desk)
    desk.feed(ticket(3, DISK_FULL, 11), ticket(1, f"Edited:\n\n{DISK_FULL}"))
    assert (state(desk), desk.groups(state=["open", "regressed"])) == ("resolved", [])
    desk.feed(ticket(4, DISK_FULL, 9))
    desk.route()
    desk.receive(desk.sent)
    desk.feed(ticket(5, DISK_FULL, 8), ticket(4, f"Edited:\n\n{DISK_FULL}", 9))
    desk.analysis.rebuild()
    assert (state(desk), alerted(desk)) == ("regressed", [("regressed", "4")])
    assert desk.groups()[0].regressed_at == NOW - timedelta(hours=9)

    desk.change("disk", state="resolved")
    desk.now += timedelta(days=2)
    assert state(desk) == "resolved"
    desk.feed(ticket(6, DISK_FULL, -47))
    assert alerted(desk)[1:] == [("regressed", "6")]
    desk.change("disk", state="open")
    assert (state(desk), desk.groups()[0].regressed_at) == ("open", None)


def test_quotes_and_older_versions_leave_it_resolved(desk):
    resolve(desk, "2.4")
    quote = update("2", part_id="c2", created_at=NOW)
    desk.feed(
        ticket(1, f"This one:\n\n{DISK_FULL}\n\nEngineering is on it.", 9, part_id="c1", author_role="agent"),
        ticket(2, f"{DISK_FULL}\n\nThis is gone now, thanks!", 9, part_id="c1"),
        replace(quote, body=PartText(f"{DISK_FULL}\n\nAny news?", block_quotes=((0, len(DISK_FULL)),))),
        ticket(3, f"Version: 2.3.9\n\n{DISK_FULL}", 9),
        ticket(3, DISK_FULL, 8, part_id="c1"),
        *(ticket(number, DISK_FULL, 9, attributes={"version": "2.0"}) for number in range(4, 10)),
    )
    assert (state(desk), alerted(desk), desk.groups()[0].ticket_count) == ("resolved", [], 9)
    desk.feed(ticket(3, f"I upgraded to 2.4.\n\n{DISK_FULL}", 7, part_id="c2"))
    assert (state(desk), alerted(desk)) == ("regressed", [("regressed", "3"), ("spiking", "3")])
    assert "resolved in 2.4" in desk.alerts()[0]["reason"]


@on_sqlite
def test_a_subject_is_read_with_its_description(desk):
    desk.feed(ticket(1, NO_PACKAGE))
    desk.change("nginx", state="resolved", resolved_in="2.4")
    desk.feed(ticket(2, "This is fixed now.", 0, subject=NO_PACKAGE), ticket(3, "Version: 2.3", 0, subject=NO_PACKAGE))
    assert [(group.state, group.ticket_count) for group in desk.groups()] == [("resolved", 3)]
    desk.feed(ticket(4, "Please help.", 0, subject=NO_PACKAGE))
    assert alerted(desk) == [("regressed", "4")]


@on_sqlite
def test_the_state_follows_deletions_and_a_later_regression_is_announced(desk):
    resolve(desk)
    desk.feed(ticket(3, DISK_FULL, 9))
    desk.feed(ticket(4, DISK_FULL, 8))
    desk.feed(update("3", deleted=True))
    desk.receive(desk.sent)
    assert (state(desk), alerted(desk)) == ("regressed", [("regressed", "3")])
    desk.feed(update("4", deleted=True))
    assert state(desk) == "resolved"
    desk.feed(ticket(5, DISK_FULL, 7))
    assert alerted(desk)[1:] == [("regressed", "5")]


@on_sqlite
def test_imports_and_merges_change_the_state_and_raise_no_alert(desk):
    resolve(desk)
    desk.feed(ticket(3, NO_USER, 9))
    other = desk.fingerprint("Login")
    curation.merge(desk.access, [other], into=desk.fingerprint("disk"))
    assert state(desk) == "regressed"
    curation.unmerge(desk.access, other)
    assert state(desk) == "resolved"
    desk.feed(ticket(4, DISK_FULL, 9), cause=Cause.HISTORY)
    assert (state(desk), alerted(desk)) == ("regressed", [])


@on_sqlite
def test_a_ticket_that_was_there_at_the_time_is_no_regression_whatever_its_date(desk):
    desk.feed(ticket(1, DISK_FULL, -5))
    desk.change("disk", state="resolved")
    desk.analysis.rebuild()
    assert state(desk) == "resolved"


def test_a_caller_sees_no_regression_in_text_that_is_hidden_from_it(desk):
    resolve(desk)
    desk.feed(ticket(3, DISK_FULL, 9, internal=True))
    outsider = replace(desk.access, caller=Caller("outsider", None, internal=False))
    (group,) = errors.list_groups(outsider, errors.GroupSelection(), None).items
    assert (state(desk), group.state, group.regressed_at) == ("regressed", "resolved", None)


def test_a_mute_ends_at_its_time_and_a_regression_is_then_announced(desk):
    resolve(desk)
    desk.change("disk", muted=True, muted_until=NOW + timedelta(hours=2))
    desk.feed(ticket(3, DISK_FULL, 1))
    assert (desk.groups(), alerted(desk)) == ([], [])
    desk.now += timedelta(hours=2)
    desk.feed(ticket(4, DISK_FULL, -2))
    assert ([group.muted_until for group in desk.groups()], alerted(desk)) == ([None], [("regressed", "4")])
    assert not rows(desk.database, "SELECT muted FROM error_groups")[0]["muted"]  # the view goes by the real clock
    desk.change("disk", muted=True, muted_until=datetime.now(UTC) + timedelta(hours=1))
    assert rows(desk.database, "SELECT muted FROM error_groups")[0]["muted"]


@on_sqlite
def test_a_mute_ends_with_a_spike_and_one_begun_in_a_spike_when_that_doubles(desk):
    desk.feed(ticket(1, DISK_FULL), ticket(2, DISK_FULL))
    desk.change("disk", muted=True, muted_until_spike=True)
    desk.feed(*burst("a", 4))
    assert (desk.groups(), alerted(desk)) == ([], [])
    desk.feed(*burst("b", 1))
    assert (desk.groups()[0].muted_until_spike, alerted(desk)) == (False, [("spiking", "b0")])
    desk.change("disk", muted=True, muted_until_spike=True)
    desk.feed(*burst("c", 4))
    assert desk.groups() == []
    desk.feed(*burst("d", 1))
    assert (len(desk.groups()), alerted(desk)[1:]) == (1, [("spiking", "d0")])


@on_sqlite
def test_a_link_and_a_note_are_kept_until_they_are_removed(desk):
    desk.feed(ticket(1, DISK_FULL, 1))
    desk.change("disk", issue_url=" https://bugs.example/7?a=b#c ", note="Free some room.\r\nThen retry.")
    desk.analysis.rebuild()
    desk.feed(ticket(2, DISK_FULL, 1))
    expected = {"issue_url": "https://bugs.example/7?a=b#c", "note": "Free some room.\nThen retry."}
    assert rows(desk.database, "SELECT issue_url, note FROM error_groups") == [expected]
    assert desk.alerts()[0].items() >= expected.items()
    desk.change("disk", note="")
    assert [(group.issue_url, group.note) for group in desk.groups()] == [(expected["issue_url"], None)]


@on_sqlite
def test_a_wrong_change_is_refused_whole(desk):
    desk.feed(ticket(1, DISK_FULL))
    before = desk.groups()
    links = ["javascript:alert(1)", "bugs.example/7", "https://", "http://[", "https://a:b@bugs.example", "http://a\nb"]
    for wrong in [
        *({"issue_url": link} for link in links),
        {"note": "x" * 2001},
        {"note": "a\0"},
        {"state": "resolved", "resolved_in": "soon"},
        {"resolved_in": "2.4"},
        {"muted_until_spike": True},
        {"muted": True, "muted_until": NOW},
    ]:
        with pytest.raises(BadInputError):
            desk.change("disk", name="Other", **wrong)
    assert desk.groups() == before


def test_generic_groups_come_last_on_every_page_and_raise_no_alert(desk):
    bodies = [DISK_FULL, DISK_FULL, DISK_FULL, NO_USER, NO_USER, NO_PACKAGE, "E: The paper tray is empty"]
    messages = desk.route(*(ticket(number, body, number + 1) for number, body in enumerate(bodies)))
    desk.analysis.rebuild()
    generic = [desk.fingerprint("disk"), desk.fingerprint("Login")]
    with desk.database.write() as tx:
        tx.execute(group_state.update().where(group_state.c.fingerprint.in_(generic)).values(generic=True))
        tx.exec_driver_sql(
            "UPDATE signatures SET generic = true WHERE id IN (SELECT id FROM group_state WHERE generic)"
        )
    desk.receive(messages)
    assert alerted(desk) == []
    for wanted in ({}, {"order": "first-seen"}, {"order": "last-seen"}, {"source": ["default"]}):
        whole = desk.groups(**wanted)
        assert [group.generic for group in whole] == [False, False, True, True]
        for limit in (1, 2, 3):
            pages = [errors.list_groups(desk.access, errors.GroupSelection(**wanted), limit)]
            while cursor := pages[-1].next_cursor:
                pages.append(errors.list_groups(desk.access, errors.GroupSelection(**wanted), limit, cursor))
            assert [list(page.items) for page in pages] == [whole[at : at + limit] for at in range(0, 4, limit)]
