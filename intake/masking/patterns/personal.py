"""E-mail addresses, phone numbers and IP addresses."""

import ipaddress
import re
from collections.abc import Iterator, Sequence

from ...options import PersonalData
from ..finding import Finding

# Not `icon@2x.png`, `react@18.2.0` or `getty@tty1.service`.
_EMAIL = re.compile(
    r"(?<![\w.+%'-])[\w.+%'-]{1,64}+@(?:[\w-]{1,63}+\.){1,8}(?!(?:png|jpe?g|gif|svg|js|service)\b)[^\W\d_]{2,24}+(?![\w-])",
    re.ASCII,
)
# Only with a country code or the usual grouping: a bare run of digits is more often an id or a time.
_PHONE = re.compile(
    r"(?<![\w.:/+-])(?:\+[1-9](?:[ .()/-]{0,2}\d){7,14}"
    r"|(?:1[ -])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}-\d{3}-|\d{3}\.\d{3}\.)\d{4}"
    r"|0[1-9]\d{1,3}[ /]\d{3,4} ?\d{3,4})(?![\w-]|[.:]\d)"
)
_IP = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)|(?<![\w:])(?:[\da-fA-F]{0,4}:){2,7}[\da-fA-F]{1,4}(?![\w:]|\.\d)",
    re.ASCII,
)
_PATTERNS = {"email": _EMAIL, "phone": _PHONE, "ip": _IP}


def find_personal(text: str, kinds: Sequence[PersonalData]) -> Iterator[Finding]:
    for kind in kinds:
        if kind == "email" and "@" not in text:
            continue
        for match in _PATTERNS[kind].finditer(text):
            if kind != "ip" or _names_a_host(match[0]):
                yield Finding(*match.span(), kind)


def _names_a_host(candidate: str) -> bool:
    try:
        address = ipaddress.ip_address(candidate)
    except ValueError:
        return False
    is_scoped_name = not any(map(str.isdigit, candidate))  # such as `Face::add`
    return not (address.is_loopback or address.is_unspecified or is_scoped_name)
