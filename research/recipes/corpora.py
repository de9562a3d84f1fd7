"""Public tickets with their code markup taken out and remembered, as if their authors had sent plain text.

The model-labelled offsets refer to these texts, so the rules here must stay as they are. That is why intake's
converters, which also rewrite lists, links and emphasis, are not used.
"""

import gzip
import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from ticketseg.schemas.spans import Range

_BLOCK = {
    "markdown": re.compile(r"^[ \t]*```[^`\n]*\n(.*?)^[ \t]*```[ \t]*$\n?", re.DOTALL | re.MULTILINE),
    "jira": re.compile(r"\{(?:code|noformat)(?::[^}\n]*)?\}\n?(.*?)\{(?:code|noformat)\}", re.DOTALL),
}


@dataclass(frozen=True, slots=True)
class MarkedText:
    id: str
    text: str
    code_blocks: tuple[Range, ...]


def read_corpus(data: Path, name: str) -> Iterator[MarkedText]:
    """The texts in the folder `name` of `data`: each ticket's body, and its answers where it has some."""
    for record in _records(data, name):
        key = f"{name}/{record.get('id') or record['url'].removeprefix('https://')}"
        yield _without_markup(key, record["body"], record["format"])
        for number, answer in enumerate(record.get("answers", ()), 1):
            yield _without_markup(f"{key}/{number}", answer["body"], record["format"])


def read_titles(data: Path, name: str) -> list[str]:
    return [html.unescape(record["title"]).strip() for record in _records(data, name) if record.get("title")]


def read_threads(data: Path, name: str) -> list[tuple[str, str]]:
    """Each ticket's title, and its body without the blocks of code."""
    threads = []
    for record in _records(data, name):
        body = _without_markup("", record["body"], record["format"])
        edges = [0, *(edge for block in body.code_blocks for edge in block), len(body.text)]
        prose = " ".join(body.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        threads.append((html.unescape(record.get("title") or "").strip(), prose))
    return threads


def _records(data: Path, name: str) -> Iterator[dict[str, Any]]:
    for path in sorted((data / name).glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from (record for record in map(json.loads, lines) if record.get("body"))


def _without_markup(key: str, body: str, body_format: str) -> MarkedText:
    body = body.replace("\r\n", "\n")
    if body_format == "html":
        parser = _HtmlText()
        parser.feed(body)
        parser.close()
        return MarkedText(key, parser.text, tuple(parser.blocks))
    text = ""
    blocks: list[Range] = []
    for number, stretch in enumerate(_BLOCK[body_format].split(body)):
        if number % 2:
            blocks.append((len(text), len(text) + len(stretch)))
        text += stretch
    return MarkedText(key, text, tuple(blocks))


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.blocks: list[Range] = []
        self._block_start: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "pre":
            self._block_start = len(self.text)

    def handle_endtag(self, tag: str) -> None:
        if tag == "pre" and self._block_start is not None:
            self.blocks.append((self._block_start, len(self.text)))
            self._block_start = None

    def handle_data(self, data: str) -> None:
        # Outside a block, indentation belongs to the page's source and not to the author.
        self.text += data if self._block_start is not None else re.sub(r"\n[ \t]+", "\n", data)
