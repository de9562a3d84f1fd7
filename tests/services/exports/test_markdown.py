"""Tickets as Markdown, read back by a CommonMark parser."""

import re
from random import Random

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from typer.testing import CliRunner

from support.line_model import LineModel
from support.pipeline import write_events
from ticketseg.console.cli.main import app
from ticketseg.schemas.spans import Label, Span
from ticketseg.services.exports.markdown import to_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PARSER.normalizeLinkText = lambda link: link  # it would show %20 as a space


def text_and_spans(marked):
    """«» marks a span."""
    text, spans = "", []
    for number, piece in enumerate(re.split("[«»]", marked)):
        if number % 2:
            spans.append(Span(len(text), len(text) + len(piece), Label.CODE, 1, False, piece))
        text += piece
    return text, spans


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Run «ls -l», then:\r\n  «a\r\n\r\n\tb»\r\nBye", "Run `ls -l`, then:\n\n```\n  a\n\n\tb\n```\n\nBye"),
        ("«echo ```a```»", "````\necho ```a```\n````"),
        ("see «echo `date`» now", "see `` echo `date` `` now"),
        ("see `«ls»`, «`pwd`.» or `cd «/a»`", "see `ls`, `pwd`. or `cd /a`"),
        ("a\n```sh\n«ls»\npwd\n```\nb", "a\n\n```sh\nls\npwd\n```\n\nb"),
        ("«```\nls\n```\nE: no»", "```\nls\n```\n\n```\nE: no\n```"),
        ("«cat <<E\n```\na\n```\nE»", "````\ncat <<E\n```\na\n```\nE\n````"),
        ("«https://x.example/_a_»\nor http://y.example/_b_.", "<https://x.example/_a_>  \nor <http://y.example/_b_>."),
        ("It says «E: a\n  b» and stops", "It says\n\n```\nE: a\n  b\n```\n\nand stops"),
        ("> I ran\n>\n>   «a\n> b»\n>> old\nnew", "> I ran\n>\n> ```\n>   a\n> b\n> ```\n>\n> > old\n\nnew"),
        ("«> app@1 test\n> jest»\n\n«>>> 1\n1»", "```\n> app@1 test\n> jest\n```\n\n```\n>>> 1\n1\n```"),
        ("Steps:\n1. «a» it\n2. b\n\n2. c\n* d", "Steps:\n\n1. `a` it\n2. b\n\n2\\. c\n\n* d"),
        ("a\x1b]0;b\x07\fc\rd", "a\ufffd]0;b\ufffd c  \nd"),
        ("# a\n    <b> ![c](d) *e*\n===", "\\# a  \n\xa0\xa0\xa0\xa0\\<b> ![c]\\(d) \\*e\\*  \n\\==="),
        *((plain, plain) for plain in ["[OPS] my_app: 2 * 3 < 7 & R&D (~5 s) -> #4 in C:\\app, 1.5 | $9!", "#4 -x"]),
    ],
)
def test_spans_become_code_and_prose_stays_text(marked, expected):
    assert to_markdown(*text_and_spans(marked)) == expected


def shown(node, code):
    """The text that a reader sees, less quote marks and with `-` for any bullet. Collects the code."""
    if node.type in ("fence", "code_inline"):
        code.append(node.content.strip())
        return node.content
    if node.type in ("text", "hardbreak"):
        return node.content or "\n" * (node.type == "hardbreak")
    assert node.type in {
        "root",
        "paragraph",
        "inline",
        "link",
        "blockquote",
        "bullet_list",
        "ordered_list",
        "list_item",
    }
    inner = [shown(child, code) for child in node.children]
    if node.type == "ordered_list":
        inner = [f"{number}{node.markup}{item}" for number, item in enumerate(inner, node.attrs.get("start", 1))]
    if node.type == "bullet_list":
        inner = [node.markup + item for item in inner]
    return "".join(inner) + "\n" * (node.type == "paragraph")


PIECES = [
    *"ab1é😀*_`~\\<>[]()!#&;:|-+=.@/",
    *(" ", " ", " ", "\n", "\n", "\n\n", "\r\n", "    ", "\t", "\xa0", "\n- ", "\n* ", "\n1. ", "\n2. ", "\n3) "),
    *("```", "~~~", "**", "---", "<b>", "<!--", "&amp;", "&#35;", "](x)", "]: x", "http://x.example/a_b", "\n|-|\n"),
]


def random_ticket(random, pieces):
    text = "".join(random.choices(pieces, k=random.randint(1, 30)))
    edges = sorted(random.choices(range(len(text) + 1), k=2 * random.randint(0, 3)))
    found = (re.compile(r"\S(.*\S)?", re.DOTALL).search(text, *edges[at : at + 2]) for at in range(0, len(edges), 2))
    return text, [Span(*each.span(), Label.CODE, 1, False, each[0]) for each in found if each]


def check_round_trip(text, spans):
    """Returns whether the code could be compared with the spans."""
    code = []
    seen = shown(SyntaxTreeNode(PARSER.parse(to_markdown(text, spans))), code)
    # Quote marks, and the backticks and fences that an author typed, may turn into the markup that they stand for.
    is_quoted = bool(re.search("^>", text, re.MULTILINE))
    is_typed = bool(re.search("`[^`\n]+`|```.*\n(?s:.*)```|~~~.*\n(?s:.*)~~~", text))
    if is_typed and re.search(r"(?m)^[> \t]*(```|~~~)[`~]* ?[\w+#.-]", text):  # a fence's language is not shown
        return False
    unseen = "[\\s\u200b" + ">" * is_quoted + "`~" * is_typed + "]"
    assert re.sub(unseen, "", seen) == re.sub(unseen, "", text), (text, spans)
    if is_quoted or is_typed:
        return False
    links = [span for span in spans if re.fullmatch(r"((https?|ftp)://[^\s<>`]+\s*)+", span.text)]
    assert code == [span.text.replace("\r", "") for span in spans if span not in links], (text, spans)
    if not spans:
        assert re.sub(r"[^\S\n]", "", seen).split() == re.sub(r"[^\S\n]", "", text).split(), text
    return True


def test_no_character_is_lost_and_the_code_is_the_spans():
    random = Random(0)
    tickets = [random_ticket(random, PIECES + ["\n> "] * random.choice([0, 0, 6])) for _ in range(1500)]
    assert sum(check_round_trip(*ticket) for ticket in tickets) > 700


def test_one_text_stands_alone_and_several_have_headings(tmp_path, monkeypatch):
    monkeypatch.setattr("ticketseg.model.Segmenter.load", lambda *_: LineModel())

    def markdown(path):
        return CliRunner().invoke(app, ["segment", str(path), "--format", "markdown"]).stdout

    (tmp_path / "ticket.txt").write_text("Hello\nE: broken\n")
    assert markdown(tmp_path / "ticket.txt") == "Hello\n\n```\nE: broken\n```\n"
    events = [{"ticket_id": "<b>", "subject": "Help", "body": "Now"}, {"ticket_id": 2, "subject": "", "body": "Me too"}]
    assert markdown(write_events(tmp_path / "all.jsonl", events)).split("\n\n") == [
        *("## default:\\<b> subject", "Help", "## default:\\<b> description", "Now"),
        *("## default:2 description", "Me too\n"),
    ]
    assert CliRunner().invoke(app, ["status", "--format", "markdown"]).exit_code == 2
