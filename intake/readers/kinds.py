"""What kind of file this is: by its name where that is clear, else by how it begins."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import IO

from ..events import Item
from ..options import ReadOptions
from .json.documents import is_document, read_document, read_lines
from .mail.threads import read_eml, read_mbox
from .tables.delimited import find_dialect, read_delimited
from .tables.exports import is_export
from .text import read_text_file

Reader = Callable[[IO[bytes], str, ReadOptions], Iterator[Item]]

_MARKUP_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r"""\s*+(?:\[\s*+)?\{\s*+"|\s*+\[\s*+\]\s*+\Z""")
_EVENT_LINE = re.compile(r"""(?:.*+\n){0,3}?[\[{].*"ticket_id" ?:""")
_MBOX_START = re.compile(r"From (?:\S+ .{0,40}\d:\d\d[^\r\n]*+|-? ?)(?:\r\n?|\n)[\w-]++:")
_MAIL_START = re.compile(r"(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?(?:Message-ID|MIME-Version|Received):", re.IGNORECASE)


def find_reader(name: str, head: str, options: ReadOptions) -> Reader:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if head.startswith("PK\3\4") or suffix in (".xlsx", ".xlsm"):
        from .tables.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook
    read_table = partial(read_delimited, head=head)
    read_text = partial(read_text_file, markup=_MARKUP_BY_SUFFIX.get(suffix))
    by_suffix: dict[str, Reader] = {
        **dict.fromkeys((".csv", ".tsv", ".tab"), read_table),
        **dict.fromkeys((*_MARKUP_BY_SUFFIX, ".log"), read_text),
        ".eml": read_eml,
        ".mbox": read_mbox,
    }
    if suffix in by_suffix:
        return by_suffix[suffix]
    # A text file may well begin with a pasted JSON response.
    if suffix in _JSON_SUFFIXES or _EVENT_LINE.match(head) or (suffix != ".txt" and _JSON_START.match(head)):
        return read_document if is_document(head) else read_lines
    if _MBOX_START.match(head):
        return read_mbox
    if suffix != ".txt" and _MAIL_START.match(head):
        return read_eml
    first_lines = "".join(head.splitlines(keepends=True)[:4])  # further down, it is a table pasted into a ticket
    delimiter, columns = find_dialect(first_lines, options)
    return read_table if is_export(columns) and (delimiter != "|" or options.body_column) else read_text
