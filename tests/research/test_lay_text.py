import re
from random import Random

import pytest

from research.benchmarks.lay_text import LayScores, score_lay_text
from research.recipes.data import from_marks, invented, invented_for_customers
from research.recipes.lay.grammar import Grammar, read_rules
from research.recipes.lay.tickets import LANGUAGES, forms, frames, lay_tickets, reports
from ticketseg.schemas.spans import Label, Span


@pytest.fixture(scope="module")
def lenders():
    return invented()[:200], invented_for_customers()


def test_a_rule_expands_its_choices_and_references_but_not_the_text_of_a_source(tmp_path):
    (tmp_path / "rules.txt").write_text("[top]\n2* {⟦e|<said>⟧|<path>}\\n<##>\n\n[path]\nC:\\\\new\n", encoding="utf-8")
    grammar = Grammar(read_rules(tmp_path / "rules.txt"), {"said": lambda _: "{a|b} <top>"})
    texts = {re.sub(r"\d", "0", grammar.expand("top", Random(seed))) for seed in range(20)}
    assert texts == {"⟦e|{a|b} <top>⟧\n00", "C:\\new\n00"}


def test_the_same_seed_gives_the_same_tickets(lenders):
    assert lay_tickets(*lenders, 30) == lay_tickets(*lenders, 30) != lay_tickets(*lenders, 30, seed=1)


def test_tickets_of_every_language_come_with_and_without_an_error_and_keep_no_mark(lenders):
    tickets = lay_tickets(*lenders, 1500)
    kinds = {(e.id.split("/")[0], any(span.label == Label.ERROR for span in e.spans)) for e in tickets}
    assert kinds == {(f"lay-{language}", has_error) for language in LANGUAGES for has_error in (False, True)}
    assert [e.text for e in tickets + invented_for_customers() if re.search("[⟦⟧§]", e.text)] == []


def test_a_report_is_one_output_across_its_blank_lines(lenders):
    for report in reports(*lenders, 20):
        [span] = (span for span in report.spans if "\n" in report.text[span.start : span.end])
        assert span.label == Label.OUTPUT
        assert report.text[span.start : span.end].count("\n\n") >= 2


@pytest.mark.parametrize(
    ("found", "whole"),
    [
        ("It says ⟦e|the disk is full⟧. Why?", 1),
        ("It says ⟦e|the disk is full.⟧ Why?", 1),
        ("It says ⟦e|the disk is⟧ full. Why?", 0),
        ("It says ⟦e|the disk⟧ ⟦e|is full⟧. Why?", 0),
        ("⟦e|It says the disk is full⟧. Why?", 0),
        ("It says ⟦o|the disk is full⟧. Why?", 0),
    ],
)
def test_an_error_counts_only_as_one_span_with_its_label_and_about_its_edges(found, whole):
    spans = [Span(start, end, label, 1.0, False, "") for start, end, label in from_marks("", found).spans]
    retold, plain = (
        from_marks("", "It says ⟦e|the disk is full⟧. Why?"),
        from_marks("", "All is well, and the disk is new."),
    )
    assert score_lay_text([retold, plain, plain], [spans, spans, []]) == LayScores(1, whole, 2, 1)


def test_the_headings_of_a_form_are_prose(lenders):
    examples = forms(*lenders, 40)
    headings = [(e, found.start()) for e in examples for found in re.finditer(r"(?m)^#+ (Summary|Impact)$", e.text)]
    assert headings
    assert not any(start <= at < end for example, at in headings for start, end, _ in example.spans)


def test_a_mail_frame_has_one_place_for_a_message_and_its_signature_is_prose(lenders):
    examples = frames(*lenders, 60)
    assert {example.text.count("{body}") for example in examples} == {1}
    assert {span.label for example in examples for span in example.spans} == {Label.PATH_URL, Label.CODE}
