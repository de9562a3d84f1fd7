"""Passwords that are not called one: `admin / secret`, a column of a table, or "I log in with X"."""

import re
from collections.abc import Iterator
from functools import cache

from ..finding import Finding
from ..lexicon.grammar import ANY_LANGUAGE, is_said_to_be_entered
from ..lexicon.languages import ENGLISH, any_of, entries
from ..shapes import (
    DEFAULT_PASSWORDS,
    Shape,
    describes_state,
    is_descriptive,
    is_form_label,
    is_plain,
    is_unlike_a_name,
    looks_chosen,
    shape_of,
)
from .mentions import Mention
from .terms import without_punctuation

_USER = r"[\"'`]?(?P<user>[^\W_][\w.@\\+-]{0,63}+)[\"'`]?"
_VALUE = r"[\"'`“]?(?P<value>[!#-&(-_a-~¡-ɏ\u0370-ԯ]{3,64}+)"
_SLASH = re.compile(rf" / {_VALUE}(?! / )")
_USER_BEFORE_SLASH = re.compile(rf"(?<![^\s(:：]){_USER}\Z")
_ANNOUNCED = rf"(?:entials|s| details| info| data)?(?: are| is| with| using| as)?(?: ?[:=-])?\s{{1,3}}{_USER}"
_ANY_JOINT = r"(?:[/:](?!/)| [:|-] |,? (?:and|with|using) |, )"
_CHOSEN, _MIXED, _NON_WORD = range(3)
_SHORT_LABELS = (" p:", "\np:", "\tp:")
# The cue, the pattern between it and the value, and the least password-like kind of value that is masked there.
_RULES = (
    *((cue, rf"{_ANNOUNCED}[/:](?!/)", _NON_WORD) for cue in ("cred", "login")),
    *((cue, _ANNOUNCED + _ANY_JOINT, _CHOSEN) for cue in ("cred", "login", "logon", "account", "zugangsdaten")),
    *((cue, rf"(?<![a-z]{cue}):? {_USER} ?[/:] ?", _NON_WORD) for cue in ("u/p", "l/p", "un/pw")),
    *((cue, rf"{_USER},? (?:with|using) ", _MIXED) for cue in ("in as ", "on as ")),
    *((cue, rf"{_USER}[/:](?!/)", _CHOSEN) for cue in ("in with ", "in as ", "in using ")),
    ("admin/", r"(?<![^\s(]admin/)(?![^\s/]{0,64}+/)", _CHOSEN),
    ("@", r"(?<=\w@)[a-z\d-]{1,40}+(?:\.[a-z]{2,20}+){1,3}[:/](?![^\s/]{0,64}+/)", _CHOSEN),
    *((cue, " ?", _NON_WORD) for cue in _SHORT_LABELS),
)
_LOGIN_VERBS = frozenset(entries("opens"))
_WIFI = frozenset(("wifi", "wi-fi", "wlan", "ssid", "wpa", "hotspot"))
_TYPED = re.compile(
    r"(?<![^\s(\"'“「：])(?!(?i:ctrl|alt)\+)(?=[^\s\d]{3,30}+\d)[^\W_][\w!#$%&*@?+.^~-]{7,39}+(?![^\s,)\"'”」])"
)
CUES = frozenset((" / ", *_LOGIN_VERBS, *_WIFI, *(cue for cue, _, _ in _RULES)))
_SHORT_USER_LABEL = re.compile(r"(?<!\w)[ul]: ?\S++[\s,/]*+\Z")
_DIGIT = re.compile("[0-9]")
_AFTER_USER = re.compile(r"(?:credentials|details)(?: are)?:?\s++\S++(?: and |\n)\Z")
_NAMES_USER = re.compile(r" (?:and (?:my |the )?(?:\w++ )?pass|as (?:my |the )?user|account|user)")
_LONGEST_ROW_CHARS = 400

_IS, _AND = any_of(entries("copulas")), any_of(entries("conjunctions"))
_KEY = any_of(set(entries("codes")) - {"code", "number", "nummer"})
_KEY_IS = re.compile(
    rf"\b(?<!licen[cs]e )(?<!product )(?<!serial ){_KEY}(?: (?:on|for) [a-z ]{{1,25}}?)?(?: {_IS}:?| ?[:：]) ?\Z"
)
_USER_WORD = re.compile(any_of(entries("users")))
_HEADING = re.compile(rf"{_USER_WORD.pattern}[\w ]{{0,7}}?(?: ?[/:&+,|／・和と] ?| {_AND} )\Z")
_HEADED_PAIR = re.compile(
    rf"(?P<link>(?:\)? ?[:：=-]|(?: for [\w -]{{1,30}}?)? ?{_IS}[:：]?| for [\w -]{{1,30}}:)?)\s{{0,3}}"
    rf"{_USER}(?P<joint> ?[/:|／，、] ?|, | - | {_AND} ){_VALUE}"
)
_LOGIN = re.compile(rf"(?<![a-z]){any_of((*entries('logins'), *entries('users')))}[^.!?\n]*+\n?\Z")
_LOGIN_NOUN = any_of(set(entries("logins")) - {"access", "auth", "connect"})
_LOGIN_LINK = any_of((*entries("copulas", (ANY_LANGUAGE,)), "with", "using", "as"))
_ANNOUNCED_LOGIN = re.compile(
    rf"{_LOGIN_NOUN}\w{{0,8}}(?: details| for [\w ]{{1,30}}?)?(?: ?[:：]| {_LOGIN_LINK})?\s{{1,3}}\Z"
)


def find_logins(text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    if " / " in cues:
        yield from _around_slashes(text, lowered)
    if cues_found := (cues & _LOGIN_VERBS) | (cues & _WIFI):
        yield from _near_cues(text, lowered, cues_found)
    for cue, pattern, weakest in _RULES:
        for match in _rule(cue, pattern).finditer(lowered) if cue in cues else ():
            reach_start = max(match.start() - 70, 0)
            if cue in _SHORT_LABELS and not _SHORT_USER_LABEL.search(lowered, reach_start, match.start()):
                continue
            if _is_strong_enough(value := _value(text, match), weakest):
                yield _finding(match, value)


def _near_cues(text: str, lowered: str, cues_found: set[str]) -> Iterator[Finding]:
    """What someone logs in or opens a file with, and "the key" of a Wi-Fi network."""
    read = 0
    for position in sorted(match.start() for cue in cues_found for match in re.finditer(cue, lowered)):
        start = max(read, position - 50)
        for match in _TYPED.finditer(text, start, position + 140) if _DIGIT.search(text, start, position + 120) else ():
            start, value = match.start(), match[0].rstrip(".?")
            if start > position + 100:
                break
            read = end = start + len(value)
            if not is_plain(value) or lowered.endswith(("fails with ", "failed with "), 0, start):
                continue
            if (shape := shape_of(value)) in (Shape.NONE, Shape.HIDDEN):
                continue
            if not cues_found.isdisjoint(_WIFI) and _KEY_IS.search(lowered, max(start - 50, 0), start):
                is_password = shape is not Shape.NAME or value.isalnum()
            elif is_said_to_be_entered(lowered, start, end) or _AFTER_USER.search(lowered, max(start - 70, 0), start):
                is_password = shape is Shape.STRONG or (shape is Shape.MIXED and is_unlike_a_name(value))
            else:
                continue
            if is_password and not _NAMES_USER.match(lowered, end):
                yield Finding(start, end, "password")


@cache
def _rule(cue: str, pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(cue) + pattern + _VALUE)


def _is_strong_enough(value: str, weakest: int) -> bool:
    if not is_plain(value):
        return False
    shape = shape_of(value)
    if shape is Shape.MIXED:
        return weakest >= _MIXED or looks_chosen(value)
    return shape is Shape.STRONG or (weakest == _NON_WORD and _is_non_word(value))


def after_heading(text: str, lowered: str, mention: Mention) -> list[Finding] | None:
    """For "user/password: ...". None where the mention is no such heading."""
    match = _HEADED_PAIR.match(lowered, mention.end)
    if not match or not _HEADING.search(lowered, max(mention.start - 30, 0), mention.start):
        return None
    if _USER_WORD.fullmatch(match["user"].removesuffix("name")):  # the first label of a form
        return None
    value = _value(text, match)
    shape = shape_of(value)
    if shape is Shape.WORD:
        is_pair = match["joint"].strip() in ("/", ":") and not describes_state(match["user"], mention.language)
        is_password = is_pair and (value.lower() == match["user"] or not is_descriptive(value, mention.language))
    else:
        is_password = shape is not Shape.NONE and not describes_state(value, mention.language)
    if match["joint"].strip() not in ("/", ":") and (not match["link"] or shape is Shape.NAME):
        is_password = shape is Shape.STRONG  # not "user/password authentication and Kerberos"
    is_password |= value.lower() in DEFAULT_PASSWORDS and bool(match["link"])
    return [_finding(match, value)] if is_password and not value.startswith(":") and not is_form_label(value) else None


def _around_slashes(text: str, lowered: str) -> Iterator[Finding]:
    for match in _SLASH.finditer(lowered):
        user = _USER_BEFORE_SLASH.search(lowered, max(match.start() - 66, 0), match.start())
        value = _value(text, match)
        if not user or text.startswith(":", match.start("value") + len(value)):
            continue
        name = user["user"]
        lead = lowered[max(user.start() - 60, 0) : user.start()]
        is_account = "@" in name or name in ("admin", "root", "administrator")
        if not _is_strong_enough(value, _NON_WORD) and not (value.isdigit() and len(value) >= 6 and not name.isdigit()):
            continue
        is_announced = _ANNOUNCED_LOGIN.search(lead) and not describes_state(name, ENGLISH)
        if is_announced or (is_account and text[match.end() : match.end() + 1] in "\r\n"):
            is_password = True
        elif shape_of(value) is Shape.MIXED and (is_account or (_LOGIN.search(lead) and value[-2:].isdigit())):
            is_password = shape_of(name) is not Shape.NONE or is_account
        else:
            is_password = _is_strong_enough(value, _CHOSEN) and (
                shape_of(value) is Shape.STRONG or text[user.start()].islower()
            )
        if is_password:
            yield _finding(match, value)


def password_column(text: str, lowered: str, mention: Mention) -> tuple[list[Finding], int] | None:
    """The passwords under a table's heading, and where the table ends."""
    start = max(mention.start - _LONGEST_ROW_CHARS, 0)
    start = text.rfind("\n", start, mention.start) + 1 or start
    end = text.find("\n", mention.end, mention.end + _LONGEST_ROW_CHARS)
    before, after = text[start : mention.start], text[mention.end : max(end, 0)]
    separator = next((sign for sign in "|\t;," if before.rstrip(" ").endswith(sign)), None)
    fills_cell = after.strip(" \r")[:1] in ("", separator)
    if end < 0 or not separator or not fills_cell or not _USER_WORD.search(lowered, start, end):
        return None
    index, width = before.count(separator), before.count(separator) + after.count(separator)
    findings: list[Finding] = []
    while end >= 0:
        start, end = end + 1, text.find("\n", end + 1, end + _LONGEST_ROW_CHARS)
        cells = text[start : end if end >= 0 else start + _LONGEST_ROW_CHARS].split(separator)
        if len(cells) != width + 1 or is_form_label(value := cells[index].strip()):
            break
        if shape_of(value) in (Shape.STRONG, Shape.MIXED, Shape.DIGITS) or _is_non_word(value):
            position = start + sum(len(cell) + 1 for cell in cells[:index]) + cells[index].index(value)
            findings += [Finding(position, position + len(value), "password")] * (" " not in value)
    return findings, start


def _is_non_word(value: str) -> bool:
    return shape_of(value) is Shape.NON_WORD and not describes_state(value, ANY_LANGUAGE) and not is_form_label(value)


def _value(text: str, match: re.Match[str]) -> str:
    return without_punctuation(text[match.start("value") : match.end("value")])


def _finding(match: re.Match[str], value: str) -> Finding:
    return Finding(match.start("value"), match.start("value") + len(value), "password")
