"""The public corpora, where they are at hand. Code blocks are found here by other means than the product's."""

import gzip
import html
import json
import os
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support.helpdesks import from_message
from ticketseg.intake.markup import to_text
from ticketseg.intake.options import ReadOptions
from ticketseg.intake.readers.files import read_paths
from ticketseg.intake.values.characters import drop_colours, storable
from ticketseg.schemas.updates import Refusal, Skip

DATA = Path(__file__).parents[2].parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs the public corpora in ../shared/data")

OVER_THE_LIMIT = {
    "jira-apache/issues": ["AMQ-6405", "AMQ-6705"],
    "jira-titanium/issues": ["AC-3530"],
    "github-issues/issues": [],
    "stackoverflow/threads": [],
    "redash-forum/threads": [],
}
STEP = int(os.environ.get("CORPUS_STEP", "8"))
"""Every eighth ticket is read, and all very long ones. CORPUS_STEP=1 reads them all."""
JIRA_BLOCK = re.compile(r"(?<![\\${])\{(code|noformat)(?::[^{}\n]*)?\}(.*?)\{\1\}", re.DOTALL | re.IGNORECASE)
HTML_BLOCK = re.compile(r"<pre[ >].*?</pre>", re.DOTALL)
MARKDOWN = MarkdownIt().disable("inline")


def code_blocks(body, body_format):
    """For each block, its possible readings: some posts have unescaped code, where what looks like a tag is text."""
    if body_format == "jira":
        return [[block[2]] for block in JIRA_BLOCK.finditer(body)]
    if body_format == "html":
        tags = (r"</?[A-Za-z][^<>]*>", r"</?(?:pre|code)\b[^<>]*>")
        return [[html.unescape(re.sub(tag, "", block)) for tag in tags] for block in HTML_BLOCK.findall(body)]
    if "```" not in body and "~~~" not in body and "    " not in body:
        return []
    return [[token.content] for token in MARKDOWN.parse(body) if token.type in ("fence", "code_block")]


def squeezed(text):
    return "".join(drop_colours(storable(text)).split())


@pytest.mark.parametrize("corpus", OVER_THE_LIMIT)
def test_a_corpus_goes_through_with_no_code_lost(tmp_path, corpus):
    with gzip.open(DATA / f"{corpus}.jsonl.gz") as lines:
        sample = b"".join(line for number, line in enumerate(lines) if number % STEP == 0 or len(line) > 1_000_000)
    (tmp_path / "sample.jsonl").write_bytes(sample)
    refused, lost, blocks = [], [], 0
    for item in read_paths([str(tmp_path / "sample.jsonl")], ReadOptions()):
        if isinstance(item, Refusal):
            refused.append(item.ticket_id)
        elif expected := code_blocks(item.body or "", item.body_format):
            text = squeezed(to_text(item.body, item.body_format).text)
            blocks += len(expected)
            lost += [item.ticket_id for block in expected if not any(squeezed(reading) in text for reading in block)]
    assert (refused, lost) == (OVER_THE_LIMIT[corpus], [])
    assert blocks > 1000 // STEP


def test_every_github_payload():
    with gzip.open(DATA / "github-webhooks/payloads.jsonl.gz") as lines:
        payloads = [json.loads(line)["payload"] for line in lines]
    assert len(payloads) == 36
    for payload in payloads:
        issue, comment, last = payload["issue"], payload.get("comment"), from_message(payload)[-1]
        if "pull_request" in issue:
            assert isinstance(last, Skip)
            continue
        assert last.ticket_id == str(issue["id"])
        if payload["action"] in ("deleted", "transferred"):
            assert (last.deleted, last.body, last.part_id) == (True, None, comment and str(comment["id"]))
        else:
            assert last.part_id == (str(comment["id"]) if comment else "description")
            assert last.body.text == ((comment or issue)["body"] or "").strip()
