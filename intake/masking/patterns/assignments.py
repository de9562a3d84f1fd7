"""Secrets that are known by their name: `password = ...` and the like, but not the code that handles one."""

import re
from collections.abc import Iterator
from functools import cache

from ..finding import Finding, is_placeholder, looks_generated
from ..lexicon.grammar import ANY_LANGUAGE
from ..lexicon.words import Frequency, is_word
from ..prose.mentions import stands_alone
from ..shapes import CODE, DEFAULT_PASSWORDS, describes_state, is_form_label

_KEY_KINDS = ("api", "access", "private", "account", "auth", "license", "encryption", "signing", "master", "app")
_AFTER_KEY_KIND = "|".join(f"(?<={kind}key)|(?<={kind}[_. -]key)" for kind in (*_KEY_KINDS, "subscription", "client"))

# Each cue, and the pattern for the rest of the name. People choose passwords, so any value counts.
_PASSWORD_NAMES = {
    "pass": r"(?<!nopass)(?:word|wd|phrase|wort|code|"
    r"(?<=[_.]pass)|(?<![a-z]pass)(?=\ ?=|[\"']:)|(?<=[-]pass)(?=[ =])|(?<=storepass)|(?<=keypass)"
    r"|(?<=requirepass)|(?<=sshpass)(?==)|(?<=dbpass)|(?<=userpass)|(?<=adminpass))\d?",
    "pw": r"(?:(?<![a-z]pw)|(?<=rootpw)|(?<=bindpw))",
    "psk": r"(?<![a-z]psk)",
    "psw": r"d?",
    "keymaterial": "",
    "key content": "",
    "pwd": r"(?![=:]\ ?['\"]?/)",
    "secret": r"(?:[_. -]?(?:access[_. -]?)?key(?:_base)?)?",
    **dict.fromkeys(
        ("密码", "パスワード", "contraseña", "contrasena", "пароль", "kennwort", "senha", "wachtwoord"), ""
    ),
    **dict.fromkeys(("motdepasse", "mot_de_passe", "mdp", "haslo", "heslo", "salasana", "sifre", "parola"), ""),
}
# These words have other meanings too, so only a generated-looking value counts.
_TOKEN_NAMES = {
    "token": r"(?<!publickeytoken)",
    "key": rf"(?:{_AFTER_KEY_KIND}|(?<=[?&]key)(?<!ccc\?key)|(?<=client-key)-data)",
    "credential": r"(?!=\S{0,200}?aws4_request)s?",  # but not AWS's signing scope
    "sig": r"(?:(?<=[?&;]sig)|nature(?:(?<=[?&-]signature)|(?<=auth_signature)))",
    "auth": r"(?:(?<=[\"?&]auth)|(?<=\W_auth))",
}
CUES = frozenset((*_PASSWORD_NAMES, *_TOKEN_NAMES))

_QUOTE = r"\\?[\"'“”‘’`]"
_SEPARATOR = rf"""(?:
      (?:{_QUOTE})?\]?[ \t]{{0,40}}+(?P<sign>=>|:=|=(?![=~])|[:：](?![:/])|%3d)[ \t]{{0,40}}+
    | (?P<tag>>)(?=[^<>\n]{{1,256}}+</)                                      # <password>...</password>
    | (?:</name>\s{{0,40}}+<value>|(?:{_QUOTE})?,?\s{{1,40}}+\"?value\"?[=:]\ ?)  # a name, then its value
    | (?P<call>\(|[\"'],\ ?)(?=[\"'])                                        # setPassword("...")
    | (?P<words>\ (?:is|was|ist|lautet):?\ |\ )
)"""

_QUOTED = re.compile(
    r"""\\"([^"\n]*?)\\"|[@bu]?"((?:[^"\\\n]|\\.)*+)"|[buNE]?'((?:[^'\\\n]|\\.)*+)'"""
    r"|[“”]([^“”\n]*+)[“”]|[‘’]([^‘’\n]*+)[‘’]|`([^`\n]*+)`|(?<==)\{((?:[^{}\n]|\}\})*+)\}(?=;)"
)
# A delimiter belongs to the value unless the next field, or nothing, follows it.
_BARE = re.compile(
    r"""["'“‘]?((?:[^\s&;,"'`<\\“”‘’，。]++|[&;,](?![\w .-]{1,40}+[=:]|[\s"'&;,]|\Z)"""
    r"""|\\(?![nr"'])|<(?![/a-z])|(?<=\w)'(?=\w{2}))++)"""
)
_LONGEST_QUOTED = 4096
_JUDGED_CHARS = 200

_NOT_A_VALUE = re.compile(
    r"""(?:yes|no|on|off|ok|string|str|secretstr|text|char|varchar|int|bool|boolean|number|any|object|bytes|new|await
    |function|required|optional|empty|unknown|invalid|incorrect|wrong|missing|expired|error|n/a|not|value|pass|pwd|passwd
    |password|passwort|passphrase|token|self|this|var|val|or|and|let|const|prompt)[?:!]?""",
    re.VERBOSE | re.IGNORECASE,
)
# A name such as `forgot_password` holds a form's text or a switch.
_ABOUT_PASSWORD = re.compile(
    r"(?<![a-z])(?:set)?(?:forgot(?:ten)?|confirm|enter|repeat|retype|wrong|invalid|incorrect|reset|change|show|hide|label|lbl|error|msg"
    r"|require|allow|use|has|ask|prompt|save|remember|missing|empty|weak)[_. -]?(?:your|new)?[_. -]?\Z"
)
_NAME_IN_CODE = re.compile(r"[A-Za-z_$][A-Za-z_$.]*+")
_NEXT_FIELD = re.compile(r"[A-Za-z_][\w.-]*+(?:=[^=]|[=:]\Z)")
_GOES_ON = re.compile(r"[,.]? [\w(=|?+]")
_OPTION = re.compile(r"(?<![\w-])(?:--[\w-]++|-\w*pass(?:word|wd|phrase)?|requirepass|rootpw|bindpw|wpa-psk)\Z")
_ABOUT_OPTION = frozenset(("option", "options", "flag", "argument", "parameter", "switch", "directive", "directives"))
_FOLDER = re.compile(r"/[\w.-]*+/\Z")
_SETTER = re.compile(r"(?:\b(?:set|with)\w*+|\.password|(?:put|set\w*+|define|add\w*+)\( ?[\"'][\w.-]*+)\Z")
_SQL_PASSWORD = re.compile(r"(?:with|encrypted|login|(?:user|role) \S++) password\Z")


def find_assignments(text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    for cue in cues & CUES:
        position = 0
        while name := _name_pattern(cue).search(lowered, position):
            position = name.end()
            if _is_prose(name, text) or _ends_path(name):
                continue
            if value := _secret_after(name, text, is_password=cue in _PASSWORD_NAMES):
                position = value.end
                yield value


@cache
def _name_pattern(cue: str) -> re.Pattern[str]:
    return re.compile(re.escape(cue) + (_PASSWORD_NAMES | _TOKEN_NAMES)[cue] + _SEPARATOR, re.VERBOSE)


def _ends_path(name: re.Match[str]) -> bool:
    """As in `/etc/passwd: denied`."""
    before = name.string[max(name.start() - 30, 0) : name.start()]
    return name["sign"] == ":" and _FOLDER.search(before) is not None


def _is_prose(name: re.Match[str], text: str) -> bool:
    """A word of its own before a colon or a verb is judged as a part of its sentence."""
    if name["sign"] not in (":", "：") and name["words"] in (None, " "):
        return False
    word = re.match(r"\w++", name[0])
    if (
        not word
        or word[0].startswith(("secret", "key", *_TOKEN_NAMES))
        or name.string[name.start() - 1 : name.start()].isalnum()
    ):
        return False
    is_literal = name["sign"] is not None and text.startswith(("'", '"'), name.end())
    return not is_literal and stands_alone(text, name.start(), name.start() + word.end())


def _is_text_about_password(name: re.Match[str], value: str, text: str, start: int) -> bool:
    """Whether the value is a form's label or a state, as in `forgot_password: Reset it` or `password: expired`."""
    may_be_state = name["sign"] in (":", "：") and is_word(value) and value.lower() not in DEFAULT_PASSWORDS
    if is_form_label(value) or (may_be_state and describes_state(value, ANY_LANGUAGE)):
        return True
    if any(map(str.isdigit, value)) and " " not in value:
        return False
    line = text[start : start + 60].partition("\n")[0]
    if re.fullmatch(r"[^\W\d_]++(?:[ '’-][^\W\d_]++)++[.:!?]?\s*+", line) and is_form_label(line):
        return True
    return bool(_ABOUT_PASSWORD.search(name.string[max(name.start() - 20, 0) : name.start()]))


def _secret_after(name: re.Match[str], text: str, *, is_password: bool) -> Finding | None:
    start = name.end()
    quoted = _QUOTED.match(text, start, start + _LONGEST_QUOTED)
    match = quoted or _BARE.match(text, start, start + _JUDGED_CHARS)
    if not match:
        return None
    start, end = match.span(match.lastindex or 0)
    value = text[start:end] if quoted else _without_closers(text[start:end])
    if not value or is_placeholder(value) or _NOT_A_VALUE.fullmatch(value):
        return None
    if is_password and _is_text_about_password(name, value, text, start):
        return None
    if not (_is_literal(value) if quoted or name["tag"] else not _is_code_or_prose(name, value, text, start)):
        return None
    if not _is_named_secret(name, value, is_password=is_password, quoted=bool(quoted)):
        return None
    if not quoted and end == name.end() + _JUDGED_CHARS and (whole := _BARE.match(text, name.end())):
        value = _without_closers(whole[1])
    return Finding(start, start + len(value), "assignment")


def _without_closers(value: str) -> str:
    value = value.rstrip(".,;")
    for opener, closer in ("{}", "[]", "()", "<>"):
        if opener not in value:
            value = value.rstrip(closer)
    return value


def _is_literal(value: str) -> bool:
    """Not what lies between two strings, as in `"password: " + password + "!"`."""
    return not value.startswith((" ", "+", ",", ")", ";", ".$", '".', '"+', '" ', "'+", "' +", "'."))


def _is_code_or_prose(name: re.Match[str], value: str, text: str, start: int) -> bool:
    end = start + len(value)
    if CODE.match(value) or (text.startswith(" ($", end)):
        return True
    spaced = text[start - 1] in " \t"
    if spaced and (value[0] == "-" or _NEXT_FIELD.match(value)):  # the value was left empty
        return True
    if not (spaced and _NAME_IN_CODE.fullmatch(value)):
        return False
    if text.startswith((";", ")", ",\n"), end):
        return True
    return name["sign"] is not None and len(value) < 12 and _GOES_ON.match(text, end) is not None


def _is_named_secret(name: re.Match[str], value: str, *, is_password: bool, quoted: bool) -> bool:
    """Whether the name, as it is joined to the value, says that this is a secret."""
    if name["words"] or name["call"]:
        joint = name.start("words" if name["words"] else "call")
        before = name.string[max(joint - 60, 0) : joint]
        if name["call"]:
            return bool(_SETTER.search(before)) and (is_password or looks_generated(value))
        if name["words"] != " ":  # "my password is ..."
            return (is_password and (quoted or _has_letter_and_digit(value))) or looks_generated(value)
        if not (_OPTION.search(before) or (quoted and _SQL_PASSWORD.search(before))):
            return False
        if not quoted and (
            not value.isascii() or value[0] in "(/" or is_word(value, Frequency.FUNCTION_WORD) or value in _ABOUT_OPTION
        ):
            return False  # a sentence about the option
    return is_password or looks_generated(value)


def _has_letter_and_digit(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))
