"""ServiceNow's comments and work notes, which a ticket shows as one string of all entries, newest first."""

import re
from collections import Counter
from dataclasses import replace
from datetime import datetime
from html import escape

from ..changes import Change, digest
from ..options import ReadOptions
from ..parts.privacy import stated_or_presumed
from ..readers.tables.columns import plain_name
from .servicenow_times import DisplayClock, with_date_order

_TIME = r"^(?P<time>\d[\w./-]{5,10} \d\d?[:.]\d\d(?:[:.]\d\d)?(?: [AP]M)?) [-–—] "
_HEADING = re.compile(
    rf"{_TIME}(?:.{{1,200}}? \((?P<english>Additional comments|Comments|Work notes)(?: \(Customer visible\))?\)"
    r"|(?P<author>.{1,200}?) ?[(（](?P<other>[^\W\d_][^()（）\n]{1,60}+(?:\([^()\n]{1,60}+\))?)[)）])[ \r]*+(?:\n|\Z)",
    re.MULTILINE | re.IGNORECASE,
)
_ENTRY_END = re.compile(r"\n[ \r]*+\n\Z")
_MOST_WORDS_IN_NAME = 8
_COMMENT_WORD = re.compile(r"[ck]omm?ent|opmerking|コメント|комментари|注释", re.IGNORECASE)
_FIELDS = {
    **dict.fromkeys(("comments", "additionalcomments", "additionalcommentscustomervisible"), False),
    "worknotes": True,
}
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&amp;": "&"}
_ENTITY = re.compile("|".join(_ENTITIES))


def is_internal_field(name: str) -> bool | None:
    """For a journal field's name or English label. None for a field that is unknown, or that mixes both kinds."""
    return _FIELDS.get(plain_name(name))


def has_entries(journal: str) -> bool:
    heading = _HEADING.match(journal)
    return heading is not None and _starts_entry(heading)


def read_journal(journal: str, field: str, options: ReadOptions, clock: DisplayClock | None) -> list[Change]:
    """The entries, oldest first. They have no ids, so each is named after its heading. An export has no `clock`."""
    headings = [heading for heading in _HEADING.finditer(journal) if _starts_entry(heading)]
    starts = [*(heading.start() for heading in headings), len(journal)]
    of_field = is_internal_field(field)
    entries: list[Change] = []
    lead = journal[: starts[0]]
    if lead.strip():
        latest = {} if clock is None else {"created_at": None}  # a script has sent the latest entry alone
        entries.append(
            {"part_id": _id_without_heading(lead), **latest, **entry_text(lead)} | stated_or_presumed(of_field, options)
        )
    # Release 0.1 stored all the text above the first English heading as one part. Clear it, or it would show twice.
    above_english = journal[: next((heading.start() for heading in headings if heading["english"]), len(journal))]
    if above_english != lead:
        entries.append({"part_id": _id_without_heading(above_english), "body": ""})
    clock = clock or DisplayClock(options)
    clock = replace(clock, options=with_date_order((heading["time"] for heading in headings), clock.options))
    seen: Counter[str] = Counter()
    for heading, end in reversed(list(zip(headings, starts[1:], strict=True))):
        name = f"{_kind(heading)}-{re.sub(r'[^0-9A-Za-z]', '', heading['time'])}"
        seen[name] += 1
        entry = {"part_id": f"{name}-{seen[name]}", **entry_text(journal[heading.end() : end].rstrip())}
        if isinstance(time := clock.read(heading["time"], field), datetime):
            entry["created_at"] = time
        entries.append(entry | stated_or_presumed(_is_internal(heading, of_field), options))
    return entries


def _id_without_heading(text: str) -> str:
    return f"entry-{digest(text)}"


def _starts_entry(heading: re.Match[str]) -> bool:
    """Whether it is a real heading. A pasted log has lines such as `2026-03-05 09:10:00 - failed (timeout)`."""
    if heading["english"]:
        return True
    start = heading.start()
    is_apart = start == 0 or _ENTRY_END.search(heading.string, max(start - 8, 0), start) is not None
    return is_apart and not heading["other"][0].islower() and len(heading["author"].split()) <= _MOST_WORDS_IN_NAME


def _kind(heading: re.Match[str]) -> str:
    return "entry" if not heading["english"] else "note" if is_internal_field(heading["english"]) else "comment"


def _is_internal(heading: re.Match[str], of_field: bool | None) -> bool | None:
    """A translated heading is public only where its field and its wording both say so."""
    if of_field:
        return True
    if heading["english"]:
        return is_internal_field(heading["english"])
    return of_field if _COMMENT_WORD.search(heading["other"]) else None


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
