"""Sentences, and which of them are the symptom, the attempts and the request."""

import pytest

from support.briefs import part, texts
from ticketseg.analysis.briefs import Ticket, brief_of, briefs_of, symptom_of
from ticketseg.analysis.briefs.sentences import split


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("It fails. why? No idea!", ["It fails.", "why?", "No idea!"]),
        ("Use e.g. version 2.1 of Ti.UI.View here.", ["Use e.g. version 2.1 of Ti.UI.View here."]),
        (
            "It will not load.This is new.I tried:- Restarting- Waiting",
            ["It will not load.", "This is new.", "I tried:", "Restarting", "Waiting"],
        ),
        ("Tried:1. a restart2. Safe mode.3. Waiting", ["Tried:", "a restart", "Safe mode.", "Waiting"]),
        ("It began on Win7. (It was fine.)So why?Bye", ["It began on Win7.", "(It was fine.)", "So why?", "Bye"]),
        ("Steps:\n1. Open it\n2) Close it\n* Wait", ["Steps:", "Open it", "Close it", "Wait"]),
        ('It says "⟦e|No. Really not.⟧" and stops. Why?', ['It says "No. Really not." and stops.', "Why?"]),
        ("I ran\n⟦c|make all.\nmake test⟧\nand it hangs", ["I ran", "and it hangs"]),
        (f"{'word ' * 13}and\nthe rest.\nNext line", [f"{'word ' * 13}and\nthe rest.", "Next line"]),
        ("😀 動きません。なぜですか？", ["😀 動きません。", "なぜですか？"]),
        (" \n---\n", []),
    ],
)
def test_prose_is_cut_into_sentences(marked, expected):
    one = part(marked)
    assert [one.text[sentence.start : sentence.end] for sentence in split(one.text, one.spans)] == expected


@pytest.mark.parametrize(
    ("context", "symptom", "tried", "ask"),
    [
        (
            "I have used your diary for years.",
            "Since Sunday it closes whenever I add a photo.",
            "I have reinstalled it and restarted my tablet.",
            "Can you tell me how to keep my entries?",
        ),
        (
            "We run the importer on three hosts.",
            "The nightly import fails with a timeout.",
            "I already tried raising the limit, with no luck.",
            "Is there a way to resume it?",
        ),
        (
            "Ich nutze Ihr Programm im Büro.",
            "Seit heute funktioniert der Export nicht mehr.",
            "Ich habe es schon mit einem Neustart versucht.",
            "Können Sie mir bitte helfen?",
        ),
    ],
)
def test_each_kind_of_sentence_is_found_with_its_offsets(context, symptom, tried, ask):
    description = part(f"Hello,\n\n{context} {symptom} {tried} {ask}\n\nKind regards,\nAna")
    brief = brief_of([description])
    assert (texts(brief.symptom), texts(brief.tried), texts(brief.ask)) == ([symptom], [tried], [ask])
    assert all(description.text[one.start : one.end] == one.text for one in brief.symptom + brief.tried + brief.ask)
    assert symptom_of("", description.text) == symptom


def test_a_ticket_has_the_same_brief_alone_and_among_others():
    told = ["The export hangs.\nTried:\nA restart", " ", "⟦c|ls⟧", "It is slow. " * 150, "How do I add a user?"]
    tickets = [[part(f"Export {number}", "subject"), part(text)] for number, text in enumerate(told)]
    tickets.insert(1, [])
    assert briefs_of([Ticket(parts) for parts in tickets]) == [brief_of(parts) for parts in tickets]


def test_what_the_ticket_does_not_say_is_empty():
    brief = brief_of([part("Thanks, it all works again. Have a nice weekend.")])
    assert (brief.symptom, brief.tried, brief.ask, brief.errors, brief.environment) == ([], [], [], [], [])
    assert brief_of([part(" \n")]).digest == brief_of([]).digest == ""


def test_the_actual_result_is_the_symptom_and_neither_the_steps_nor_the_expected_one():
    report = "Steps:\n1. Open a note\n2. Rotate the phone\nExpected:\nThe text stays.\nActual:\nThe text is gone."
    brief = brief_of([part(report)])
    assert (texts(brief.symptom), brief.tried) == (["The text is gone."], [])


def test_an_attempt_comes_with_its_commands():
    brief = brief_of(
        [part("The build fails.\nI already tried this:\n\n⟦c|make clean\nmake -j1⟧\n\nWhat else can I do?")]
    )
    assert texts(brief.tried) == ["I already tried this:\n\nmake clean\nmake -j1"]


def test_only_the_asker_has_attempts_and_requests():
    quote = "> Have you tried a different cable?"
    brief = brief_of(
        [
            part("I tried it here and it works. Have you tried a different cable?", "1", author_role="agent"),
            part(f"I tried another cable, to no avail.\n\n{quote}", "2", author_role="End-User"),
            part("The scanner is not detected."),
        ]
    )
    assert [(one.part_id, one.text) for one in brief.tried] == [("2", "I tried another cable, to no avail.")]
    assert (texts(brief.symptom), brief.ask) == (["The scanner is not detected."], [])


def test_the_subject_stands_in_only_for_what_the_rest_does_not_say():
    subject = part("The app crashes when I log in", "subject")
    assert texts(brief_of([subject, part("See the attached screenshot.")]).symptom) == [subject.text]
    assert texts(brief_of([subject, part("The screen goes black.")]).symptom) == ["The screen goes black."]


@pytest.mark.parametrize(
    "description", ["Title says it all.", "See subject", "v3.2.0 on Win11", "I'm having the same problem.", "me too"]
)
def test_a_description_that_tells_nothing_gives_way_to_the_subject(description):
    subject = part("Saving a draft fails", "subject")
    brief = brief_of([subject, part(description)])
    assert (texts(brief.symptom), brief.ask) == ([subject.text], [])


@pytest.mark.parametrize(
    "reply",
    [
        "No freezes since.",
        "The error is gone.",
        "It doesn't hang any more.",
        "It's fine now.",
        "Same here!",
        "Any update?",
    ],
)
def test_a_closing_remark_or_a_nudge_is_no_statement(reply):
    brief = brief_of([part("The editor freezes when I paste."), part(reply, "1", author_role="customer")])
    assert {one.part_id for one in brief.symptom + brief.tried + brief.ask} == {"description"}


@pytest.mark.parametrize("reply", ["Now it also crashes when I save.", "The error is gone but the page stays blank."])
def test_a_later_trouble_is_a_further_symptom(reply):
    later = part(reply, "1", author_role="customer")
    assert texts(brief_of([part("The editor freezes when I paste."), later]).symptom)[1:] == [later.text]


def test_the_environment_is_of_the_text_and_the_attributes():
    brief = brief_of([part("I am on Windows 11 and it hangs.")], attributes={"app_version": "8.0.2"})
    assert {(one.name, one.version) for one in brief.environment} == {("Windows", "11"), ("product", "8.0.2")}
