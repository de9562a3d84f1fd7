"""The text of an e-mail's headers and parts."""

import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import cast

from ....schemas.errors import BadInputError
from ...options import ReadOptions
from ...values.charsets import decode
from ..text import is_wide, wrong_encoding

_LONGEST_HEADER = 4000  # the standard library decodes longer ones in quadratic time
_WORD = r"=\?[!->@-~]*+\?[bBqQ]\?[ ->@-~]*+\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:[ \t]*+{_WORD})*+")
_TRANSFER_ENCODING = "Content-Transfer-Encoding"
_REPORTS = ("delivery-status", "global-delivery-status", "disposition-notification", "feedback-report")


def header(message: Message, name: str, options: ReadOptions) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    text = decode(_as_sent(str(raw)[:_LONGEST_HEADER]), _default_charset(options), "replace")[0]
    return _without_encoded_words(text)


def file_name(leaf: Message) -> str:
    value = leaf.get_param("filename", None, "content-disposition") or leaf.get_param("name", None)
    if isinstance(value, tuple):  # RFC 2231: a charset, a language and the bytes
        return _header_text(value[2][:_LONGEST_HEADER].encode("raw-unicode-escape"), value[0]).strip()
    return _without_encoded_words(leaf.get_filename("")[:_LONGEST_HEADER])


def _as_sent(text: str) -> bytes:
    return text.encode("ascii", "surrogateescape")


def _default_charset(options: ReadOptions) -> str:
    return "utf-8" if is_wide(options) else options.encoding


def _is_default(data: bytes, options: ReadOptions) -> bool:
    return "\ufffd" not in decode(data, _default_charset(options), "replace")[0]


def _without_encoded_words(text: str) -> str:
    return _ENCODED_WORDS.sub(_decoded_words, "".join(text.splitlines())).strip()


def _decoded_words(words: re.Match[str]) -> str:
    """A run is decoded together, since mailers cut words in the middle of a character."""
    try:
        return "".join(_header_text(data, charset) for data, charset in decode_header(words[0]))
    except HeaderParseError:
        return words[0]


def _header_text(data: bytes, charset: str | None) -> str:
    label = (charset or "us-ascii").partition("*")[0]  # a language may follow
    try:
        return decode(data, "utf-8" if label.lower() == "us-ascii" else label, "replace")[0]
    except (LookupError, UnicodeError):  # a subject or a name is not worth losing the message
        return data.decode(errors="replace")


def leaves(part: Message) -> Iterator[Message | None]:
    """The parts that have content. Of alternatives it gives one, the plain one if that has text.

    A bounce's report is one leaf. A None for each further block of it keeps later attachments' numbers stable.
    """
    if not part.is_multipart():
        yield part
        return
    children = cast("list[Message]", part.get_payload())
    if part.get_content_maintype() == "message" and part.get_content_subtype() in _REPORTS:
        yield _report(children)
        yield from (None for _ in children[1:])
        return
    if part.get_content_subtype() == "alternative":
        plain = (child for child in children if child.get_content_type() == "text/plain" and _bytes(child).strip())
        html = (child for child in children if child.get_content_type() == "text/html" or child.is_multipart())
        children = [*plain, *html, *children][:1]
    for child in children:
        yield from leaves(child)


def _report(blocks: list[Message]) -> Message:
    """The parser takes a report's fields, such as Diagnostic-Code, for the headers of empty messages."""
    texts = (
        b"".join(_as_sent(f"{name}: {value}\n") for name, value in block.raw_items()) + _bytes(block)
        for block in blocks
    )
    report = Message()
    report["Content-Type"] = "text/plain; charset=utf-8"
    report.set_payload(b"\n".join(texts).decode("ascii", "surrogateescape"))
    return report


def _bytes(leaf: Message) -> bytes:
    if isinstance(name := leaf.get(_TRANSFER_ENCODING), str) and name != name.strip():
        leaf.replace_header(_TRANSFER_ENCODING, name.strip())  # with a space after it, Python decodes nothing
    return cast("bytes | None", leaf.get_payload(decode=True)) or b""


def leaf_text(leaf: Message, options: ReadOptions) -> str:
    data, charset = _bytes(leaf), leaf.get_content_charset("us-ascii")
    is_literal = str(leaf.get(_TRANSFER_ENCODING)).lower() not in ("base64", "quoted-printable")
    try:
        # Mailers say us-ascii when they do not know. An editor that saves as UTF-16 leaves the label as it was.
        is_unknown = charset == "us-ascii" and (not leaf.get_content_charset() or _is_default(data, options))
        if is_unknown or (is_wide(options) and is_literal and not data.isascii()):
            text = decode(data, _default_charset(options))[0]
        else:
            text = decode(data, charset, "replace")[0]
    except UnicodeError:
        raise wrong_encoding(options) from None
    except LookupError:
        raise BadInputError("the e-mail names an unknown charset") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if str(leaf.get_param("format")).lower() == "flowed":
        return _unflowed(text, deletes_space=str(leaf.get_param("delsp")).lower() == "yes")
    return text


def _unflowed(text: str, *, deletes_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next line of the same quote depth."""
    pieces: list[str] = []
    flowing_depth: int | None = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        content = line[depth:].removeprefix(" ")
        if depth != flowing_depth:
            pieces.append("\n" + (">" * depth + " " if depth else ""))
        flows = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if flows and deletes_space else content)
        flowing_depth = depth if flows else None
    return "".join(pieces)[1:]
