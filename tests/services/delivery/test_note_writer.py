"""When a note is written: once, in private, and whatever the helpdesk does."""

import threading
import time
from contextlib import closing

import pytest

from support.logs import DISK_FULL, NO_PACKAGE, NO_USER
from support.pipeline import context_of, update, wait_until
from support.stand_ins.helpdesks import CUSTOMER, TOKEN, VENDORS, Jira, ServiceNow, Zammad, Zendesk
from support.stand_ins.server import HANG_UP, Refuse
from ticketseg.connectors.helpdesks.contract import connect
from ticketseg.schemas.routed import Cause
from ticketseg.services.delivery import helpdesks
from ticketseg.services.delivery.note_writer import NoteWriter
from ticketseg.services.delivery.own_notes import HEADING, signature
from ticketseg.services.pipeline.stages.deliver import Deliver
from ticketseg.services.queries import operation
from ticketseg.storage.delivery import destinations, notes
from ticketseg.storage.queues import resegment
from ticketseg.workers.replaying import replay

every_vendor = pytest.mark.parametrize("helpdesk", VENDORS, indirect=True)
both_databases = pytest.mark.parametrize(
    "desk", ["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)], indirect=True
)


def poll(desk):
    """One round, by a process that has just started."""
    with closing(NoteWriter(context_of(desk), "acme")) as writer:
        return writer.poll()


def noted(helpdesk):
    return {one: len(helpdesk.notes(one)) for one in helpdesk.tickets if helpdesk.notes(one)}


def replay_all(desk):
    return [one.outcome for one in replay(desk.database, desk.settings, operation.list_dead_letters(desk.access))]


@every_vendor
def test_a_ticket_gets_one_private_note_and_its_tag_and_the_note_coming_back_changes_nothing(desk, helpdesk):
    desk.connect(helpdesk, tags=True)
    desk.open(1)
    assert desk.deliver() == []
    [note] = helpdesk.notes("1")
    assert note.private
    assert "1 other ticket has this error since" in helpdesk.text(note)
    [_, tag] = helpdesk.tickets["1"].tags
    assert desk.fingerprint("disk").startswith(tag.removeprefix("ticketseg-"))
    helpdesk.requests.clear()
    desk.send(helpdesk.event("1", note))
    desk.open(1)
    desk.send({"ticket_id": 1, "part_id": "reply", "body": "Any news?"})
    assert (desk.deliver(), helpdesk.requests) == ([], [])
    assert desk.column("SELECT text FROM parts WHERE ticket_id = '1' ORDER BY 1") == ["Any news?", DISK_FULL]


@every_vendor
def test_a_note_whose_answer_was_lost_is_found_even_if_its_event_comes_first(desk, helpdesk):
    desk.open(1)
    helpdesk.on(HANG_UP, writes=True, after=True)
    poll(desk)
    desk.send(helpdesk.event("1", helpdesk.notes("1")[0]))
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1})
    assert desk.column("SELECT text FROM parts WHERE ticket_id = '1'") == [DISK_FULL]
    assert desk.column("SELECT state FROM ticket_notes") == ["done"]


def test_after_a_time_out_nothing_is_sent_while_that_request_may_still_take_effect(desk, helpdesk):
    desk.open(1, 2)
    helpdesk.on(HANG_UP, writes=True, path="/2")
    poll(desk), poll(desk), poll(desk)
    assert noted(helpdesk) == {"1": 1}
    desk.pass_time(60)
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1, "2": 1})


def test_a_kill_between_the_call_and_the_commit_and_a_lost_database_add_no_note(desk, helpdesk, monkeypatch):
    def die(*_):
        raise SystemExit

    desk.open(1)
    with monkeypatch.context() as killed, pytest.raises(SystemExit):  # noqa: PT012
        killed.setattr(notes, "note_written", die)
        killed.setattr(destinations, "release", die)
        poll(desk)
    helpdesk.requests.clear()
    assert (poll(desk) > 0, helpdesk.requests) == (True, [])  # its lease has yet to run out
    desk.pass_time(20)
    assert desk.deliver() == []
    desk.database.transact(lambda tx: tx.exec_driver_sql("DELETE FROM ticket_notes"))
    helpdesk.notes("1")[0].author += 1  # and the login is another by now
    assert (desk.deliver(), len(helpdesk.tickets["1"].comments)) == ([], 1)


@both_databases
def test_replicas_take_turns(desk, helpdesk):
    desk.open(1, 2, 3)
    replicas = [threading.Thread(target=desk.deliver) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        for replica in replicas:
            step(replica)
    assert noted(helpdesk) == {"1": 1, "2": 1, "3": 1}


def test_a_process_that_has_lost_its_turn_writes_nothing(desk, helpdesk):
    def take_over():
        desk.pass_time(20)
        assert desk.database.transact(destinations.hold, "helpdesks.acme", 1, 15)

    desk.open(1)
    helpdesk.on(take_over, path="comments")
    poll(desk)
    assert helpdesk.writes == []


def test_a_process_that_stands_still_just_before_its_call_adds_no_second_note(desk, helpdesk, monkeypatch):
    monotonic = time.monotonic
    add_note = (vendor := type(connect(desk.settings.helpdesks["acme"]))).add_note

    def stand_still(*arguments):
        monkeypatch.setattr(vendor, "add_note", add_note)
        desk.pass_time(60)
        desk.deliver()
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 60)
        return add_note(*arguments)

    desk.open(1)
    monkeypatch.setattr(vendor, "add_note", stand_still)
    poll(desk)
    assert noted(helpdesk) == {"1": 1}


def test_only_an_open_live_ticket_of_the_last_day_with_something_to_say_gets_a_note(desk, helpdesk):
    desk.open(1, hours_ago=25)
    desk.open(2, cause=Cause.HISTORY)
    desk.open(3, status="solved")
    desk.open(4, body=NO_PACKAGE)
    desk.open(5, source="unconnected")
    desk.open(6, hours_ago=500, created_at=None)  # an export without dates
    desk.open(7, 8)
    helpdesk.tickets["7"].open = False
    desk.connect(helpdesk, write_back=False)
    assert (desk.deliver(), helpdesk.requests) == ([], [])
    desk.connect(helpdesk)
    assert (desk.deliver(), noted(helpdesk), helpdesk.tickets["8"].tags) == ([], {"8": 1}, ["vip"])


def test_a_ticket_is_looked_at_again_for_a_live_reply_but_not_for_an_import_or_a_rebuild(desk, helpdesk):
    desk.open(1, body=NO_USER)
    desk.deliver()
    desk.open(2, body=NO_USER, cause=Cause.HISTORY)
    desk.send({"ticket_id": 1, "part_id": "old", "body": DISK_FULL}, cause=Cause.HISTORY)
    desk.database.transact(resegment.queue, desk.column("SELECT id FROM part_state"))
    desk.feed()
    desk.analysis.rebuild()
    assert (desk.deliver(), helpdesk.requests) == ([], [])
    desk.send({"ticket_id": 1, "part_id": "new", "body": "Still failing"})
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1})


def test_a_note_waits_for_the_error_groups_and_for_a_while_for_the_suggestions(desk, helpdesk):
    helpdesk.open_ticket("1")
    unanalysed = desk.route(update("1", body=DISK_FULL, source="acme"))
    poll(desk)
    desk.receive(unanalysed)
    poll(desk)
    assert helpdesk.requests == []
    desk.pass_time(400)
    poll(desk)
    assert noted(helpdesk) == {"1": 1}


def test_a_ticket_whose_errors_are_grouped_very_late_still_gets_its_note(desk, helpdesk):
    helpdesk.open_ticket("1")
    unanalysed = desk.route(update("1", body=DISK_FULL, source="acme"))
    poll(desk)
    desk.pass_time(400)
    poll(desk)
    assert (poll(desk), helpdesk.requests) == (None, [])
    desk.receive(unanalysed)
    desk.send()
    poll(desk)
    assert noted(helpdesk) == {"1": 1}


@every_vendor
def test_a_public_note_stops_all_writing_until_an_operator_resumes_it(desk, helpdesk):
    helpdesk.publishes = True
    desk.open(1, 2)
    [trouble] = desk.deliver()
    assert "acme:2 came out PUBLIC" in trouble
    assert helpdesk.notes("2")[0].private == ("made private" in trouble) == isinstance(helpdesk, Zendesk | Zammad)
    assert (desk.deliver(), noted(helpdesk)) == ([trouble], {"2": 1})
    work = operation.unfinished_work(desk.access)
    assert ([one["name"] for one in work["troubles"]], work["dead_letters"]) == (["helpdesks.acme"], 1)
    helpdesk.publishes = False
    assert helpdesks.resume(desk.access, "acme")
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1, "2": 1})
    assert operation.unfinished_work(desk.access)["troubles"] == []


@pytest.mark.parametrize("helpdesk", [Zendesk, ServiceNow], indirect=True)
def test_a_customer_who_quotes_a_note_neither_prevents_it_nor_stops_the_writing_nor_goes_unread(desk, helpdesk):
    quoted = f"{HEADING}\n\n{signature('1', notes.NEW)}"
    desk.open(1)
    helpdesk.comment("1", quoted, private=False, author=CUSTOMER)
    replies = [
        {"body": quoted, "author_role": "customer"},
        {"body": f"{quoted}\nWhat is this?"},
        {"body": f"Odd: {quoted}"},
    ]
    desk.send(*({"ticket_id": 1, "part_id": place, **reply} for place, reply in enumerate(replies)))
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1})
    assert len(desk.column("SELECT text FROM parts WHERE ticket_id = '1'")) == 4


@pytest.mark.parametrize("helpdesk", [Jira], indirect=True)
def test_a_plain_jira_project_gets_no_note_without_a_role(desk, helpdesk):
    desk.open(1)
    helpdesk.tickets["1"].project = "software"
    assert (desk.deliver(), helpdesk.writes) == ([], [])


@pytest.mark.parametrize("helpdesk", [ServiceNow], indirect=True)
def test_a_note_that_is_dropped_without_a_word_is_a_dead_letter(desk, helpdesk):
    helpdesk.writable = ()
    desk.open(1)
    assert "dead-letters" in desk.deliver()[0]
    helpdesk.writable = ("work_notes",)
    assert (replay_all(desk), desk.deliver(), noted(helpdesk)) == (["queued"], [], {"1": 1})


def test_a_refused_note_holds_up_no_other_and_can_be_replayed(desk, helpdesk):
    desk.open(1, 2, hours_ago=20)
    helpdesk.on(Refuse(422, {"error": DISK_FULL}), writes=True)
    desk.deliver()
    [letter] = operation.list_dead_letters(desk.access)
    assert (letter["ticket_id"], "422" in letter["reason"], "disk" in letter["reason"]) == ("2", True, False)
    assert noted(helpdesk) == {"1": 1}
    assert (replay_all(desk), desk.deliver(), noted(helpdesk)) == (["queued"], [], {"1": 1, "2": 1})
    assert operation.list_dead_letters(desk.access) == []


def test_no_process_calls_a_helpdesk_that_has_asked_to_wait_or_is_near_its_limit(desk, helpdesk):
    desk.open(1, 2)
    helpdesk.on(Refuse(429, Retry_After=600), writes=True)
    assert "429" in desk.deliver()[0]
    helpdesk.requests.clear()
    desk.pass_time(500)
    assert (poll(desk) > 50, helpdesk.requests) == (True, [])
    desk.pass_time(100)
    helpdesk.headers = {"X-RateLimit-Remaining": 2, "RateLimit-Reset": 40}
    poll(desk), poll(desk)
    assert noted(helpdesk) == {"2": 1}
    desk.pass_time(40)
    poll(desk)
    assert noted(helpdesk) == {"1": 1, "2": 1}


def test_an_outage_or_a_wrong_token_loses_nothing_and_holds_up_no_other_helpdesk(desk, helpdesk, capsys):
    released = threading.Event()
    with Zammad() as other, Jira() as locked:
        desk.connect(other, "other")
        desk.connect(locked, "locked", token=f"old-{TOKEN}")
        for source in desk.servers:
            desk.open(1, 2, source=source)
        helpdesk.on(released.wait)
        helpdesk.on(Refuse(503), writes=True)
        with Deliver(context_of(desk)).running():
            wait_until(lambda: len(noted(other)) == 2 and locked.requests)
            assert noted(helpdesk) == {}
            released.set()
            wait_until(lambda: noted(helpdesk) == {"1": 1, "2": 1})
        assert len(locked.requests) == 1
        desk.connect(locked, "locked")
        assert (desk.deliver(), noted(locked)) == ([], {"1": 1, "2": 1})
    assert operation.list_dead_letters(desk.access) == []
    logged = "".join(capsys.readouterr())
    assert ("refuses the login" in logged, TOKEN in logged, "disk" in logged) == (True, False, False)


def test_a_ticket_that_is_deleted_meanwhile_is_neither_written_to_nor_counted(desk, helpdesk):
    desk.open(1, 2)
    helpdesk.on(lambda: desk.store(update("2", source="acme", deleted=True)), path="comments")
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1})
    assert "1 other ticket has" in helpdesk.notes("1")[0].body


@both_databases
def test_resolving_a_group_tells_the_open_tickets_that_it_has_then(desk, helpdesk):
    desk.open(1, 2, hours_ago=100)
    helpdesk.tickets["100"].open = False
    desk.send({"ticket_id": 2, "status": "solved"})
    desk.change(state="resolved", resolved_in="2.4")
    desk.open(3, hours_ago=100, cause=Cause.HISTORY)
    assert (desk.deliver(), helpdesk.requests) == ([], [])
    desk.connect(helpdesk, resolved_notes=True)
    for state in ("open", "resolved"):
        assert desk.deliver() == []
        assert noted(helpdesk) == {"1": 1}
        desk.change(state=state, resolved_in="2.4" if state == "resolved" else None)
    assert "This error is resolved in 2.4." in helpdesk.notes("1")[0].body
    desk.change(state="open")
    assert (desk.deliver(), noted(helpdesk)) == ([], {"1": 1})
