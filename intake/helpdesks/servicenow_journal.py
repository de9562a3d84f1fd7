"""ServiceNow's comments and work notes, which a ticket shows as one string of all entries, newest first."""

import re
from collections import Counter
from contextlib import suppress
from html import escape

from ...schemas.errors import BadInputError
from ..changes import Change, digest
from ..options import ReadOptions
from ..times import read_time

_HEADING = re.compile(
    r"^(\d[\w./-]{5,10} \d\d?[:.]\d\d(?:[:.]\d\d)?(?: [AP]M)?) - .{1,200}? "
    r"\((Additional comments|Comments|Work notes)(?: \(Customer visible\))?\)[ \r]*+(?:\n|\Z)",
    re.MULTILINE | re.IGNORECASE,
)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&amp;": "&"}
_ENTITY = re.compile("|".join(_ENTITIES))


def has_entries(journal: str) -> bool:
    return _HEADING.match(journal) is not None


def read_journal(journal: str, options: ReadOptions, *, internal: bool) -> list[Change]:
    """The entries, oldest first. They have no ids, so each is named after its heading."""
    lead, *pieces = _HEADING.split(journal)
    entries: list[Change] = []
    if lead.strip():  # a script sent the latest entry alone
        entries.append({"part_id": f"entry-{digest(lead)}", "internal": internal, **entry_text(lead)})
    seen: Counter[str] = Counter()
    for time, kind, text in reversed(list(zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True))):
        is_note = kind.lower() == "work notes"
        name = f"{'note' if is_note else 'comment'}-{re.sub(r'[^0-9A-Za-z]', '', time)}"
        seen[name] += 1
        entry = {"part_id": f"{name}-{seen[name]}", "internal": is_note, **entry_text(text.rstrip())}
        with suppress(BadInputError):  # it is in the viewer's own format; the time of the change then stands in
            entry["created_at"] = read_time(time, options)
        entries.append(entry)
    return entries


def entry_text(text: str) -> Change:
    """`[code]` means HTML, not source code."""
    if "[code]" not in text:
        return {"body": _unescaped(text), "body_format": "text"}
    plain, *marked = text.split("[code]")
    html = [_as_html(plain)]
    for piece in marked:
        markup, _, plain = piece.partition("[/code]")
        html += (markup, _as_html(plain))
    return {"body": "".join(html), "body_format": "html"}


def _unescaped(text: str) -> str:
    """`html.unescape` would also take the `&copy` out of a URL."""
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[0]], text)


def _as_html(plain: str) -> str:
    return plain and f'<span style="white-space: pre">{escape(_unescaped(plain))}</span>'
