"""The manual's pages, and the code blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("**/*.md"))]

_BLOCK = re.compile(
    r"^(?:<!-- (?P<note>[^\n]*) -->\n)?(?P<fence>```+)(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    language: str
    note: str
    """The comment on the line above: `file: NAME` or `not run: REASON`."""
    text: str
    start: int
    """Where the text starts in the page."""


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def blocks(page: Path) -> list[Block]:
    found = _BLOCK.finditer(read(page))
    return [Block(one["language"], one["note"] or "", one["text"], one.start("text")) for one in found]


def prose(page: Path) -> str:
    return _BLOCK.sub("", read(page))
