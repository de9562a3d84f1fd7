"""E-mail: a thread is a ticket, its first message the description, and each reply a part."""

import codecs
import email
import re
from collections import OrderedDict
from collections.abc import Iterator
from datetime import datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import IO

from ....schemas.errors import BadInputError
from ...changes import Change, Changes, Ignored, Unreadable, digest, present, shortened
from ...events import Item, to_items
from ...limits import max_message_bytes, too_large
from ...options import ReadOptions
from ...parts.attachments import attachment_part, is_text
from ..text import is_wide, open_text
from . import mime

_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")
_REPLY_PREFIX = re.compile(r"(?:(?:re|aw|sv|antw|回复|答复) ?[:：] *)+", re.IGNORECASE)
_TICKET_NUMBER = re.compile(r"[\[(](?:ticket|case|request)? ?# ?(\d+)[\])]", re.IGNORECASE)
_EXPUNGED = re.compile(r"[0-9a-f]{3}[89a-f]", re.IGNORECASE)  # the bit 0x0008 of X-Mozilla-Status
_MAX_THREAD_TIMES = 10_000

_FROM_LINE = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ (.{0,40}\d:\d\d.{0,40})")
_BARE_FROM_LINE = re.compile(rb"(?:\xef\xbb\xbf)?From -? ?\n")  # Thunderbird's
# Not any word with a colon, as a body may go on with "Error: ".
_HEADER = re.compile(rb"(?:[a-z]++-[\w-]++|received|from|sender|to|cc|date|subject|references):", re.IGNORECASE)
_ESCAPED_FROM = re.compile(rb">+From ")

_ThreadTimes = OrderedDict[str, datetime]


def read_eml(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    size = max_message_bytes(options) + 1
    if is_wide(options):
        with open_text(stream, options) as text:
            raw = text.read(size).encode()
    else:
        raw = stream.read(size)
    yield from to_items(_changes(raw, options, OrderedDict()), options, name)


def read_mbox(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    """The standard `mailbox` needs a path, so it reads neither gzip nor a pipe."""
    # Each message names its own charsets, so the bytes are kept as they are, which Latin-1 does.
    as_lines = options if is_wide(options) else options.model_copy(update={"encoding": "latin-1"})
    threads: _ThreadTimes = OrderedDict()
    with open_text(stream, as_lines, newline=None) as lines:
        messages = _split_mbox(lines, "utf-8" if is_wide(options) else "latin-1", max_message_bytes(options))
        for number, (filed_at, raw) in enumerate(messages, 1):
            yield from to_items(_changes(raw, options, threads, filed_at), options, f"{name} message {number}")


def _split_mbox(lines: IO[str], encoding: str, limit: int) -> Iterator[tuple[str, bytes]]:
    """Each message's bytes, after the date in its separator. A message over the limit is cut off just past it."""
    date, message = "", bytearray()
    following = lines.readline(limit).encode(encoding)
    while line := following:
        following = lines.readline(limit).encode(encoding)
        separator = _FROM_LINE.match(line)
        if separator or (_BARE_FROM_LINE.match(line) and _HEADER.match(following)):
            if message.strip():
                yield date, bytes(message)
            date = separator[1].decode("latin-1") if separator else ""
            message.clear()
        elif len(message) <= limit:
            message += line[1:] if _ESCAPED_FROM.match(line) else line
    if message.strip():
        yield date, bytes(message)


def _changes(raw: bytes, options: ReadOptions, threads: _ThreadTimes, filed_at: str = "") -> Changes:
    if len(raw) > max_message_bytes(options):
        raise too_large(options)
    raw = raw.removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        message = email.message_from_bytes(raw)
        leaves = list(mime.leaves(message))
    except RecursionError:
        raise BadInputError("the e-mail's parts are nested too deeply") from None
    if not any(name in message for name in ("From", "Subject", "Message-ID", "Date")):
        raise BadInputError("not an e-mail: it has no From, Subject, Date or Message-ID header")
    if _EXPUNGED.fullmatch(str(message.get("X-Mozilla-Status")).strip()):
        yield Ignored("a message that was deleted in Thunderbird")
        return
    change = _thread_fields(message, raw, options)
    if time := _time(message, change["ticket_id"], threads, filed_at):
        change |= {"created_at": time, "updated_at": time}
    body = next((leaf for leaf in leaves if leaf is not None and _is_inline_text(leaf)), None)
    if body is not None:
        leaves.remove(body)
        body_format = "html" if body.get_content_subtype() == "html" else "text"
        change |= {"body": mime.leaf_text(body, options), "body_format": body_format}
    yield change
    for number, leaf in enumerate(leaves, 1):
        if leaf is not None:
            yield _attachment(change, number, leaf, options)


def _thread_fields(message: Message, raw: bytes, options: ReadOptions) -> Change:
    own_id = next(iter(_ids(message, "Message-ID")), None) or digest(raw.replace(b"\r", b"").strip())
    earlier = _ids(message, "References") or _ids(message, "In-Reply-To")
    subject = mime.header(message, "Subject", options)
    prefix = _REPLY_PREFIX.match(subject)
    number = _TICKET_NUMBER.search(subject) if prefix else None
    ticket_id = earlier[0] if earlier else number[1] if number else own_id
    return present(
        ticket_id=shortened(ticket_id),
        part_id=shortened(own_id) if ticket_id != own_id else None,
        subject=subject[prefix.end() if prefix else 0 :] or None,
        email_reply=bool(earlier or prefix),
    )


def _ids(message: Message, name: str) -> list[str]:
    value = str(message.get(name, "")).strip()
    return _MESSAGE_ID.findall(value) or [word for word in value.split() if "@" in word]


def _time(message: Message, ticket_id: str, threads: _ThreadTimes, filed_at: str) -> datetime | None:
    """The date in an mbox's `From ` line is the last choice: some programs write the time of the export there."""
    received = str(message.get("Received", "")).rpartition(";")[2]
    time = _date(str(message.get("Date", ""))) or _date(received) or threads.get(ticket_id) or _date(filed_at)
    if time:
        threads.setdefault(ticket_id, time)
        if len(threads) > _MAX_THREAD_TIMES:
            threads.popitem(last=False)
    return time


def _date(text: str) -> datetime | None:
    try:
        return parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None


def _is_inline_text(leaf: Message) -> bool:
    # A multipart whose boundary never comes is all text.
    is_readable = leaf.get_content_type() in ("text/plain", "text/html") or leaf.get_content_maintype() == "multipart"
    return is_readable and leaf.get_content_disposition() != "attachment" and not mime.file_name(leaf)


def _attachment(owner: Change, number: int, leaf: Message, options: ReadOptions) -> Change | Ignored | Unreadable:
    name = mime.file_name(leaf)
    if not is_text(name, leaf.get_content_type()):
        return Ignored(f"attachment {number} is not text")
    try:
        text = mime.leaf_text(leaf, options)
    except BadInputError as error:
        return Unreadable(f"attachment {number}: {error}")
    if not text:
        return Ignored(f"attachment {number} is empty")
    return attachment_part(owner, number, name, leaf.get_content_type(), text)
