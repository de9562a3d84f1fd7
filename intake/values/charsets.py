"""Bytes to text as browsers and mail programs do it: a byte-order mark wins, and a label means its usual superset."""

import codecs
from typing import Any, cast

import webencodings

_whatwg = cast("Any", webencodings)
# The standard's decoders for these are wider than the codecs that webencodings picks.
_WIDER = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}


def codec_name(label: str) -> str:
    """Python's codec for a WHATWG label, or for a name of its own such as cp850. Raises LookupError."""
    known = _whatwg.lookup(label) if label.isascii() else None
    if known is not None and known.name not in ("replacement", "x-user-defined"):
        return _WIDER.get(known.name) or known.codec_info.name
    try:
        "a".encode(label)  # refuses codecs that are not for text, such as base64
    except ValueError:
        raise LookupError(label) from None
    return codecs.lookup(label).name


def decode(data: bytes, label: str, errors: str = "strict") -> tuple[str, str]:
    """The text without its mark, and the name of the codec that read it. Raises LookupError and UnicodeError."""
    name = codec_name(label)
    if name.startswith("utf-32"):  # its mark begins with that of UTF-16
        return data.decode(name, errors).removeprefix("\ufeff"), name
    text, encoding = _whatwg.decode(data, _whatwg.Encoding(name, codecs.lookup(name)), errors)
    return text, encoding.name if encoding.name == name else encoding.codec_info.name
