"""What kind of file this is: by its name where that is clear, else by how it begins."""

import codecs
import re
from enum import Enum, auto

from ...schemas.errors import BadInputError
from ..options import ReadOptions
from ..values.charsets import decode
from .json.documents import is_document
from .tables.delimited import find_dialect
from .tables.exports import is_export
from .text import is_wide


class Kind(Enum):
    JSON_LINES = auto()
    JSON_DOCUMENT = auto()
    DELIMITED = auto()
    WORKBOOK = auto()
    EML = auto()
    MBOX = auto()
    TEXT = auto()


_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), Kind.DELIMITED),
    **dict.fromkeys((".xlsx", ".xlsm"), Kind.WORKBOOK),
    **dict.fromkeys((".md", ".markdown", ".html", ".htm", ".log"), Kind.TEXT),
    ".eml": Kind.EML,
    ".mbox": Kind.MBOX,
}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old Excel, Word or Outlook file, or a protected workbook; save it as xlsx, CSV or eml",
    b"%PDF-": "a PDF file, which is not read",
    b"PAR1\x15": "a Parquet file, which is not read; save it as JSON Lines or CSV",
    b"Obj\x01": "an Avro container file, which is not read; save it as JSON Lines",
    b"\x89PNG": "an image, which is not read",
    b"\xff\xd8\xff": "an image, which is not read",
}
_UNMARKED_UTF_16 = re.compile(rb"(?P<le>(?:[^\0]\0){8})|(?P<be>(?:\0[^\0]){8})")
_JSON_START = re.compile(r"""\s*+(?:\[\s*+)?\{\s*+"|\s*+\[\s*+\]\s*+\Z""")
_EVENT_LINE = re.compile(r"""(?:.*+\n){0,3}?[\[{].*"ticket_id" ?:""")
_MBOX_START = re.compile(r"From (?:\S+ .{0,40}\d:\d\d[^\r\n]*+|-? ?)(?:\r\n?|\n)[\w-]++:")
_MAIL_START = re.compile(r"(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)*?(?:Message-ID|MIME-Version|Received):", re.IGNORECASE)


def decoded_head(head: bytes, options: ReadOptions) -> str:
    """`options` come from `for_file`. Raises BadInputError for what is plainly not text in their encoding."""
    for magic, reason in _UNREADABLE.items():
        if head.startswith(magic):
            raise BadInputError(reason)
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) and not options.encoding.startswith("utf-32"):
        raise BadInputError("the file is UTF-32; pass --encoding utf-32")
    if (wide := _UNMARKED_UTF_16.match(head)) and not is_wide(options):
        raise BadInputError(f"the file is UTF-16 without a byte-order mark; pass --encoding utf-16-{wide.lastgroup}")
    return decode(head, options.encoding, "replace")[0]


def find_kind(suffix: str, head: str, options: ReadOptions) -> Kind:
    if head.startswith("PK\3\4"):
        return Kind.WORKBOOK
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    # A text file may well begin with a pasted JSON response.
    if suffix in _JSON_SUFFIXES or _EVENT_LINE.match(head) or (suffix != ".txt" and _JSON_START.match(head)):
        return Kind.JSON_DOCUMENT if is_document(head) else Kind.JSON_LINES
    if _MBOX_START.match(head):
        return Kind.MBOX
    if suffix != ".txt" and _MAIL_START.match(head):
        return Kind.EML
    first_lines = "".join(head.splitlines(keepends=True)[:4])  # further down, it is a table pasted into a ticket
    delimiter, columns = find_dialect(first_lines, options)
    return Kind.DELIMITED if is_export(columns) and (delimiter != "|" or options.body_column) else Kind.TEXT
