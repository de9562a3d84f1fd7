"""What a note says, and what it must not."""

from datetime import UTC, datetime

from support.logs import DISK_FULL, NO_USER
from support.pipeline import update
from ticketseg.intake.masking import mask
from ticketseg.intake.options import ReadOptions
from ticketseg.schemas.routed import Cause
from ticketseg.services.delivery import helpdesks
from ticketseg.services.delivery.own_notes import signature
from ticketseg.services.queries import names
from ticketseg.storage.search import suggestion_sets
from ticketseg.storage.search.matches import Match


def ticket(desk, name):
    return names.living_tickets(desk.access, [name], [])[0][0]


def preview(desk, name):
    return helpdesks.preview(desk.access, ticket(desk, name))


def suggest(desk, name, *cited, confidences=(0.8, 0.8)):
    found = [
        Match("ticket", *one.split(":"), 1.0, "text", False, ["disk"], chance)
        for one, chance in zip(cited, confidences, strict=False)
    ]
    desk.database.transact(suggestion_sets.add, {ticket(desk, name).ref: found})


def test_a_note_has_the_count_the_workaround_the_issue_and_the_fixes(desk, helpdesk):
    desk.now = datetime(2026, 3, 5, 12, tzinfo=UTC)
    desk.configure(page_url="https://triage.example")
    desk.send({"ticket_id": 100, "deleted": True})
    desk.open(7, hours_ago=70, subject="Cannot save my cart", ticket_key="OPS-7", status="solved")
    fix = "Please run `shop clean-cache` and restart the service. That frees the disk."
    desk.send({"ticket_id": 7, "part_id": "a", "body": fix, "author_role": "agent"})
    desk.send({"ticket_id": 7, "part_id": "b", "body": "Thanks, that fixed it!", "author_role": "customer"})
    desk.open(8, 9)
    desk.change(note="Raise the quota: see https://wiki.example/quota.", issue_url="https://git.example/7")
    suggest(desk, "9", "acme:7", "acme:100", "acme:8", confidences=(0.8, 0.7, 0.05))
    count = "2 other tickets have this error since Monday, 1 of them in the last day."
    likely = "(80% likely the same problem)"
    page = f"See the error group ( https://triage.example/#/error?fingerprint={desk.fingerprint('disk')} )"
    assert preview(desk, "9").note.split("\n\n") == [
        "Note from ticketseg",
        f"Error: {desk.groups()[0].title}\n{count} {page}",
        "Workaround: Raise the quota: see https://wiki.example/quota.",
        "Linked issue: https://git.example/7",
        f"Similar ticket: OPS-7 ( {helpdesk.url}/agent/tickets/7 ) Cannot save my cart {likely}\nConfirmed fix:",
        f"> {fix}",
        f"Less likely: #8 ( {helpdesk.url}/agent/tickets/8 ) (5%)",
        signature("9", "new"),
    ]
    desk.store(update("7", source="acme", deleted=True))
    assert "OPS-7" not in preview(desk, "9").note


def test_counts_and_advice_cross_to_another_source_only_in_a_pool(desk):
    desk.open(1, 2, source="quokka", subject="Quokka")
    desk.change(state="resolved", resolved_in="7.7")
    desk.change(name="Quokka outage", note="Ask Quokka", issue_url="https://quokka.example/1")
    desk.open(3)
    suggest(desk, "3", "quokka:1")
    assert preview(desk, "3").note is None
    desk.open(4)
    note = preview(desk, "3").note
    assert ("1 other ticket has" in note, "uokka" in note, "7.7" in note) == (True, False, False)
    desk.configure(source_pools=[["acme", "quokka"]])
    for piece in ("3 other tickets have", "Ask Quokka", "quokka.example", "resolved in 7.7", "quokka:1"):
        assert piece in preview(desk, "3").note


def test_only_a_long_ticket_gets_its_brief_and_that_has_no_internal_text(desk):
    problem = "The export button does nothing when I click it. I tried restarting the browser. How can I export?"
    desk.open(1, body=problem)
    desk.open(2, body=f"{problem}\n\n" + "\n".join(f"Our branch number {n} is in the north." for n in range(70)))
    desk.send({"ticket_id": 2, "attributes": {"version": "3"}})
    for ticket_id in (1, 2):
        desk.send({"ticket_id": ticket_id, "part_id": "n", "internal": True, "body": "The quokka crashes. " * 200})
    assert preview(desk, "1").note is None
    note = preview(desk, "2").note
    assert ("Symptom: The export button does nothing" in note, "quokka" in note) == (True, False)
    assert "Environment: version 3" in note


def test_a_weak_suggestion_is_no_cause_for_a_note(desk, helpdesk):
    desk.open(1, body="Is the disk large enough?")
    suggest(desk, "1", "acme:100", confidences=[0.06])
    assert preview(desk, "1").withheld == "there is nothing to say"
    desk.open(2)
    suggest(desk, "2", "acme:100", confidences=[0.06])
    assert "Less likely: #100" in preview(desk, "2").note
    desk.connect(helpdesk, min_confidence=0)
    assert "Similar ticket: #100" in preview(desk, "1").note


def test_a_muted_error_is_left_out_unless_there_is_advice(desk):
    desk.open(1, 2, body=f"{DISK_FULL}\n\n{NO_USER}")
    desk.change(muted=True)
    assert ("disk" in preview(desk, "1").note, "NullPointer" in preview(desk, "1").note) == (False, True)
    desk.change(note="Harmless")
    note = preview(desk, "1").note
    assert note.index("Harmless") < note.index("NullPointer")


def test_a_preview_says_why_its_note_is_not_written(desk):
    desk.open(1, 2, hours_ago=30, status="closed", cause=Cause.HISTORY)
    assert preview(desk, "1").withheld == (
        "the ticket is not open; the ticket is over a day old; the ticket came as history; "
        "write_back is not true in [helpdesks.acme]"
    )


def test_masking_spares_the_last_line_by_which_a_note_is_known():
    for number in range(200):
        text = f"> Reset the password\n\n{signature(str(number), 'new')}"
        assert mask(text, ReadOptions()) == text
