"""Secrets that are known by the syntax around them.

For speed, each pattern begins with a literal. For linear time, it is possessive or bounded.
"""

import re
from collections.abc import Iterator

from ..finding import Finding, is_placeholder, looks_generated

_KEY_HEADING = re.compile(r"PRIVATE KEY(?: BLOCK)?(?:-----|[-–—]{2})(?!-)|Private-Lines: \d++")
_KEY_END = re.compile(r"[-–—]{2,5} ?(END|BEGIN)|PRIVATE KEY|Private-(MAC|Lines)|\Z")
_BASE64_LINE = re.compile(r"[A-Za-z\d+/=]{16}")
_CUT_OFF_KEY = re.compile(r"(?:(?:[\s>]|\\[nr])*+(?:[A-Za-z\d+/=]{16,}+|(?:Proc-TermType|DEK-Info|Version): \S++))++")

_QUOTE = r"\\?[\"'“”‘’]?"
_URL_PASSWORD = (
    r"://[^\s:/\"<>\[]{0,100}+:(?!/|(?:\d++|port)[/?#,;](?![^\s/?=@]{1,64}+@[\w.-]++:\d)|\d++@\d++(?!\.))"
    r"([^\s@\"]{1,128}+(?:@[^\s@/\"<>,;?]{0,64}+(?=@)|@\w{1,64}+/[^\s@/\"<>,;?]{1,64}+(?=@[a-z])){0,4})@[\w\[$<{/]"
)
_AFTER_SCHEME = (
    rf"authorization{_QUOTE}\]? {{0,3}}[:=,]>? {{0,3}}\[?{_QUOTE}"
    r"(?:basic|bearer|token|negotiate|ntlm|apikey|key|ssws|splunk|bot|oauth) "
    r"(?!(?:auth\w*+|token|header|scheme|realm|access_?token|oauth_\w++=)(?![\w+/=.-]))([\w+/=.~%:|-]{6,}+)(?!\()"
)
_WITHOUT_SCHEME = rf"authorization{_QUOTE} {{0,3}}[:=] {{0,3}}{_QUOTE}(?!aws4)([\w+/=.~%:|-]{{16,}}+)(?!\()"
_CALLS_WITH_USER = ("auth(", "auth=(", "networkcredential(", ".login(")
_SECOND_STRING = r" ?[\"'][^\"'\n]{1,64}+[\"'], ?[\"'](?!pass(?:word)?[\"'])([^\"'\n]{1,128}+)[\"']"
_ORACLE_LOGIN = r"conn(?:ect)? [a-z]\w{0,30}+/([^\s@/]{1,64}+)(?:@\w| as sys)"
_IDENTIFIED_BY = (
    r"identified (?<!revision identified )(?<!index\sidentified )"
    r"(?:with \w++ )?by ['\"‘]([^\n'\"’]{1,128}+)['\"’]"
)
# The cue, the kind, a pattern for the lower-case text, and whether only a generated-looking value counts.
_RULES = tuple(
    (cue, kind, re.compile(pattern), strict)
    for cue, kind, pattern, strict in (
        ("://", "url password", _URL_PASSWORD, False),
        ("://", "url password", r"://(?<!wasb://)(?<!wasbs://)(?<!abfs://)(?<!abfss://)([\w-]{20,128}+)@", True),
        ("jdbc:oracle:", "url password", r"jdbc:oracle:\w++:\w++/([^\s@]{1,128}+)@", False),
        ("@tcp(", "url password", r":(?<=\w:)([^\s:]{1,128}?)@tcp\(", False),  # Go's MySQL driver
        ("wifi:", "password", r"wifi:(?:[tsh]:[^;\n]{0,64}+;){0,3}p:((?:[^;\\\n]|\\.){1,128}+);", False),  # a QR code
        ("otpauth-migration:", "token", r"otpauth-migration://offline\?data=([\w%+/=]++)", False),
        ("hooks.slack.", "token", r"hooks\.slack\.com/services/(t\w++/b\w++/\w++)", False),
        ("/api/webhooks/", "token", r"/api/webhooks/\d++/([\w-]{60,}+)", False),  # Discord
        ("authorization", "authorization", _AFTER_SCHEME, False),
        ("authorization", "authorization", _WITHOUT_SCHEME, True),
        ("bearer ", "authorization", r"bearer ([\w+/=.~%|-]{16,}+)", True),
        ("identified ", "assignment", _IDENTIFIED_BY, False),
        ("identified ", "assignment", r"identified by ([\w#$!@]{1,64}+)(?:;| default | account | replace )", False),
        *((call, "assignment", re.escape(call) + _SECOND_STRING, False) for call in _CALLS_WITH_USER),
        ("password(", "assignment", r"password\((?<=[ =]password\()'([^'\n]{1,128}+)'\)", False),  # MySQL
        ("*'", "assignment", r"password ?= ?\*++'([^\s';\"]{1,128}+)", False),  # a stored mask that ended at a quote
        ("conn", "command line", _ORACLE_LOGIN, False),
        ("cookie", "cookie", r"cookie(?: value)?(?: is| was):? [\"']?([\w%.=+/-]{16,}+)(?<!\.)", True),
        ("sessid", "cookie", r"phpsessid=([\w%-]{8,}+)", True),
        ("sessionid", "cookie", r"(?:jsessionid|asp\.net_sessionid)=([\w%.!-]{8,}+)", True),
    )
)
_COOKIE_HEADER = re.compile(rf"(?:cookies?{_QUOTE} ?[:=] ?|--cookie | -b (?=\$?[\"']?[\w.-]{{1,64}}+=))([^\n]*+)")
_COOKIE_VALUE = re.compile(r"(?<![\w.-])([\w.-]{1,64}+)=(?![\[(])([^\s;\"',]{6,}+)")
_SESSION_COOKIE = re.compile(r"sess|sid\b|auth|token|jwt|login|remember|csrf|xsrf", re.IGNORECASE)


CUES = frozenset((*(cue for cue, *_ in _RULES), "private key", "private-lines", "cookie", " -b "))


def find_by_syntax(text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    if "private key" in cues or "private-lines" in cues:
        yield from _private_keys(text)
    if "cookie" in cues or " -b " in cues:
        yield from _cookies(text, lowered)
    for cue, kind, pattern, strict in _RULES:
        for match in pattern.finditer(lowered) if cue in cues else ():
            value = text[match.start(1) : match.end(1)]
            if not is_placeholder(value) and (not strict or looks_generated(value)):
                yield Finding(*match.span(1), kind)


def _cookies(text: str, lowered: str) -> Iterator[Finding]:
    for header in _COOKIE_HEADER.finditer(lowered):
        for cookie in _COOKIE_VALUE.finditer(text, *header.span(1)):
            name, value = cookie.groups()
            is_session = _SESSION_COOKIE.search(name) and (len(value) >= 12 or any(map(str.isdigit, value)))
            if (is_session or (len(value) >= 16 and looks_generated(value))) and not is_placeholder(value):
                yield Finding(*cookie.span(2), "cookie")


def _private_keys(text: str) -> Iterator[Finding]:
    for heading in _KEY_HEADING.finditer(text):
        start = heading.end()
        if "END " in text[max(heading.start() - 16, 0) : heading.start()]:
            continue
        end = _KEY_END.search(text, start)
        if end and (end[1] == "END" or end[2] == "MAC"):
            if _BASE64_LINE.search(text, start, end.start()):  # else it is code that names both markers
                yield Finding(start, end.start(), "private key")
        elif key := _CUT_OFF_KEY.match(text, start):
            yield Finding(*key.span(), "private key")
