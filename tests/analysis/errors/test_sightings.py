"""Which of the model's error spans count. Each text has its span between « and »."""

import pytest

from ticketseg.analysis.errors.fingerprints import fingerprint
from ticketseg.analysis.errors.grouping import retelling, tellings
from ticketseg.analysis.errors.sightings import find_faults
from ticketseg.schemas.spans import Label, Span


def faults_in(marked):
    start, end, text = marked.index("«"), marked.index("»") - 1, marked.replace("«", "").replace("»", "")
    return text, find_faults([Span(start, end, Label.ERROR, 0.9, False, text[start:end])], text=text)


def retold(message, text, own=()):
    known = tellings.messages_in(fingerprint(message).wording, firm=True)
    phrases, whole = retelling.phrases_of(text, [(0, len(text))]), [(0, len(text))]
    held = [retelling.Known(wording, firm=True) for wording, anchor in known.items() if anchor in phrases]
    return [text[one.start : one.end] for one in retelling.find_retold(text, whole, held, own)]


@pytest.mark.parametrize(
    "marked",
    [
        "«Date filter is not working on dashboards»",
        "«Wrong totals in the monthly export»",
        "Since the update «my reports are missing» again.",
        "Log:\n«2026-03-01 09:00:00 INFO Recovered from the failed upload»",
        "The build says:\n«Tests run: 42, Failures: 1, Errors: 0, Skipped: 2»",
        "tv setup,,\ntv help,,\n«tv remote not pairing,,\ntv error code 014,,\ntv reset,,\ntv support»\ntv login",
        "It prints this message:\n«Shop Command-Line Interface, version 7.0.1\nCopyright (c) 2026, Shop Inc.»",
        "No error with:\n«insert overwrite local directory '/tmp/a'\nselect code from carts»",
        "«Error component stack (automated)\n\n    at Cart (https://a.example/main.js:1:2)»",
        "It says:\n«help: If you want to add it regardless of the failed check, provide the flag»",
        "It says:\n«rg: DEBUG|rg::flags|src/parse.rs:97: no extra arguments found»",
        'It says "«Your password was changed successfully»", was that you?',
        "Then I will get «locked out of your forum for swearing».",
        "Error message (automated)\n\n«No response\n\nApp version (automated)\n\nNo response»",
        "Result:\n«No exception is thrown.»",
        'Dump:\n«"main" prio=5\n  java.lang.Thread.State: BLOCKED (on object monitor)\n\tat a.B.c(B.java:1)»',
    ],
)
def test_what_no_program_reported_as_an_error_is_none(marked):
    assert faults_in(marked)[1] == []


@pytest.mark.parametrize(
    ("marked", "firm"),
    [
        ('It says "«I/O error while saving the draft»" today.', True),
        ("«The time slot is no longer available»\n\nWhat now?", True),
        ("It keeps saying «my leave request overlaps an existing absence»??", False),
        ("There is a red box with «The parcel is missing its label» in it.", False),
        ("I keep getting «card was declined by the issuer when» renewing.", False),
        ("It stops at «java.nio.file.AccessDeniedException: /etc/shop.conf» each time.", False),
        (
            "No luck\n«npm error code EPROTO\nnpm error request to https://a.example/b failed, reason: bad record» now",
            False,
        ),
    ],
)
def test_a_message_counts_and_knows_whether_its_edges_are_a_guess(marked, firm):
    assert [one.firm for one in faults_in(marked)[1]] == [firm]


@pytest.mark.parametrize("mark", ["'", '"'])
def test_a_closing_quote_that_the_model_left_out_belongs_to_the_message(mark):
    (sighting,) = faults_in(f"I can't, it says `«KeyError: {mark}zone»{mark}`.")[1]
    assert sighting.fault.fingerprint == fingerprint("KeyError: 'zone'").fingerprint


def test_a_quoted_message_ends_with_its_quote():
    (sighting,) = faults_in('I get "«Failed to sign the invoice archive" (see attachment)\nExpected»: no error')[1]
    assert sighting.fault.title == "Failed to sign the invoice archive"


@pytest.mark.parametrize(
    ("marked", "title"),
    [
        (
            'We cannot sync "«Site survey.xlsx" because the path is too long.»',
            "We cannot sync <file> because the path is too long",
        ),
        ("Passport details for «Li Wei could not be verified»", "Passport details for Li Wei could not be verified"),
        ("«Error: Document bill.jpg» is older than three months.", "Document <file> is older than three months"),
    ],
)
def test_a_message_is_a_whole_sentence_whatever_piece_the_model_marked(marked, title):
    assert [one.fault.title for one in faults_in(f"Hello,\n\n{marked}\n\nWhy?")[1]] == [title]


@pytest.mark.parametrize(("top", "count"), [("__strlen_avx2", 1), ("pthread_cond_wait", 0)])
def test_a_stack_without_its_signal_counts_unless_it_waits(top, count):
    stack = f"#0  0x00007f3b1c79d7fd in {top} () from /lib64/libc.so.6\n#1  0x000055e0c41121c2 in draw () at font.c:90"
    assert len(faults_in(f"(gdb) bt\n«{stack}»")[1]) == count


def test_what_a_command_said_counts_beside_the_trace_of_its_exit():
    trace = "Error: shop build exited with error code 1\n    at ChildProcess.done (/srv/run.js:84:66)"
    found = faults_in(f"«[ERROR] The signing key has expired\n{trace}»")[1]
    assert [one.fault.title for one in found if not one.fault.generic] == ["The signing key has expired"]


@pytest.mark.parametrize(
    ("message", "text", "found"),
    [
        (
            "Error: Can't verify your billing address.",
            "it cannot VERIFY your\nbilling address!",
            "cannot VERIFY your\nbilling address",
        ),
        (
            "We couldn’t reach the card reader",
            "says we couldnt reach the card reader",
            "we couldnt reach the card reader",
        ),
        (
            "Cannot save /a/b: the quota is exceeded",
            "i get cannot save my cart the quota is exceeded, why?",
            "cannot save my cart the quota is exceeded",
        ),
        (
            "Fehler: Die Datei konnte nicht geöffnet werden",
            "Immer „die datei konnte nicht geöffnet werden“.",
            "die datei konnte nicht geöffnet werden",
        ),
        ("错误：无法连接到邮件服务器", "一直显示无法连接到邮件服务器怎么办", "无法连接到邮件服务器"),
        (
            "You have used all your attempts for this quiz",
            "I get You have used all of your atempts for the quiz.",
            "You have used all of your atempts for the quiz",
        ),
        ("The travel pass has not been recognised", "It says travel pass not recognized", "travel pass not recognized"),
        (
            "Room B12 is already booked by Ana",
            "Room Old Library is already booked by Li.",
            "Room Old Library is already booked by",
        ),
        (
            'Cannot download "Road Trip" because the owner has made it private',
            "cant download gym mix because the owner has made it private, why",
            "cant download gym mix because the owner has made it private",
        ),
        (
            "The trust relationship between this workstation and the primary domain failed",
            "It has the trust relationship between this workstation and the primary something.",
            "the trust relationship between this workstation and the primary",
        ),
        ("The stream is closed", "Check that a stream can be closed twice.", None),
        ("The scanner is not paired (Error code: EF-2207)", "keep getting ef-2207 since Monday", "ef-2207"),
        ("Error H27: The thermostat is offline", "It is flashing error H27 again.", "H27"),
        ("Error H27: The thermostat is offline", "I live at flat H27.", None),
        ("Error 4012: The drawer is jammed", "Where is order 4012?", None),
        ("SHA256: mismatch in the download", "We sign with sha256.", None),
        ("The column does not exist", "Skip it if the column does not exist.", None),
        ("Card was declined by the issuer", 'raise PayError("Card was declined by the issuer")', None),
        ("Out of space", "The disk may run out of space soon.", None),
        ("Out of space", "It keeps saying out of space.", "out of space"),
        ("Table t1 doesn't exist", "The table should be made if its folder does not exist.", None),
        ("Printer toner cartridge low", "We ordered a printer toner cartridge low in price.", None),
        ("Printer toner cartridge low", "It says printer toner cartridge low.", "printer toner cartridge low"),
        ("Load failed: Shop Command Line Interface", "I use the Shop Command Line Interface.", None),
        ("ReferenceError: $ is not defined", "It says Cart is not defined.", None),
        ("Internal Server Error", "It shows internal server error.", None),
    ],
)
def test_a_known_message_is_found_in_prose(message, text, found):
    assert retold(message, text) == ([found] if found else [])


def test_a_known_message_replaces_a_guess_at_its_edges_but_not_another_failure():
    message = "Card was declined by the issuer"
    assert retold(message, *faults_in("I get «card was declined by the issuer when» I pay")) == [message.lower()]
    assert retold(message, *faults_in("I get «card was declined by the issuer as it has expired» now")) == []


def test_a_known_message_is_not_replaced_by_one_that_it_begins_with():
    short, long = "No rooms are available today", "No rooms are available today with step-free access"
    text, own = faults_in(f"It says error «{long.lower()}», why?")
    known = [retelling.Known(fingerprint(one).wording, firm=True) for one in (short, long)]
    assert own
    assert retelling.find_retold(text, [(0, len(text))], known, own) == []


@pytest.mark.parametrize(
    "message",
    [
        "Your upload was not saved\nThe disk of the archive is full.",
        "Could Not Sync: Calendar Locked\nPlanner found a conflict and stopped.\nYou can try again later.",
    ],
)
def test_lost_line_breaks_change_no_fingerprint(message):
    assert fingerprint(message.replace("\n", "")).fingerprint == fingerprint(message).fingerprint


def test_a_heading_gets_its_line_break_back_in_a_text_that_has_lost_all():
    (sighting,) = faults_in("It was fine.Now it says:«Private Folder BlockedShop detected a threat and stopped»")[1]
    assert sighting.fault.title == "Private Folder Blocked"


def test_a_name_in_camel_case_is_no_lost_line_break():
    assert fingerprint("Cannot call getCart on a closed session").text == "Cannot call getCart on a closed session"
