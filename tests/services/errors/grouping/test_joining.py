"""Groups are learnt from all the tickets, whatever their order, and analysts' choices stay with them."""

import random

import pytest

from support.logs import Desk, ticket
from support.pipeline import new_database, rows, update
from ticketseg.schemas.errors import BadInputError, NotFoundError
from ticketseg.services.errors import curation, findings, triage
from ticketseg.services.errors.grouping import labelling
from ticketseg.services.queries.errors import get_group
from ticketseg.storage.errors import sightings, variants

QUOTA = "the storage quota of this workspace is exceeded"
AT = "\n\tat shop.Files.save(Files.java:3)"
BODIES = [
    f"E: {QUOTA}",
    f"E: Upload stopped: {QUOTA}",
    "E: the storage quota of this workspace",
    f"java.io.IOException: {QUOTA}{AT}",
    f"It says {QUOTA} whenever I try.",
    "E: the storage quota of this workspace is not set",
    "java.lang.IllegalStateException: queue is full",
    f"java.lang.IllegalStateException: queue is full{AT}",
    f"java.lang.IllegalStateException: queue is full{AT.replace('save', 'load')}",
    *(f"E: cannot sync the shared calendar with '{name}'" for name in ("alpha", "alpha", "beta", "gamma", "delta")),
    "E: Sync step failed",
    *(f"E: Sync step failed: {cause}" for cause in ("token was revoked", "clock is wrong", "mailbox is full")),
    "E: Internal Server Error",
    f"E: Internal Server Error\n\nAnd in the log it has:\n\nE: {QUOTA}",
    "E: cannot open /srv/a.db for writing",
    "E: cannot open /srv/b.db for writing",
    "E: the seat map has not been published yet",
    "E: Booking failed and then the seat map has not been published yet",
    "E: the voucher for 'Cinemaxx' cannot be redeemed before its start date",
    "E: the voucher for garden tools cannot be redeemed before its start date",
    "It says voucher for my gym cant be redeemed before its start date.",
    "E: ORA-01555: snapshot too old",
    "Again ora-01555 last night.",
    "Nothing is wrong.",
]


def feed(desk, *bodies, first=0):
    desk.feed(*(ticket(number, body, 900 - number) for number, body in enumerate(bodies, first)))


def partition(desk):
    groups = {}
    for row in desk.view("error_sightings"):
        groups.setdefault(row["fingerprint"], set()).add(int(row["ticket_id"]))
    return sorted(map(sorted, groups.values()))


def titles(desk, **wanted):
    return [group.title for group in desk.groups(**wanted)]


def group_of(desk, number):
    return desk.groups(ticket=[str(number)])[0].fingerprint


@pytest.fixture
def fresh(request, tmp_path_factory):
    with new_database("sqlite", request, tmp_path_factory.mktemp("fresh")) as database:
        yield Desk(database)


def shown(desk):
    return desk.groups(), sorted(tuple(row.values())[:8] for row in desk.view("error_sightings"))


@pytest.mark.parametrize("crowd", [200, 3])
def test_any_history_ends_where_the_last_texts_alone_would(desk, fresh, monkeypatch, crowd):
    monkeypatch.setattr(labelling, "CROWD", crowd)
    chance, last = random.Random(crowd), {}
    hours = chance.sample(range(900), 40)
    for _ in range(12):
        changes = {number: chance.choice(BODIES) for number in chance.sample(range(40), 7)}
        desk.feed(*(ticket(number, body, hours[number]) for number, body in changes.items()))
        last |= changes
    fresh.feed(*(ticket(number, body, hours[number]) for number, body in sorted(last.items())))
    assert len(fresh.groups()) > 5
    assert shown(desk) == shown(fresh)
    desk.analysis.rebuild()
    assert shown(desk) == shown(fresh)


def test_a_message_counts_in_earlier_prose_for_as_long_as_it_is_known(desk):
    feed(desk, f"Hello, {QUOTA.upper()} is all I see.", "The storage quota of this workspace is fine.")
    assert partition(desk) == []
    feed(desk, f"E: {QUOTA}", f"Again '{QUOTA}'", first=2)
    assert partition(desk) == [[0, 2, 3]]
    assert {row["text"].lower() for row in desk.view("error_sightings") if row["ticket_id"] != "2"} == {QUOTA}
    desk.feed(update("2", deleted=True))
    assert partition(desk) == []


def test_a_new_message_has_only_those_earlier_texts_analysed_again_that_have_its_lone_word(desk, monkeypatch):
    feed(desk, "It says 'ledger /srv/a.db does not exist' today.", "Such a mailbox does not exist, I think.")
    read, real = [], findings.read
    monkeypatch.setattr(findings, "read", lambda text, *given, **how: read.append(text) or real(text, *given, **how))
    feed(desk, "E: Ledger /srv/b.db does not exist", first=2)
    assert partition(desk) == [[0, 2]]
    assert not any("mailbox" in text for text in read)


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_line_that_calls_itself_an_error_counts_without_a_span(desk):
    feed(desk, "Hello,\nError: Drawer is assigned to another shift\nThanks", "Error: why is my drawer so slow?")
    assert rows(desk.database, "SELECT label FROM part_spans") == []
    assert titles(desk) == ["Drawer is assigned to another shift"]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_signature_under_a_key_that_it_has_no_longer_still_gains_tickets(desk):
    feed(desk, f"E: {QUOTA}")
    with desk.database.write() as tx:
        tx.exec_driver_sql("UPDATE signature_buckets SET key = key + 1")
    feed(desk, f"E: {QUOTA}", f"E: Upload stopped: {QUOTA}", first=1)
    assert partition(desk) == [[0, 1, 2]]


def test_no_phrase_of_a_deleted_text_stays(desk):
    feed(desk, "The zebrafish ledger is gone", "Another text of words")
    desk.feed(update("0", deleted=True))
    assert len(rows(desk.database, "SELECT * FROM part_phrases")) == 1


def test_a_cause_wins_over_a_banner_in_any_part_of_its_ticket(desk):
    feed(desk, *["E: Internal Server Error"] * 3)
    desk.feed(ticket(0, f"E: {QUOTA}", part_id="c1"))
    assert [(group.ticket_count, group.generic) for group in desk.groups()] == [(1, False), (2, True)]


def test_one_more_comment_has_few_errors_of_its_ticket_read_and_still_outranks_a_banner(desk, monkeypatch):
    desk.feed(ticket(0, "E: Internal Server Error"), *(ticket(0, f"E: {QUOTA}", part_id=f"c{n}") for n in range(20)))
    read = []
    for name in ("of_parts", "to_place"):
        real = getattr(sightings, name)
        monkeypatch.setattr(sightings, name, lambda *given, real=real: read.extend(found := real(*given)) or found)
    desk.feed(ticket(0, f"E: {QUOTA}", part_id="new"))
    assert 0 < len(read) <= 3
    desk.feed(update("0", part_id="new", deleted=True))
    assert [(group.ticket_count, group.generic) for group in desk.groups()] == [(1, False)]
    desk.feed(*(update("0", part_id=f"c{n}", deleted=True) for n in range(20)))
    assert [(group.ticket_count, group.generic) for group in desk.groups()] == [(1, True)]


def test_a_banner_is_learnt_from_the_causes_that_follow_it(desk):
    feed(desk, "E: Calendar sync failed", "E: Calendar sync failed: token was revoked by its owner")
    assert not any(group.generic for group in desk.groups())
    feed(desk, "E: Calendar sync failed: clock is wrong", "E: Calendar sync failed: mailbox is full", first=2)
    assert [group.title for group in desk.groups() if group.generic] == ["E: Calendar sync failed"]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_longer_message_takes_more_causes_to_become_a_banner(desk):
    lead = "E: No solution found when resolving dependencies"
    causes = [f"{lead}: {thing} is locked" for thing in ("index", "cache", "mirror", "wheel", "archive", "proxy")]
    feed(desk, lead, *(f"{cause} by another writer" for cause in causes[:5]))
    assert not any(group.generic for group in desk.groups())
    feed(
        desk, f"{causes[5]} by another writer", "E: Build backend failed to build a binary wheel, exit code 1", first=6
    )
    assert sorted(group.title[:11] for group in desk.groups() if group.generic) == ["E: Build ba", "E: No solut"]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_code_is_generic_if_it_comes_with_many_explanations_but_not_with_many_wrappers(desk):
    things = ["index", "cache", "mirror", "wheel", "archive", "proxy", "ledger", "journal"]
    feed(desk, *(f"E: Error 10014: wrong arguments: the {thing} is locked" for thing in things))
    feed(desk, *(f"E: cannot save the {thing}: ORA-00001: unique constraint violated" for thing in things), first=8)
    assert [("ORA" in group.title, group.generic) for group in desk.groups()] == [(True, False), (False, True)]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_message_is_generic_once_its_tickets_show_many_causes(desk):
    shortage = [f"java.lang.OutOfMemoryError: Java heap space{AT.replace('save', name)}" for name in "aabcd"]
    missing = [f"E: Table '{name}' doesn't exist" for name in ("t1", "t1", "t2")]
    feed(desk, *shortage[:4], *missing[:2])
    assert [(group.ticket_count, group.generic) for group in desk.groups()] == [(4, False), (2, False)]
    feed(desk, shortage[4], missing[2], first=6)
    assert [(group.ticket_count, group.generic) for group in desk.groups()] == [(5, True), (3, True)]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_a_title_keeps_a_name_that_one_ticket_has_left_out_but_not_one_that_it_has_otherwise(desk):
    lead = "E: cannot find any ticket of the Kerberos kind"
    feed(desk, f"{lead} 'tgt'", f"{lead} 'tgt'", f"{lead} <snip>")
    assert titles(desk) == [f"{lead} 'tgt'"]
    feed(desk, f"{lead} 'tgs'", f"{lead} 'pac'", first=4)
    assert titles(desk) == [f"{lead} <name>"]


def test_a_title_shows_what_all_tickets_share_and_follows_them(desk):
    feed(desk, *(f"E: cannot copy /etc/shop.conf to /home/{name}/shop" for name in ("ana", "ana", "bob")))
    assert titles(desk) == ["E: cannot copy /etc/shop.conf to <path>"]
    desk.feed(update("2", deleted=True))
    assert titles(desk) == ["E: cannot copy /etc/shop.conf to /home/ana/shop"]


def test_a_title_keeps_what_differs_only_in_number_and_names_no_function_of_a_library(desk):
    trace = (
        "java.io.IOException: cannot encode {} of the sheet: value maps to nothing\n\tat java.nio.Coder.put(C.java:1)"
    )
    feed(desk, *(trace.format(what) for what in ("row 4", "rows 5-9") * 2))
    (title,) = titles(desk)
    assert title.startswith("IOException: cannot encode row")
    assert title.endswith("maps to nothing")


def test_a_title_is_not_taken_from_a_customer_who_shouts(desk):
    feed(desk, "WHY? THE PAPER TRAY IS EMPTY", "E: Error: The paper tray is empty", "E: The paper tray is empty")
    assert titles(desk)[0].endswith("The paper tray is empty")


def test_choices_stay_when_an_earlier_ticket_renames_the_group_or_its_first_goes(desk):
    feed(desk, f"E: Upload stopped: {QUOTA}", first=5)
    old = group_of(desk, 5)
    triage.change(desk.access, [old], triage.Change(name="Quota", muted=True))
    feed(desk, f"E: {QUOTA}")
    [group] = desk.groups(muted=True)
    assert (group.title, group.ticket_count, group.fingerprint != old) == ("Quota", 2, True)
    assert get_group(desk.access, old).group == group
    desk.feed(update("0", deleted=True), update("5", deleted=True))
    feed(desk, f"E: {QUOTA}", first=9)
    assert (titles(desk), titles(desk, muted=True)) == ([], ["Quota"])


def test_when_a_group_comes_apart_all_stay_muted_and_one_keeps_the_name(desk):
    bodies = [f"E: cannot sync the shared calendar with '{name}'" for name in ("alpha", "beta")]
    feed(desk, *bodies)
    triage.change(desk.access, [group_of(desk, 0)], triage.Change(name="Sync", muted=True))
    feed(desk, *bodies, bodies[1], first=2)
    assert titles(desk, muted=True) == ["Sync", "E: cannot sync the shared calendar with 'alpha'"]


@pytest.mark.parametrize(("moved", "left"), [("alpha", "beta"), ("beta", "alpha")])
def test_the_name_goes_to_a_piece_whose_tickets_were_not_moved_out(desk, moved, left):
    body = "E: cannot sync the shared calendar with '{}'".format
    feed(desk, body(moved), body(left), body("gamma"), body(moved))
    triage.change(desk.access, [group_of(desk, 0)], triage.Change(name="Sync"))
    curation.move(desk.access, group_of(desk, 0), [("default", "0"), ("default", "3")])
    desk.feed(update("2", deleted=True), ticket(4, body(left)))
    assert [group.ticket_count for group in desk.groups(search="Sync") if group.title == "Sync"] == [2]


def test_a_split_and_a_move_outlast_new_tickets_and_a_rebuild(desk):
    bodies = [f"E: Upload stopped: {QUOTA}", f"E: {QUOTA}", f"E: {QUOTA}", f"E: {QUOTA}"]
    feed(desk, *bodies)
    whole = group_of(desk, 0)
    triage.change(desk.access, [whole], triage.Change(name="Quota"))
    odd = desk.ask(variants.of_group, rows(desk.database, "SELECT group_ref FROM group_tickets")[0]["group_ref"])[1]
    curation.split(desk.access, whole, [odd["fingerprint"]])
    curation.move(desk.access, group_of(desk, 1), [("default", "1")])
    feed(desk, *bodies[:2], first=4)
    desk.feed(ticket(1, f"Still {QUOTA}", part_id="c1"))
    desk.analysis.rebuild()
    assert (partition(desk), titles(desk)[0]) == ([[0, 4], [1], [2, 3, 5]], "Quota")

    curation.move(desk.access, group_of(desk, 1), [("default", "1")], into=group_of(desk, 2))
    curation.merge(desk.access, [group_of(desk, 0)], into=group_of(desk, 2))
    assert partition(desk) == [[0, 1, 2, 3, 4, 5]]


def test_what_cannot_be_split_or_moved_is_refused(desk):
    feed(desk, f"E: {QUOTA}", "E: the paper tray is empty")
    with pytest.raises(BadInputError, match="move them"):
        curation.split(desk.access, group_of(desk, 0))
    with pytest.raises(NotFoundError, match="no such variant"):
        curation.split(desk.access, group_of(desk, 0), [group_of(desk, 1)])
    with pytest.raises(NotFoundError, match="no such ticket"):
        curation.move(desk.access, group_of(desk, 0), [("default", "1")])


def test_each_step_of_a_merge_is_undone_by_itself(desk):
    feed(desk, f"E: {QUOTA}", "E: the paper tray is empty", "E: the fuser is too hot")
    a, c, e = (group_of(desk, number) for number in range(3))
    curation.merge(desk.access, [e], into=c)
    curation.merge(desk.access, [c], into=a)
    desk.feed(ticket(3, "E: Printing stopped: the paper tray is empty", 2000))
    assert partition(desk) == [[0, 1, 2, 3]]
    curation.unmerge(desk.access, c)
    assert partition(desk) == [[0], [1, 2, 3]]
    curation.unmerge(desk.access, e)
    assert partition(desk) == [[0], [1, 3], [2]]
