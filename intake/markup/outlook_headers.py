"""The block of sender, date, recipient and subject that Outlook puts above the message that a reply repeats.

Its labels are in the writer's language, so it is known by its values. A list such as "User, Time, Host" has a name and
a date too, and taking it for a block would hide all that follows. So several signs have to agree.
"""

import re
from typing import NamedTuple

_FIELD = re.compile(r"^ ?\*{0,2}([^\W\d_][^\n:：\d]{0,24}+)[:：]\*{0,2}([^\n]*+)\n?(?:[ \r]*+\n)?", re.MULTILINE)
_RULE = re.compile(r"^ ?(?:_{20,100}|-{4,8} ?[^\W\d_][^\n-]{3,50}-{4,8})\s{1,6}\Z", re.MULTILINE)
_ORIGINAL_MESSAGE = re.compile(
    r"^ ?-{2,20} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original) ?-{2}",
    re.MULTILINE | re.IGNORECASE,
)
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e]")
_ADDRESS = re.compile(r"\w@[\w-]++\.\w")
_NAME_AND_ADDRESS = re.compile(r"(?:<|\[mailto:)[^\s@<]++@")
_NAMES = re.compile(r"[^\d=/\\:{}<>_]{1,120}")
_DAY = re.compile(r"(?<!\d)(?:(?:19|20|25)\d\d|\d\d?[./-]\d\d?[./-]\d\d)(?!\d)")
_CLOCK = re.compile(r"(?<![\d.])\d\d?(?:[:h]\d\d|\.\d\d(?![.\d])|[時时시])")
_DATE_WORD = re.compile(r"(?![AP]M\b|UTC|GMT|[A-Z]{1,3}T\b)(?<![^\s\d,.])(?:[^\s\d,.:/()+-]{3,}+|[年月년월])")
_REPLY_PREFIX = re.compile(r"[^\W\d_]{2,4} ?[:：]")
# A block with bare names and a numeric date shows no other sign.
_FROM = frozenset(("from", "von", "de", "van", "da", "fra", "från", "od", "от", "发件人", "寄件者", "差出人"))
_SENT = frozenset(("sent", "gesendet", "envoyé", "enviado", "verzonden", "发送时间"))
_MOST_FIELDS = 5
_LONGEST_VALUE = 300
_LONGEST_DATE = 64
_LONGEST_TO = 4  # "To" is a short word in most languages
_ENOUGH_SIGNS = 3


class _Field(NamedTuple):
    label: str
    value: str


def find_header_block(text: str) -> int | None:
    """Where the first block starts, with the rule above it."""
    announced = _ORIGINAL_MESSAGE.search(text)
    lines = list(_FIELD.finditer(text, 0, announced.start() if announced else len(text)))
    fields = [_Field(line[1].strip("* \xa0").lower(), _cleaned(line[2])) for line in lines]
    for first, line in enumerate(lines):
        end = first + 1
        while end < min(first + _MOST_FIELDS, len(lines)) and lines[end].start() == lines[end - 1].end():
            end += 1
        if end - first > 1 and (signs := _signs(fields[first:end])):
            rule = _RULE.search(text, max(line.start() - 120, 0), line.start())
            if signs + bool(rule) >= _ENOUGH_SIGNS:
                return rule.start() if rule else line.start()
    return announced.start() if announced else None


def _cleaned(value: str) -> str:
    return _INVISIBLE.sub("", value[:_LONGEST_VALUE]).strip()


def _signs(block: list[_Field]) -> int:
    sender, *rest = block
    if sender.label in _FROM and rest[0].label in _SENT:
        return _ENOUGH_SIGNS
    date = next((field for field in rest[:3] if _is_date(field.value)), None)
    if date is None or not _is_people(sender.value):
        return 0
    # Outlook's date is its second line. Programs that put it further down always show the sender's address.
    if date is not rest[0] and not _ADDRESS.search(sender.value):
        return 0
    rest.remove(date)
    if sender.label in _FROM:
        return _ENOUGH_SIGNS
    if not rest or not _is_people(rest[0].value):
        return 0
    return (
        bool(_NAME_AND_ADDRESS.search(sender.value))
        + min(len(_DATE_WORD.findall(date.value)), 2)  # a month and a weekday, written out
        + bool(_ADDRESS.search(rest[0].value))
        + (len(rest[0].label) <= _LONGEST_TO)
        + any(_REPLY_PREFIX.match(field.value) and "://" not in field.value for field in rest[1:])
    )


def _is_date(value: str) -> bool:
    return len(value) <= _LONGEST_DATE and bool(_DAY.search(value) and _CLOCK.search(value))


def _is_people(value: str) -> bool:
    return bool(_ADDRESS.search(value) or _NAMES.fullmatch(value))
