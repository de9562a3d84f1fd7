"""Passwords among a command's arguments."""

import re
from collections.abc import Iterator
from functools import cache

from ..finding import Finding, is_placeholder
from ..lexicon.words import Frequency, is_word
from ..shapes import Shape, shape_of

_VALUE = r"""(?:"([^"\n]{1,256}+)"|'([^'\n]{1,256}+)'|[“‘]([^”’\n]{1,256}+)[”’]|((?!-)[^\s"'`;|<>]{1,256}+))"""
_WORD = r"""(?:"[^"\n]{0,100}+"|'[^'\n]{0,100}+'|[^\s/"'-]\S{0,100}+)"""
_SWITCHES = r"""(?:[/-](?:[^\s"]|"[^"\n]{0,100}+"){1,100}+ ++){0,6}+"""
_MORE = r"(?:(?!{program})[^\n|;&]|(?<=[\\^`])\n|(?<=\S)[;&|](?=\S)){{0,400}}?(?<=\s)"


def _after_user(options: str, separator: str) -> str:
    user = rf"""[^\s{separator}"']{{0,100}}+{separator}"""
    return rf"""{options}(?:"{user}([^"\n]{{1,256}}+)"|'{user}([^'\n]{{1,256}}+)'|{user}["']?([^\s"']{{1,256}}+))"""


# Programs, and what stands between a later argument's start and the secret. Case counts: `-P` is often a port.
_OPTIONS = {
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump": "-p(?!ass[wW]ord|ort)",
    "7z 7za 7zz rar unrar": "-h?p",
    "sqlcmd osql isql bcp tsql zip unzip ipmitool mosquitto_pub mosquitto_sub": "-P ?",
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh beeline sshpass psexec psexec64 paexec "
    "rdesktop useradd usermod racadm rabbitmqadmin couchbase-cli cypher-shell impala-shell hydra crackmapexec": "-p ?",
    "redis-cli valkey-cli keydb-cli": "(?:-a|AUTH|auth) ",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami": "-w ?",
    "add-generic-password add-internet-password": "-w ",
    "unlock-keychain create-keychain": "-p ",
    "ldappasswd": "-[was] ",
    "slappasswd": "-s ",
    "plink pscp psftp putty": "-pw ",
    "ssh-keygen": "-[NP] ",
    "snmpwalk snmpget snmpset snmpbulkwalk": "-[cAX] ",
    "openssl": "(?:-k |(?<=-pass )pass:|(?<=-passin )pass:|(?<=-passout )pass:|(?<=-password )pass:)",
    "schtasks": "(?i:/r?p) ",
    "wmic cmdkey xfreerdp wfreerdp netdom winrs": "(?i:[/-](?:p|pd|pass|password[do]?)):",
    "signtool certutil taskkill tasklist systeminfo": "(?i:[/-]p) ",
    "dsadd dsmod": "-pwd ",
    "nmcli": r"(?:password|\S{1,30}\.psk) ",
    "netsh": "key(?:[Mm]aterial)?=(?!clear)",
    "iwconfig": "key (?:s:)?",
    "manage-bde": "(?i:-(?:rp|recoverypassword)) ",
    "db2": "(?i:using) ",
    "curl": "(?:--pass|--oauth2-bearer) ",
}
_USERS = {
    "curl": _after_user("(?:-[uU] ?|--(?:proxy-)?user[ =])", ":"),
    "http https ab": _after_user("(?:-[aA] |--auth[ =])", ":"),
    "smbclient rpcclient smbcacls winexe net": _after_user("(?:-U ?|--user[ =])", "%"),
    "lftp": _after_user("-u ?", ","),
    "sqlplus sqlldr expdp impdp rman exp imp": r"""(?:userid=)?["']?(?!mm/)[A-Za-z]\w{0,60}+/"""
    r"""(?:\\?"([^"\n]{1,99}?)\\?"|([^\s@/"']{1,99}+)(?!/))""",
}
# Programs, and all that stands between the name and the secret.
_POSITIONS = {
    "net": rf"(?i: use (?:[a-z]: |\* )?{_SWITCHES}\"?\\\\(?:[^\"\n]{{1,200}}+\"|\S++) ++{_SWITCHES}"
    rf"| user {_SWITCHES}{_WORD} (?={_WORD}(?: /|[ \r]*+(?:\n|\Z))))(?!/)",
    "htpasswd": r" (?:-\w++ ){0,3}-(?:(?=\w{0,4}n)\w{0,4}b\w{0,4}|"
    r"\w{0,4}b\w{0,4}(?: -\w++){0,3} \S{1,200}+) \S{1,99}+ ",
    "rabbitmqctl": rf" (?:add_user|change_password|authenticate_user) {_WORD} ",
    "mysqladmin": r" [^\n]{0,100}?(?<= )password ",
    "kinit": r" [^\n<]{1,100}+<<< ?",
    "sudo": r" -\w{0,3}S [^\n<]{1,100}+<<< ?",
    "smbclient": r" (?://|\\\\)\S{1,200}+ ",
    "rasdial": rf" {_WORD} {_WORD} ",
    "openssl passwd": r" (?:-salt \S++ |-\w++ ){1,4}+",
    "dscl": r" \S++ -passwd /\S++ ",
    "defaultpassword": r"(?i: (?:/t \w++ )?/d )",  # reg add
    "username": r" \S{1,64}+ (?:privilege \d++ )?(?:secret|password) \d ",  # Cisco
    "enable secret": r" (?:\d )?(?=\S++[ \r]*+(?:\n|\Z))",
    "wpa_passphrase": rf" {_WORD} ",
    "convertto-securestring": r"(?i: (?:-(?:string|asplaintext|force) )*+)(?!\$)",
    "alias set": rf" {_WORD} https?://\S++ {_WORD} ",  # MinIO
    "machine": r" \S++\s++login \S++\s++password ",  # .netrc
}
_PIPED = re.compile(
    r"""\| ?(?:sudo )?(?:(?P<pair>chpasswd)|sudo -\w{0,3}S|passwd|smbpasswd|kinit|su |cryptsetup|realm join"""
    r"""|(?:[^\n|]){0,200}?--pass(?:word-stdin|phrase-fd))"""
)
_ECHO = re.compile(rf"(?:echo|printf) (?:-\w+ )?{_VALUE} ?\Z")
_QUOTED_BEFORE = re.compile(r"""["']([^"'\n]++)["'] ?\Z""")
_PIPE_CUES = frozenset(("echo ", "printf "))
# Any other program that is given a user and a password.
_PASSWORD_OPTION = re.compile(rf" -[pP] {_VALUE}")
_LOGIN = re.compile(r"(?: (?:-[uU]|--user(?:name)?)[ =]?\S|\blogin\b)")
_TAKES_NO_PASSWORD = re.compile(r"\b(?:run|create|ssh|scp|psql|pg_\w+|mkdir|ps|compose|top|lsof|mysql\w*+|git|tmux)\b")
_PROSE = re.compile(r" (?:the|is|and|or|not|but|if|when|option|flag|arguments?|parameter|switch)\b(?![\w/.-]\w)")


def _by_program() -> dict[str, list[tuple[str, bool]]]:
    """Each pattern, and whether other arguments may come before it."""
    rules = {program: [(pattern + _VALUE, False)] for program, pattern in _POSITIONS.items()}
    for table, value in ((_OPTIONS, _VALUE), (_USERS, "")):
        for programs, pattern in table.items():
            for program in programs.split():
                rules.setdefault(program, []).append((pattern + value, True))
    return rules


_RULES = _by_program()
_PROGRAMS = {program + ending: program for program in _RULES for ending in (" ", ".exe ")}
CUES = frozenset((*_PROGRAMS, *_PIPE_CUES, "convertto-securestring", " -p "))


def find_in_commands(text: str, lowered: str, cues: set[str]) -> Iterator[Finding]:
    for cue in cues & _PROGRAMS.keys():
        for name in _name_pattern(cue).finditer(lowered):
            for pattern in _argument_patterns(_PROGRAMS[cue]):
                if (match := pattern.match(text, name.end() - 1)) and not _is_prose(match):
                    yield from _secret(match)
    if cues & _PIPE_CUES:
        yield from _piped(text)
    if "convertto-securestring" in cues:
        for pipe in re.finditer(r"\| ?convertto-securestring", lowered):
            if piped := _QUOTED_BEFORE.search(text, max(pipe.start() - 200, 0), pipe.start()):
                yield from _secret(piped)
    if " -p " in cues:
        yield from _given_with_user(text)


@cache
def _name_pattern(cue: str) -> re.Pattern[str]:
    literal = re.escape(cue)
    return re.compile(rf"{literal}(?<![\w.-]{literal})")


@cache
def _argument_patterns(program: str) -> list[re.Pattern[str]]:
    # A search ends where the program is named again, so that hostile text is not read many times.
    more = _MORE.format(program=rf"(?<=\s){re.escape(program)} (?!-)")
    return [re.compile(more * has_more + pattern) for pattern, has_more in _RULES[program]]


def _is_prose(match: re.Match[str]) -> bool:
    """As in "run zip with the -P option"."""
    value = match[match.lastindex or 0]
    if match[0].endswith(("'", '"')):
        return False
    words = re.sub(r"\"[^\"]*+\"|'[^']*+'", "", match[0])
    return bool(_PROSE.search(words)) or value > "\u0370" or is_word(value, Frequency.FUNCTION_WORD)


def _secret(match: re.Match[str]) -> Iterator[Finding]:
    group = match.lastindex or 0
    if not is_placeholder(match[group]):
        yield Finding(*match.span(group), "command line")


def _piped(text: str) -> Iterator[Finding]:
    for pipe in _PIPED.finditer(text):
        if echo := _ECHO.search(text, max(pipe.start() - 200, 0), pipe.start()):
            for finding in _secret(echo):
                user_length = text.find(":", finding.start, finding.end) + 1 - finding.start if pipe["pair"] else 0
                if user_length >= 0 and not is_placeholder(text[finding.start + user_length : finding.end]):
                    yield finding._replace(start=finding.start + user_length)


def _given_with_user(text: str) -> Iterator[Finding]:
    for option in _PASSWORD_OPTION.finditer(text):
        before = text[max(option.start() - 200, 0) : option.start()].replace("\\\n", " ").rpartition("\n")[2]
        command = re.split(r"[|;&] ", before)[-1]
        rest = text[option.end() : option.end() + 100].partition("\n")[0]
        value = option[option.lastindex or 0]
        if not _LOGIN.search(command + rest) or re.fullmatch(r"[\d.:/-]++(?:tcp|udp)?", value):
            continue
        shape = shape_of(value)
        is_likely = shape in (Shape.MIXED, Shape.NON_WORD) and not _TAKES_NO_PASSWORD.search(command)
        if is_likely or shape is Shape.STRONG or "login" in command:
            yield from _secret(option)
