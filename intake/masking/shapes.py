"""How much a value looks like a password, whatever stands around it."""

import re
from enum import IntEnum, auto

from .finding import is_placeholder
from .lexicon.grammar import stems
from .lexicon.languages import ENGLISH, Language, any_of, entries
from .lexicon.words import Frequency, fold, is_word


class Shape(IntEnum):
    STRONG = auto()
    """With a symbol that names and numbers lack: `Otter!42`."""
    MIXED = auto()
    """Letters and digits: `otter42`."""
    NAME = auto()
    """May as well name something: `INC004711`, `db_admin`."""
    DIGITS = auto()
    NON_WORD = auto()
    """Letters that are no word: `otterkettle`."""
    WORD = auto()
    HIDDEN = auto()
    """Masked already, or a stand-in such as `<password>`."""
    NONE = auto()


DEFAULT_PASSWORDS = (
    *("admin", "secret", "test", "welcome", "guest", "master", "demo", "root"),
    *("changeme", "changeit", "default", "manager"),
)
STOCK_PASSWORDS = ("qwert", "asdfg", "letmein", "iloveyou")  # so usual that the word list has them
CODE = re.compile(
    r"""[!&*@(]?[A-Za-z_$]++(?:\d{1,3}[A-Za-z]*+)?(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*+)*+
        (?:\((?:\)|["']|(?:[A-Za-z_$.{}\[\]]|->)*+(?:[),(]|\Z)|[A-Z]\w*+\.|\d++\)\Z)|\[(?:\d?\]|:|["']|\Z))
    | (?:self|this|process|os|env|config|conf|cfg|settings|options|opts|args|params|req|request|props|user|data
        |var|form|e)\.[A-Za-z_]
    | [A-Za-z_$][\w$.]*\.(?i:[a-z_]*(?:password|passwd|pwd|secret|token|key)|text|value)\Z
    | [a-z_$]+(?:_(?:password|passwd|pwd|pass|secret)|[A-Za-z]*(?:Password|Passwd|Pwd|Secret))\Z
    | \([A-Z][A-Za-z]++\)\Z | @[a-z_]++[-+]\d | :[a-z_]++\Z | @Passw[a-z]++\Z
    | [A-Z_]+_(?:PASSWORD|PASS|PWD|SECRET|KEY|TOKEN)\Z
    | (?:~|\.{1,2})?/[a-z.][\w.-]*+/ | /(?:root|tmp|home|app)\Z | [A-Za-z]:\\ | https?:// | [{\[(]\Z | [{\[]\w*+:
    | (?:[a-z]++\.){2,}[A-Z] | @[a-z_]++\Z | (?:[a-z-]++:)?\d++\.\d++\.\d++(?:-|\Z) | [a-z_]++[)}\]]++:?\Z""",
    re.VERBOSE,
)
_NO_PASSWORD = re.compile(
    r"""[\w.+'-]++@(?:[a-z\d-]++\.)++[a-z]{2,}\Z | .*?:// | www\. | \\\\ | --?[a-z] | </?[a-z]
        | %[a-z(\d](?![a-z]{3}) | \$\.
    | [\w.-]*\.(?:com|org|net|io|de|example|local|txt|log|xml|json|ya?ml|conf|cfg|ini|env|properties|js|ts|py
        |java|php|html?|sh|exe|dll|pdf|png|jpe?g|zip|pem|key|jks|p12|pfx|csv|docx?|xlsx?|db|so|jar)(?:\Z|[:/])
    | (?:\d{4}|[0-3]?\d)[-./][0-3]?\d[-./]\d{1,4}(?:\Z|t\d) | \d{1,2}[:h]\d\d(?::\d\d)?(?:[ap]m)?\Z
    | v?\d++(?:\.[\dx]++)++(?:\Z|[-+:])
    | 0x[\da-f]++l?\Z | \d{1,3}(?:[,.]\d{3})++\Z | \#\d++\Z
    | n/a\Z | [$€£]?\d++(?:[.,]\d++)?[%$€£+]\Z
    | \d++(?:-\d++)?-?(?:x|st|nd|rd|th|[ap]m|[mn]?s|secs?|mins?|h|hrs?|[kmgt]i?b|[gm]hz|px|fa|bits?|bytes?
        |chars?|digits?|characters?|days?|hours?|minutes?|months?|years?|times|step|factor|stellig\w*+|значн\w++)\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_PRODUCT = re.compile(
    r"""(?:(?:ms|microsoft|win|windows|office|outlook|exchange|dynamics|[om]|server|iphone|ipad|ios|macos|osx
        |android|galaxy|pixel|firefox|ff|chrome|edge|ie|ubuntu|debian|rhel|centos|python|java|jdk
        |php|oracle|postgres|mysql|sql|sap|db|thunderbird|acrobat|autocad|quickbooks|sharepoint|fritzbox|latitude|thinkpad
        |sha|md|aes|rsa|des|ed|pbkdf|argon|pkcs|utf|latin|base|x|oauth|saml|fido|wpa|tls|ssl|ssh|https?|ipv|pop|ntlm|krb
        |smb|rfc|iso|nist|html|ec|s|k|ps|hs|hiveserver|log|keepass|auth|int|uint|varchar|scram-sha|ldap|snmp|socks)
        [-_/\#]?v?\d{1,4}+(?:\.\d++)*+[a-z]{0,3}(?:-[a-z\d]++)*+|1password|802\.1\w++)[!?]?\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[A-Z]{1,8}(?:[-_#]?[A-Z]{0,8}\d++[A-Z]{0,2})++\Z|[A-Z]++(?:_[A-Z\d]++)++\Z|[\da-f-]{32,}\Z")
_SYMBOL = re.compile(r"[!#$%&*@^+~?€£§]")
_PROGRAM_TEXT = re.compile(r"""["'`\\{}<>\[\]|]|\w=[\w$]|::|\(\)|/.*/|\w\.\w++[(#$@]|@[\da-f]{6,8}\Z|@\d++\.\d|\+\+""")
_LETTERS = re.compile(r"[^\W\d_]++(?:[-'’][^\W\d_]++)*+")
_DIGITS = re.compile(r"\d++(?:[ -]\d++)*+", re.ASCII)
_DERIVED = re.compile(r"(?:un|re|pre|auto|de|mis|non|in|over|nie|ne|не)?(.{4,}?)(?:s|e?d|ing|ly|able)?")
_PLAIN = re.compile(r"(?!.*(?:%[\dA-F]{2}|%[%.s]|@.*\.[a-z]|\.\*|[a-z]\?[A-Z]))[^\W_][\w!#$%&*@?+.^~€£§-]{5,39}")
_CHOSEN = re.compile(
    r"(?=.*[-_.])(?=.*[A-Z][^\W\d_A-Z]{2})(?:[^\W\d_]{2,}+[-_.]?){1,4}\d{1,4}(?:[-_.]?[^\W\d_]{1,10}+)?!?"
)
_WORDS_AND_DIGITS = re.compile(r"([^\W\d_]{4,30}+)([-_.]?)(\d{2,6}+)[a-z]{0,4}!?")
RANDOM = re.compile(r"(?=.*[a-z])(?=.*\d[-_]?[a-zA-Z].*\d)(?:[A-Za-z\d]{8,16}|(?=.*[A-Z].*[A-Z])[A-Za-z\d_-]{10,16})")
_PASSWORD_NAME = re.compile(any_of(entries("passwords")))
_LONGEST_ENDING = 5


def shape_of(value: str) -> Shape:
    if is_placeholder(value):
        return Shape.HIDDEN if len(value) >= 3 else Shape.NONE
    if _NO_PASSWORD.match(value) or (_PRODUCT.match(value) and not value.endswith(("!", "123", "1234"))):
        return Shape.NONE
    if _DIGITS.fullmatch(value):
        return Shape.DIGITS
    if _LETTERS.fullmatch(letters := value.rstrip("!?")):
        return Shape.NON_WORD if _is_non_word(letters) else Shape.WORD
    return Shape.NONE if CODE.match(value) else _mixed_shape(value)


def _mixed_shape(value: str) -> Shape:
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    if len(value) < 6 or _PROGRAM_TEXT.search(value) or _IDENTIFIER.match(value):
        return Shape.NAME
    if has_letter and has_digit and _SYMBOL.search(value.rstrip("?")):
        return Shape.STRONG
    if has_letter and (has_digit or _SYMBOL.search(value.rstrip("!?")[1:])) and "/" not in value:
        return Shape.MIXED
    return Shape.NAME


def _is_non_word(letters: str) -> bool:
    parts = re.split("[-'’]", letters)
    if len(parts) > 1:  # `otter-kettle-moon`, but not `case-sensitive` or `out-of-date`
        return len(parts) > 2 and not any(
            len(part) < 4 and is_word(part, Frequency.FUNCTION_WORD) for part in parts[1:-1]
        )
    if len(letters) < 6 or is_word(letters):
        return letters.lower().startswith(STOCK_PASSWORDS)
    root = _DERIVED.fullmatch(letters.lower())
    return not (root and (is_word(root[1]) or is_word(root[1] + "e")))


def is_plain(value: str) -> bool:
    """Without the marks of an address, a path or a format, which a loose link to "password" does not outweigh."""
    return _PLAIN.fullmatch(value) is not None


def looks_chosen(value: str) -> bool:
    """Words and digits as people join them to meet a policy: `Otter-Kettle-7`. Names of things are in one case."""
    return len(value) >= 9 and _CHOSEN.fullmatch(value) is not None


def is_unlike_a_name(value: str) -> bool:
    """Words and then digits, or random in both cases. A user's name has an initial, or is short: `jsmith42`."""
    match = _WORDS_AND_DIGITS.fullmatch(value)
    if not match:
        return (looks_chosen(value) and value.count("-") > 1) or (
            RANDOM.fullmatch(value) is not None and not value.islower()
        )
    letters, joint, digits = match.groups()
    if (joint == "-" and len(digits) < 3) or sum(map(str.isupper, letters)) > 2:  # `Thread-18`, `TiHttpClient10`
        return False
    if not is_word(letters) and is_word(letters[1:]):
        return False
    return len(letters) >= 8 or digits.startswith("123") or (letters.istitle() and len(value) >= 9)


def is_inflected(word: str, language: Language) -> bool:
    """Whether a word that no list has is a rare form of one, and not two words run together."""
    is_accented = not word.isascii() and word < "\u0370"
    return (is_accented or word.endswith(entries("endings", (language,)))) and len(word) < 20 and not is_compound(word)


def is_compound(word: str) -> bool:
    """Whether it is made of several words."""
    cuts = range(4, len(word) - 3) if len(word) <= 30 else ()
    return word.startswith(STOCK_PASSWORDS) or any(is_word(word[:cut]) and _is_phrase(word[cut:]) for cut in cuts)


def _is_phrase(word: str) -> bool:
    if is_word(word):
        return len(word) >= 5 or is_word(word, Frequency.COMMON)
    return any(is_word(word[:cut], Frequency.COMMON) and is_word(word[cut:]) for cut in range(2, len(word) - 4))


def describes_state(value: str, language: Language) -> bool:
    """Whether it says something about a password, as "expired" does."""
    word = fold(value.rstrip("!?"))
    stem = stems("states", language).match(word) or stems("states", ENGLISH).match(word)
    if not stem or not _LETTERS.fullmatch(word):
        return False
    rest = word[stem.end() :]
    is_ending = len(rest) <= _LONGEST_ENDING and not (len(rest) >= 4 and is_word(rest))
    return is_ending or rest.startswith("-") or is_word(word)


def is_descriptive(word: str, language: Language) -> bool:
    """Whether it is a word that a sentence might well go on with, unlike a noun that someone chose."""
    word = word.rstrip("!?")
    if describes_state(word, language) or not word.isalpha():
        return True
    word = word.lower()
    if language.endings == ENGLISH.endings and not word.endswith(("ed", "ing", "ion", "ble", "ive")):
        has_plural = is_word(word[:-1] + "ies" if re.search("[^aeou]y$", word) else word + "s")
        if has_plural and not word.endswith(("al", "nt", "ic")):  # a noun, such as "monkey" or "kitten"
            return is_word(word, Frequency.COMMON)
    return is_word(word, Frequency.COMMON) or word.endswith(entries("endings", (language,)))


def is_form_label(value: str) -> bool:
    """Whether it is a form's text, in any language: `Mot de passe`, `Confirm your password`."""
    lowered = value.lower()
    name = _PASSWORD_NAME.search(lowered)
    if not name:
        return False
    is_name = name.start() == 0 and len(value) - len(name[0]) <= 2 and not any(map(str.isdigit, value))
    return is_name or " " in value or lowered > "\u0530"
