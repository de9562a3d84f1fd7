"""What analysts ask about groups and templates, and what they decide."""

from datetime import timedelta

import pytest

from support.logs import DISK_FULL, NO_PACKAGE, NO_USER, NOW, ticket
from support.pipeline import update
from ticketseg.schemas.errors import BadInputError
from ticketseg.storage.errors import choices, log_filters
from ticketseg.storage.errors import groups as error_groups
from ticketseg.storage.errors.choices import UnknownGroupError
from ticketseg.storage.errors.groups import GroupFilter
from ticketseg.storage.errors.log_filters import LogFilter, Order
from ticketseg.storage.errors.templates import list_templates

LOG = "\n\nThe log has this line:\n\n2026-03-01 09:00:00 INFO "
ALL = {"IOException": 3, "NullPointerException": 2, "E": 1}


@pytest.fixture
def desk(desk):
    desk.feed(
        ticket(1, f"{DISK_FULL}{LOG}Started worker 1", 100, tags=["linux"], attributes={"plan": "gold"}),
        ticket(2, f"{DISK_FULL}{LOG}Started worker 2", 50, source="other", tags=["linux"]),
        ticket(3, f"{DISK_FULL}\n\nAnd later on also this:\n\n{NO_USER}", 30),
        ticket(4, f"{NO_USER}{LOG}Cache is 100% full", 31, attributes={"plan": "gold"}),
        ticket(5, f"{NO_PACKAGE}{LOG}Started worker 3", 2),
        ticket(5, f"{LOG}Started worker 4", 1, part_id="c1"),
    )
    return desk


def every_page(desk, question, *arguments, **options):
    items, after = [], None
    while True:
        page = desk.ask(question, *arguments, limit=1, after=after, **options)
        items += page.items
        if not (after := page.next_cursor):
            return items


def test_filters_choose_the_tickets_that_count(desk):
    assert list(desk.counts().items()) == list(ALL.items())
    assert desk.counts(sources=["other"]) == {"IOException": 1}
    assert desk.counts(tags=["linux"]) == {"IOException": 2}
    assert desk.counts(tags=["linux"], sources=["default"]) == {"IOException": 1}
    assert desk.counts(attributes=[("plan", "gold")]) == {"IOException": 1, "NullPointerException": 1}
    assert desk.counts(tickets=["5"]) == desk.counts(new=True) == {"E": 1}
    assert desk.counts(since=NOW - timedelta(hours=60), until=NOW - timedelta(hours=30)) == {
        "IOException": 1,
        "NullPointerException": 1,
    }
    assert list(desk.counts(new=True, since=NOW - timedelta(hours=40))) == ["E", "NullPointerException"]
    assert desk.counts(words=["DISK", "java.io"]) == {"IOException": 3}
    assert desk.counts(words=["%"]) == {}


def test_a_ticket_counts_for_a_period_only_if_it_shows_the_error_in_it(desk):
    desk.feed(ticket(1, DISK_FULL, 10, part_id="again"))
    quiet = {"since": NOW - timedelta(hours=90), "until": NOW - timedelta(hours=60)}
    assert desk.counts(**quiet) == {}
    assert desk.ask(error_groups.tickets_of_group, desk.fingerprint("disk"), LogFilter(**quiet)).items == []
    desk.feed(ticket(1, DISK_FULL, 70, part_id="between"))
    assert desk.counts(**quiet) == {"IOException": 1}


def test_a_groups_own_title_is_not_kept_as_its_name(desk):
    [group] = desk.groups(words=["locate"])
    desk.decide(choices.rename, group.fingerprint, group.title)
    assert desk.ask(choices.name_of, group.fingerprint) is None


@pytest.mark.parametrize("sources", [(), ("default",)])
def test_pages_give_the_whole_list_in_every_order(desk, sources, monkeypatch):
    monkeypatch.setattr(log_filters, "_MANY_TICKETS", 2)
    for order in Order:
        for question, wanted, options in [
            (error_groups.list_groups, GroupFilter(sources=sources), {"now": NOW}),
            (list_templates, LogFilter(sources=sources), {}),
        ]:
            whole = desk.ask(question, wanted, order=order, **options).items
            values = [getattr(item, order.field) for item in whole]
            assert len(values) > 1
            assert values == sorted(values, reverse=True)
            assert every_page(desk, question, wanted, order=order, **options) == whole


def test_a_foreign_cursor_is_refused(desk):
    for cursor in ["", "x", "1_\0", "9" * 18 + "_1", "1_v1-ab", "1_2_3"]:
        with pytest.raises(BadInputError, match="cursor"):
            desk.ask(error_groups.tickets_of_group, desk.fingerprint("disk"), LogFilter(), after=cursor)


def test_a_group_has_its_tickets_and_its_trend_and_a_ticket_its_groups(desk):
    disk = desk.fingerprint("disk")
    assert [one.ticket_id for one in every_page(desk, error_groups.tickets_of_group, disk, LogFilter())] == list("321")
    trends = {"last_day": NOW.date(), "days": 5}
    assert desk.ask(error_groups.trends, [disk], LogFilter(), **trends) == {disk: [1, 0, 1, 1, 0]}
    assert desk.ask(error_groups.trends, [disk], LogFilter(tags=["linux"]), **trends) == {disk: [1, 0, 1, 0, 0]}
    assert desk.ask(error_groups.groups_of_ticket, "default", "3", now=NOW) == desk.groups()[:2]
    assert desk.ask(error_groups.get_group, disk[:9], now=NOW) == desk.groups()[0]
    for unknown in ["v1-0000000000", "v1-", "%", "\0"]:
        with pytest.raises(UnknownGroupError):
            desk.ask(error_groups.get_group, unknown, now=NOW)


def test_templates_are_filtered_too(desk):
    def listed(**wanted):
        found = desk.ask(list_templates, LogFilter(**wanted)).items
        return [(one.template, one.ticket_count, one.line_count) for one in found]

    assert listed() == [("Started worker <*>", 3, 4), ("Cache is <*> full", 1, 1)]
    assert listed(since=NOW - timedelta(hours=3)) == [("Started worker <*>", 1, 2)]
    assert listed(tags=["linux"]) == [("Started worker <*>", 2, 2)]
    assert listed(words=["CACHE"]) == [("Cache is <*> full", 1, 1)]


def test_mute_rename_and_merge_survive_a_rebuild_and_hold_for_later_tickets(desk):
    disk, login, package = map(desk.fingerprint, ["disk", "Login", "nginx"])
    desk.decide(choices.merge, [login], into=disk)
    desk.decide(choices.rename, login, " Checkout\nfails ")
    desk.decide(choices.mute, package)
    assert desk.counts() == {"Checkout": 4}
    desk.analysis.rebuild()
    desk.feed(update("5", deleted=True))
    desk.feed(ticket(6, NO_USER), ticket(7, NO_PACKAGE))
    assert (desk.counts(), desk.counts(muted=True)) == ({"Checkout": 5}, {"E": 1})
    assert desk.ask(error_groups.get_group, login, now=NOW).fingerprint == disk

    desk.decide(choices.rename, disk, "")
    assert desk.counts() == {"IOException": 5}  # although the other fault was seen earlier
    with pytest.raises(BadInputError):
        desk.decide(choices.rename, disk, "x" * 201)


def test_merges_can_be_chained_and_undone(desk):
    before = desk.groups()
    disk, login, package = map(desk.fingerprint, ["disk", "Login", "nginx"])
    desk.decide(choices.merge, [login], into=disk)
    desk.decide(choices.merge, [disk], into=package)
    desk.decide(choices.merge, [package], into=login)  # one group already: no circle
    assert desk.counts() == {"E": 5}
    assert desk.ask(error_groups.merged_fingerprints, disk) == sorted([disk, login])
    assert desk.decide(choices.unmerge, login) == [login]
    assert desk.counts() == {"E": 4, "NullPointerException": 2}
    assert desk.decide(choices.unmerge, package) == [disk]
    assert desk.groups() == before
