import re

import pytest

from ticketseg.model.network.tags import LABELS
from ticketseg.model.tagger import Found
from ticketseg.model.text.reports import join_reports

NUMBERS = {label[0]: number for number, label in enumerate(LABELS)}
TITLES = ("Drives", "boot/grub.cfg", "Mounts", "Kernel")


def joined(marked, edges=()):
    """Takes and gives spans as ⟦o|text⟧, with the label's first letter."""
    text, spans = "", []
    for prose, letter, inner in re.findall(r"(?s)([^⟦]*)⟦(\w)\|(.*?)⟧", marked):
        text += prose + inner
        spans.append(Found(len(text) - len(inner), len(text), NUMBERS[letter], 0.8, True))
    return [(LABELS[span.label][0], text[span.start : span.end]) for span in join_reports(text, spans, edges)]


def sections(heading="===== {} =====", titles=TITLES, labels="ocfo", gap="\n\n"):
    return gap.join(
        f"⟦{label}|{heading.format(title)}\nsda1 ext4⟧" for title, label in zip(titles, labels, strict=True)
    )


@pytest.mark.parametrize("heading", ["===== {}: =====", "##### {} ########", "{} ~~~~~~~", "========= {}", "{}\n-----"])
def test_sections_under_a_scripts_headings_are_one_output_apart_from_the_command(heading):
    report = sections(heading, gap="\n\nNo problem was found.\n\n")
    whole = re.sub(r"⟦\w\||⟧", "", report)
    assert joined(f"I ran\n⟦c|sudo check⟧\n{report}") == [("c", "sudo check"), ("o", whole)]


def test_a_file_with_headings_stays_a_file():
    assert [label for label, _ in joined(sections(labels="ffff"))] == ["f"]


@pytest.mark.parametrize(
    "marked",
    [
        sections(gap="\n\nThen I tried this:\n\n"),
        sections(titles=("FAILURES", "summary") * 2),
        sections(heading="-----BEGIN {}-----"),
        re.sub(r"(⟦\w\|)(.*\n)", r"\2\1", sections()),
    ],
)
def test_blocks_that_an_author_put_together_stay_apart(marked):
    assert len(joined(marked)) == 4


def test_no_report_crosses_the_edge_of_a_code_block():
    assert len(joined(sections(), edges=[len("===== Drives =====\nsda1 ext4\n")])) == 4
