"""Secrets that are known by their own shape or by the syntax around them.

For speed, each pattern begins with a literal. For linear time, it is possessive or bounded.
"""

import re
import string
from collections.abc import Iterator

from .finding import Finding, is_placeholder, looks_generated

_SHORTEST_TOKEN = 20
_IN_TOKEN = (string.ascii_letters + string.digits + "_-").encode()
_TOKEN_MAP = bytes(ord("a") if byte in _IN_TOKEN else ord(" ") for byte in range(256))
_TOKEN = re.compile(
    r"""
    (?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%[23][0-9A-D]))
    (?: (?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])                           # AWS
      | gh[pousr]_\w{20,}+ | github_pat_\w{20,}+                         # GitHub
      | gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}+                              # GitLab
      | (?:xox[abeoprs]|xapp)-\d[\w-]{10,}+                              # Slack
      | [sr]k_(?:live|test)_\w{16,}+ | whsec_\w{20,}+                    # Stripe
      | AIza[\w-]{30,}+ | GOCSPX-[\w-]{20,}+                             # Google
      | sk-(?:(?:ant|proj|svcacct|admin)-[\w-]{20,}+|[A-Za-z\d]{32,}+)   # Anthropic, OpenAI
      | (?:npm|hf)_[A-Za-z\d]{30,}+ | pypi-AgE[\w-]{30,}+                # npm, Hugging Face, PyPI
      | (?:dckr_pat|do[opr]_v1|shp(?:at|ca|ss))_[\w-]{20,}+              # Docker, DigitalOcean, Shopify
      | (?:glsa|sntry[su])_[\w-]{20,}+                                   # Grafana, Sentry
      | AT[AC]TT3[\w=-]{30,}+                                            # Atlassian
      | (?:SK|key-|dapi)[a-f\d]{32}(?![A-Za-z\d])                        # Twilio, Mailgun, Databricks
      | AGE-SECRET-KEY-1\w{50,}+
    )""",
    re.VERBOSE | re.ASCII,
)
_DOTTED_TOKENS = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(eyJ[\w-]{10,}+(?:\.[\w-]{2,}+\.[\w.-]*+(?<!\.)|\.[\w-]{10,}+(?:\.[\w-]++)*+))|eyJ[\w-]++",  # JSON Web Token
        r"(SG\.[\w-]{20,30}+\.[\w-]{30,}+)",  # SendGrid
        r"(ya29\.[\w.-]{20,}+)",  # Google OAuth
        r"(hvs\.[\w-]{24,}+)",  # Vault
        r"hooks\.slack\.com/services/(T\w++/B\w++/\w++)",
        r"/api/webhooks/\d++/([\w-]{60,}+)",  # Discord
    )
)

_KEY_HEADING = re.compile(r"PRIVATE KEY(?: BLOCK)?(?:-----|[-–—]{2})(?!-)|Private-Lines: \d++")
_KEY_END = re.compile(r"[-–—]{2,5} ?(END|BEGIN)|PRIVATE KEY|Private-(MAC|Lines)|\Z")
_BASE64_LINE = re.compile(r"[A-Za-z\d+/=]{16}")
_CUT_OFF_KEY = re.compile(r"(?:(?:[\s>]|\\[nr])*+(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): \S++))++")

_QUOTE = r"\\?[\"'“”‘’]?"
_URL_PASSWORD = (
    r"://[^\s:/\"<>\[]{0,100}+:(?!/|(?:\d++|port)[/?#,;])"
    r"([^\s@\"<>]{1,128}+(?:@[^\s@/\"<>,;?]{0,64}+(?=@)){0,4})@[\w\[$<{/]"
)
_AFTER_SCHEME = (
    rf"authorization{_QUOTE}\]? {{0,3}}[:=,]>? {{0,3}}\[?{_QUOTE}"
    r"(?:basic|bearer|token|negotiate|ntlm|apikey|key|ssws|splunk|bot|oauth) "
    r"(?!(?:auth\w*+|token|header|scheme|realm|access_?token|oauth_\w++=)(?![\w+/=.-]))([\w+/=.~%:|-]{6,}+)(?!\()"
)
_CURL_USER = r"curl (?:(?!curl )[^\n]|(?<=\\)\n){0,400}?(?<=\s)(?:-u ?|--user[ =])[\"']?[^\s:]{0,100}+:([^\s\"']++)"
_MYSQL_PASSWORD = r"mysql(?:dump|admin)? (?:(?!mysql)[^\n|;]){0,200}?(?<= )-p(?!assword)[\"']?([^\s\"']++)"
# These run on the lower-case text. The flag says that only a generated-looking value counts.
_IN_CONTEXT = tuple(
    (kind, re.compile(pattern), strict)
    for kind, pattern, strict in (
        ("url password", _URL_PASSWORD, False),
        ("url password", r"://([\w-]{20,128}+)@", True),
        ("url password", r"jdbc:oracle:\w++:\w++/([^\s@]{1,128}+)@", False),
        ("authorization", _AFTER_SCHEME, False),
        ("authorization", rf"authorization{_QUOTE} {{0,3}}[:=] {{0,3}}{_QUOTE}([\w+/=.~%:|-]{{16,}}+)", True),
        ("authorization", r"bearer ([\w+/=.~%|-]{16,}+)", True),
        ("command line", _CURL_USER, False),
        ("command line", _MYSQL_PASSWORD, False),
        ("command line", r"sshpass -p ?[\"']?([^\s\"']++)", False),
        ("assignment", r"identified (?:with \w++ )?by ['\"‘]([^\n'\"’]{1,128}+)['\"’]", False),
    )
)
_COOKIE_HEADER = re.compile(rf"cookie{_QUOTE} ?: ?([^\n]*+)")
_COOKIE_VALUE = re.compile(r"=([^\s;\"',]{16,}+)")


def find_shapes(text: str, lowered: str) -> Iterator[Finding]:
    yield from _tokens(text)
    if "private" in lowered:
        yield from _private_keys(text)
    for kind, pattern, strict in _IN_CONTEXT:
        for match in pattern.finditer(lowered):
            value = text[match.start(1) : match.end(1)]
            if not is_placeholder(value) and (not strict or looks_generated(value)):
                yield Finding(*match.span(1), kind)
    for header in _COOKIE_HEADER.finditer(lowered):
        for cookie in _COOKIE_VALUE.finditer(text, *header.span(1)):
            if looks_generated(cookie[1]) and not is_placeholder(cookie[1]):
                yield Finding(*cookie.span(1), "cookie")


def _tokens(text: str) -> Iterator[Finding]:
    # Most texts have few long runs of token characters, and `find` reaches them far sooner than a pattern would.
    runs = text.encode("ascii", "replace").translate(_TOKEN_MAP) + b" "
    shortest_run = b"a" * _SHORTEST_TOKEN
    end = 0
    while (start := runs.find(shortest_run, end)) >= 0:
        end = runs.index(b" ", start)
        for match in _TOKEN.finditer(text, start, end):
            yield Finding(*match.span(), "token")
    if end:
        for pattern in _DOTTED_TOKENS:
            yield from (Finding(*match.span(1), "token") for match in pattern.finditer(text) if match[1])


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
