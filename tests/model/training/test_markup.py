"""Labels from an author's markup."""

import re

import pytest
from typer.testing import CliRunner

from support.pipeline import write_events
from ticketseg.console.cli.main import app
from ticketseg.model import Segmenter
from ticketseg.model.training.markup import examples_from_markup, label_part
from ticketseg.schemas.spans import Label, Span
from ticketseg.schemas.updates import PartText


def part(marked):
    """Square brackets mark a block, and angles inline code."""

    def plain(text):
        return re.sub("[⟦⟧‹›]", "", text)

    def ranges(pattern):
        found = re.finditer(pattern, marked, re.DOTALL)
        return tuple((len(plain(marked[: each.start()])), len(plain(marked[: each.end()]))) for each in found)

    return PartText(plain(marked), ranges("⟦.*?⟧"), inline_code=ranges("‹.*?›"))


@pytest.mark.parametrize(
    ("marked", "found", "expected"),
    [
        ("a\n⟦$ ls\nb.⟧", [("ls", "code", 0.1), ("b", "output", 0.1)], [("$ ls", "code"), ("b.", "output")]),
        ("⟦a⟧", [], [("a", "code")]),
        ("got ‹E: no disk› now", [("no disk", "error", 0.2)], [("E: no disk", "code")]),
        ("got ‹E: no disk› now", [("E: no disk now", "error", 0.9)], [("E: no disk", "error")]),
        ("run ‹cat /a/b›", [("/a/b", "path_url", 0.9)], [("cat /a/b", "code")]),
        ("‹x› /a /b", [("/a", "path_url", 0.9), ("/b", "path_url", 0.3)], [("x", "code"), ("/a", "path_url")]),
        ("‹x›\nl1\nl2", [("l1\nl2", "output", 0.3)], [("x", "code"), ("l1\nl2", "output")]),
        ("E: no ‹f› here", [("E: no f here", "error", 0.9)], [("E: no f here", "error")]),
        ("Then ‹make› it", [("Then make it", "code", 0.9)], [("make", "code")]),
        *((f"‹{path}›", [], [(path, "path_url")]) for path in ("/etc", "~/.a", "src/a.c", "C:\\a", "a.yml", "s3://b")),
        *((f"‹{code}›", [], [(code, "code")]) for code in ("a/b", "os.path", "/bin/ls -l", "// a", "f(x)")),
    ],
)
def test_markup_gives_the_edges_and_the_model_the_types(marked, found, expected):
    text = part(marked).text
    spans = [
        Span(text.index(inner), text.index(inner) + len(inner), Label(label), confidence, False, inner)
        for inner, label, confidence in found
    ]
    assert [(text[start:end], label) for start, end, label in label_part(part(marked), spans)] == expected


def test_of_parts_without_markup_only_a_little_plain_prose_is_taken(segmenter):
    marked = [part(f"Please run ‹job{number}› again.") for number in range(8)]
    thanks = [part(f"Thank you for the {number} answers, it works now.") for number in range(20)]
    pasted = part('Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 1')
    examples = examples_from_markup([*marked, *marked, pasted, *thanks], segmenter)
    assert [(example.text[:5], len(example.spans)) for example in examples] == [("Pleas", 1)] * 8 + [("Thank", 0)]


def train(folder, events, *flags):
    export = write_events(folder / "export.jsonl", events)
    return CliRunner().invoke(app, ["train", str(export), "--out", str(folder / "model"), *flags])


def test_a_model_learns_a_house_convention_from_markup(tmp_path):
    """The desk's own commands read like English."""
    forms = {"html": "<code>{}</code>", "markdown": "`{}`", "jira": "{{{{{}}}}}"}
    sentence = "Since Monday we {} for the night shift, and nothing happens."
    events = [
        {
            "ticket_id": f"{name}{n}",
            "body": sentence.format(form.format(f"wake depot {n}{name[0]}")),
            "body_format": name,
        }
        for name, form in forms.items()
        for n in range(6)
    ]
    gone = [{**events[0], "ticket_id": "gone"}, {"ticket_id": "gone", "deleted": True}]
    done = train(tmp_path, events + gone, "--from-markup", "--epochs", "20")
    assert done.exit_code == 0
    assert "marked code in 18 of 18 parts" in done.stderr
    unseen = ["Today we wake depot 77 for the early shift, and it hangs."]
    assert Segmenter.load("open").segment(unseen) == [[]]
    [spans] = Segmenter.load(tmp_path / "model").segment(unseen)
    assert [(span.label, span.text) for span in spans] == [("code", "wake depot 77")]


@pytest.mark.parametrize(
    ("more", "flags", "message"),
    [
        ([], [], "use `train --from-markup`"),
        ([], ["--from-markup"], "no ticket has a code block or inline code"),
        ([], ["--body-format", "html"], "need --from-markup"),
        ([b"{broken"], ["--from-markup", "--body-format", "html"], "1 refusal to mend first"),
    ],
)
def test_nothing_is_trained_and_the_remedy_is_named(tmp_path, more, flags, message):
    done = train(
        tmp_path, [{"ticket_id": n, "body": "<code>a</code>", "labels": ["bug"]} for n in (1, 2)] + more, *flags
    )
    assert f"{done.stderr}{done.exception}".count(message) == 1
    assert not (tmp_path / "model").exists()
