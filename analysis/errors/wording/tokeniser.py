"""Cuts a message into tokens, and tells by its shape what each is."""

import re
from functools import lru_cache

from ....intake.logs.grammar import MONTH, WEEKDAY
from ..normalise import ERROR_NUMBER, VARIABLES
from ..traces import file_name
from .names import with_names
from .tokens import UNSPACED, Kind, Token, last_word, plain_words
from .vocabulary import CODE_NOUNS, FAILURE, FILLER, THINGS, VAGUE_CODES

_FILE = (
    r"[\w-]+(?:\.[\w-]+)*\)?\.(?:xls[xmb]?|docx?|pptx?|pdf|csv|txt|zip|png|jpe?g|gif|mp[34]|mov|msg|eml|pst|ost|dwg"
    r"|od[ts]|prt|asm|ste?p|stl|dxf|psd|svg|heic|wav|avi|rtf|log|tmp|bak|java|py|[jt]sx?|c|cpp|cs|go|rb|php|q|out|apk|ipa)\b(?![.(]\w)"
)
_CODE = (
    r"\b(?:ORA|PLS|TNS|RMAN|SP2)-\d{4,5}\b|\b(?:[A-Z]{2,7}-?0\d{3,5}[A-Z]?|(?:TS|CS|LNK|MSB|AADSTS|SQL|NU)\d{4,7}N?)\b"
    r"|\b[A-Z]{2,6}-?\d{3,6}[A-Z]?(?=:\s)|^[A-Z]{1,6}-?\d{3,6}(?= [A-Z])|\b0[xX][8cC][0-9a-fA-F]{7}\b"
    r"|\b(?i:net::)?(?:[A-Z]+_)*ERR(?:OR)?(?:_[A-Z][A-Z\d]*)+\b|\b(?:[A-Z]+_){2,}ERROR\b"
    r"|(?<= \()(?!INV|ORD|PO-|SO-|RE[FQ]|INC|ID-|SKU|TKT|CASE|RFC|ISO|SHA|AES)[A-Z]{2,6}-\d{3,4}(?=\)[.!]?$)"
    r"|(?<=\bRef )(?!INV|ORD|PO-|SO-)[A-Z]{2,4}-\d{3}(?=\)?[.!]?$)"
)
_CODE_CUE = (
    r"(?i:(?:error|err|fault|fehler|erreur|fout)[ _]?(?:code|number|no|nummer|occurred(?= \())?|with code|(?<!\w )code"
    r"|(?:(?<=support )|(?<=reason )|(?<=diagnostic ))code|message no|meldungsnr)\.?[ :=#(\[-]{1,4}"
)
# The first that matches counts. One that `_read` and `_by_shape` do not name is a value, and its name the placeholder.
_SHAPES = {
    "sentence_end": r"(?!\.\. \d|(?<= \.)\. \d)[.!?]+(?=\s|$)|[\n。]|;(?= [A-Z])",
    "clause_end": r"[:;](?!\d)|(?<=\s)[-–—|](?=\s)|：",
    "errno": r"\[(?:Errno|WinError) -?\d{1,5}\]|\b(?:os|OS) error \d+|\bpid[:=]\d+",  # the words beside it say the same
    "compared": r"(?:(?<=expected:)|(?<=was:))<[^<>]{0,200}>",
    "blank": r"<[\w .-]{1,30}>|\$\{\w{1,30}\}|\b[xX]{3,}\b",  # where a person has left a value out
    "selector": r"[-+]\[\w{1,80}(?:\(\w+\))? [\w:]{1,200}\]",  # a method of Objective-C
    "undefined": r"(?<![\w.$])(?!undefined|null|object)[A-Za-z_$][\w$]*+(?= is not (?:defined|a function)\b)",
    "char": r"(?<![\w\\:])\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})\b",
    "arn": r"""\barn:[\w-]+:[^\s"',;)]+""",
    "share": r"(?<![\w.-])[\w.-]{2,60}+:/[\w.-][\w./-]*",
    "url": VARIABLES["url"],
    "path": rf"(?:{VARIABLES['path']})(?<!\.)",
    **{name: VARIABLES[name] for name in ("time", "user", "id")},
    "exception": (
        r"(?:[\w$]{1,60}+\.){0,15}+[A-Z][\w$]{0,80}"
        r"(?:(?:Exception|Error|Warning)\b(?![.$]\w)|(?:NotFound|Denied|Exceeded|DoesNotExist)(?=: ))"
    ),
    "code": _CODE,
    "cued_code": (
        rf"(?:{_CODE_CUE})(?P<cued>0x[0-9a-fA-F]{{8}}|-?\d{{4,6}}|-\d{{3}}|[A-Z]{{1,5}}\d?[-_]?\d{{3,6}}[A-Z]?"
        r"|(?i:[a-z]{1,2}-?\d{2,4})|\d\d\.\d\d\.\d\d)(?![\w-]|[.:/]\d)"
    ),
    "number": (
        rf"(?:{ERROR_NUMBER})(?![ -]#?[45]\.\d\.\d)|(?<![\w.])[45]\d\d[ -]#?[45]\.\d\.\d{{1,3}}\b"
        r"|(?<=status of )[45]\d\d\b"
        r"|(?<![\w.:])[45]\d\d(?=[ :(-]{1,3}(?i:error|bad |unauth|forbid|not f|method n|internal|service|gateway|too ))"
    ),
    "library": r"(?<![\w./-])[\w+-]{1,60}\.(?:h|hpp|so|dll|dylib|sys)\b(?:\.\d+)*|(?<= )-l[A-Za-z][\w+-]{1,60}",
    "mode": r"(?<![\w-])[d-](?:[r-][w-][xst-]){3}(?![\w-])",
    "host": VARIABLES["host"],
    "file": _FILE,
    "quoted": r"""(?<!\w)(?:[ub](?=['"]))?(?:"[^"]{1,100}"|'(?:[^']|(?<=\w)'(?=\w)){1,100}'|`[^`']{1,100}[`'])(?!\w)""",
    "identifier": (
        r"[A-Za-z_$@][\w$]*(?:(?:[./#]|::|:(?=\w++(?![.-])))[A-Za-z_$][\w$]*|\.<\w+>)+"
        r"|\b[A-Z][A-Z\d]*(?:_[A-Z][A-Z\d]*)+\b"
    ),
    "compound": (
        r"(?<![\w./-])[a-z]{2,20}(?:-[A-Za-z]{2,20}){1,6}(?=[,.:;]?$|[,.:;] |\)| (?:is|was|has|does|could|cannot) )"
    ),
    "label": r"(?<![\w-])[A-Z]{1,4}\d{2,5}(?![\w-]|[.:]\d)",  # a reason's code, or a server's name
    "n": rf"{VARIABLES['n']}(?:\.[a-z]{{1,4}}\b)?",
    "cut": r"[A-Za-z]{1,30}\.{3}$",  # it ends in the middle of a word
    "word": rf"[{UNSPACED}]{{1,2}}|[OD]'[A-Z]\w+|[^\W{UNSPACED}]+(?:['´]t\b|['´](?:s|re|ve|m|ll)\b)?",
}
# Most tokens are plain words, which need not be tried against every shape. The second form, a word by itself,
# has more to rule out than one inside a sentence.
_PLAIN_WORD = (
    r"(?=[A-Za-z])(?<!user )(?<!host )(?<!lookup )(?<![=@])"
    r"(?!(?i:err|os err|fault|fout|code|status|signal|http|sqlstate|hresult|re[st]|with code|message no"
    r"|fehler|meldungsnr))"
    r"(?:(?<!to )(?<!: )[A-Za-z][a-z]*+(?= (?!is not [ad])[a-z]|,? *$)"
    r"|(?<!host: )(?<!HostException: )(?<!ENOTFOUND )"
    rf"(?!(?i:xxx)|localhost|(?:{MONTH}|{WEEKDAY})\b)[A-Za-z][a-z]*+(?=[,:.]?(?:\s(?!is not [ad]|port \d)|$)))"
)
# An empty group after each shape names it, as one around it would cost time wherever the shape fails.
_ANY_SHAPE = "|".join(f"(?:{shape})(?P<{name}>)" for name, shape in _SHAPES.items())
_TOKEN = re.compile(rf"(?![ ,()\]{{}}*=>%#])(?:{_PLAIN_WORD}(?P<plain>)|{_ANY_SHAPE})")
_PLACEHOLDERS = {"share": "path", "errno": "", "blank": "name", "compared": "value", "cut": "cut"}
_CLASS = re.compile(r"L?(?:[a-z][\w]{0,60}[./]){2,15}([A-Z][\w$.]{0,200})")
_BEFORE_NUMBER = re.compile(r"(?<=[a-zA-Z\d])[ :=#(\[]+(?=[\w-]+$)")
_STANDARD = re.compile(r"(?:sha|aes|rsa|[hre]s(?=256|384|512)|iso|rfc|pep|ieee|gmt|utc|cp|win)\d+|x(?:86|64|509)")
_APPLIANCE_CODE = re.compile(r"E\d\d")
_PART = re.compile(r"\w+")
_BEFORE_NAMES = frozenset(["for", "by", "from", "in", "on", "of"])
_NO_NAME_PARTS = FILLER | FAILURE | {"off", "non", "re"}
_ROOT = re.compile(r"[A-Za-z]:[\\/]|~?/\w")
_TAG = re.compile(r"\[[A-Za-z][A-Za-z .-]{0,30}\] ")  # as before a subject
_LONG_NUMBER = re.compile(r"\d{3}|\d[a-f]+\d|_\d")
_OPENERS = frozenset(
    ["Failed", "Cannot", "Can't", "Could", "Couldn't", "Unable", "Invalid", "No", "The", "You", "Your"]
)


@lru_cache(maxsize=4096)
def tokenise(message: str) -> tuple[Token, ...]:
    tokens: list[Token] = []
    _read(message, 0, len(message), tokens)
    # In capitals, a message has the same names as in lower case.
    lowered = message.lower()
    is_shouted = message.isupper() and len(lowered) == len(message)
    return tuple(with_names(lowered if is_shouted else message, tokens))


def _read(message: str, start: int, end: int, tokens: list[Token]) -> None:
    for found in _TOKEN.finditer(message, start, end):
        shape, text, (start, end) = found.lastgroup or "", found[0], found.span()
        if shape == "plain" and text.islower() and text[-1] != "t":
            tokens.append(Token(Kind.WORD, start, end, text))
        elif shape in ("plain", "word"):
            is_opener = text in _OPENERS and tokens and _follows_prefix(message, tokens[-1], end)
            if is_opener or (
                message[start - 2 : start] == "] " and text.istitle() and _TAG.fullmatch(message, 0, start)
            ):
                tokens.append(Token(Kind.CLAUSE_END, start, start, ""))
            tokens += [Token(Kind.WORD, start, end, word) for word in plain_words(text)]
        elif shape == "quoted":
            _read_quoted(message, start, end, tokens)
        elif shape == "compound":
            _read_compound(message, start, end, tokens)
        elif shape == "label" and _APPLIANCE_CODE.fullmatch(text) and last_word(tokens) not in THINGS:
            tokens.append(_code(text, start, end))
        elif shape == "label":
            tokens.append(Token(Kind.VALUE if last_word(tokens) in THINGS else Kind.NAME, start, end, text.casefold()))
        elif shape == "undefined":
            is_name = tokens[-1].kind != Kind.WORD if tokens else not text.istitle()
            tokens.append(Token(Kind.CONSTANT if is_name else Kind.WORD, start, end, text.casefold()))
        elif shape == "path" and last_word(tokens) in ("module", "library"):
            tokens.append(Token(Kind.CONSTANT, start, end, file_name(text.rstrip("/")).casefold()))
        elif shape == "identifier" or (shape in ("n", "host", "path", "file") and _is_named_code(text, tokens)):
            tokens.append(_identifier(message, start, end, tokens))
        else:
            tokens.append(_by_shape(shape, found["cued"] or text, start, end))


def _read_compound(message: str, start: int, end: int, tokens: list[Token]) -> None:
    """`billing-worker` in `access denied for billing-worker` is a name, and `read-only` is words."""
    parts = message[start:end].casefold().split("-")
    if (
        len(parts) > 2 or last_word(tokens) in _BEFORE_NAMES or message[start - 1 : start] == "("
    ) and _NO_NAME_PARTS.isdisjoint(parts):
        tokens.append(Token(Kind.VALUE if last_word(tokens) in THINGS else Kind.NAME, start, end, "-".join(parts)))
        return
    for part in _PART.finditer(message, start, end):
        tokens += [Token(Kind.WORD, *part.span(), word) for word in plain_words(part[0])]


def _by_shape(shape: str, text: str, start: int, end: int) -> Token:
    match shape:
        case "sentence_end":
            return Token(Kind.SENTENCE_END, start, end, "")
        case "clause_end":
            return Token(Kind.CLAUSE_END, start, end, "")
        case "code" | "cued_code":
            return _code(text, start, end)
        case "number" if text[0].isalpha():
            return Token(Kind.CONSTANT, start, end, _BEFORE_NUMBER.split(text)[-1].casefold())
        case "number" | "library" | "selector":
            return Token(Kind.CONSTANT, start, end, text.casefold())
        case "exception":
            return Token(Kind.EXCEPTION, start, end, text.rpartition(".")[2].casefold())
        case _:
            return Token(Kind.VALUE, start, end, text.strip("\"'`").casefold(), _PLACEHOLDERS.get(shape, shape))


def _follows_prefix(message: str, before: Token, end: int) -> bool:
    """Whether a sentence begins here without any mark, as it does after a log's own fields."""
    return message[end + 1 : end + 2].islower() and not message[before.start : before.end].istitle()


def _code(text: str, start: int, end: int) -> Token:
    code = text.casefold().replace("-", "").removeprefix("net::")
    code = re.sub(r"^err(?:or)?(?=\d)", "", code)
    if code.startswith("0x8013") or _STANDARD.fullmatch(code):  # the first is .NET's number for the exception's type
        return Token(Kind.VALUE, start, end, code, "n")
    return Token(Kind.CONSTANT if code in VAGUE_CODES else Kind.CODE, start, end, code)


def _is_named_code(text: str, before: list[Token]) -> bool:
    """Whether what looks like a value is a piece of the program, like `psycopg2` after `module named`."""
    last = last_word(before)
    is_missing = last in CODE_NOUNS or last.startswith(("noclassdef", "classnotfound", "nosuchmethod", "nosuchfield"))
    return is_missing and text.lstrip("_")[:1].isalpha() and text[1:2] != ":" and not _LONG_NUMBER.search(text)


def _identifier(message: str, start: int, end: int, before: list[Token]) -> Token:
    text = message[start:end].strip("\"'`")
    if _LONG_NUMBER.search(text) or re.fullmatch(r"[a-f\d]{8,}", text):
        return Token(Kind.VALUE, start, end, text.casefold(), "id")
    if last_word(before) in THINGS and last_word(before) != "by":
        return Token(Kind.VALUE, start, end, text.casefold())
    is_code = (
        _is_named_code(text, before)
        or message[end : end + 1] == "("
        or re.search(r"[.:/][A-Z]|^[A-Z\d]+_[A-Z]|::|^\$", text)
    )
    if is_code and (found := _CLASS.fullmatch(text)):  # packages are moved and renamed
        text = found[1]
    return Token(Kind.CONSTANT if is_code else Kind.NAME, start, end, text.casefold().replace("/", "."))


def _read_quoted(message: str, start: int, end: int, tokens: list[Token]) -> None:
    opening = start + 1 + message[start].isalpha()  # as in Python's b'...'
    text = message[opening : end - 1]
    words = text.casefold().split()
    inner: list[Token] = tokens[-2:]
    _read(message, opening, end - 1, inner)
    inner = inner[len(tokens[-2:]) :]
    is_file = any(token.placeholder == "file" for token in inner[-1:]) and "/" not in text
    has_clauses = (":" in text[2:] or ";" in text) and not is_file
    is_sentence = len(words) > 1 and (has_clauses or not FAILURE.isdisjoint(words))
    is_one_term = len(inner) == 1 and inner[0].kind != Kind.WORD
    if last_word(tokens) in THINGS and not is_sentence:
        tokens.append(Token(Kind.VALUE, start, end, " ".join(words), "path" if _ROOT.match(text) else "name"))
    elif _ROOT.match(text) and not (is_sentence or is_one_term):  # a path with spaces
        tokens.append(Token(Kind.VALUE, start, end, " ".join(words), "path"))
    elif any(token.placeholder == "file" for token in inner[-1:]) and not is_sentence:
        tokens.append(Token(Kind.VALUE, start, end, " ".join(words), "file"))
    elif text.isdigit() and last_word(tokens) in ("property", "reading"):
        tokens.append(Token(Kind.CONSTANT, start, end, f"[{text}]"))
    elif is_sentence or is_one_term or text.casefold() in FAILURE:
        tokens += inner
    elif words:
        is_constant = last_word(tokens) in CODE_NOUNS or text.isupper() or text.startswith("--")
        tokens.append(
            Token(Kind.CONSTANT if is_constant else Kind.NAME, start, end, " ".join(words).partition("=")[0] or "=")
        )
