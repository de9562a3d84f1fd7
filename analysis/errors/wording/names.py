"""Finds the names, values and constants among a message's plain words, by their capitals and by what stands before."""

import re

from ....intake.masking.lexicon.words import Frequency
from .tokens import ENDS, Kind, Token, last_word
from .vocabulary import CALENDAR, CODE_NOUNS, EMPTY, FAILURE, FILLER, OWNERS, SCHEMA_NOUNS, THINGS, is_known

_NAME_PARTICLES = frozenset(["de", "van", "von", "der", "da", "la", "le", "del", "di", "bin", "al"])
_MAX_FILE_WORDS = 5
_GERMAN = frozenset(["nicht", "ist", "wurde", "konnte", "kann", "werden", "kein", "keine", "für", "beim"])
_VERBS = frozenset(["is", "has", "was", "does", "not"])
_HEADING_WORDS = frozenset(["Is", "Has", "Was", "Not", "Be"])
_BEFORE_VERB = (["failed", "to"], ["unable", "to"], ["can", "not"], ["could", "not"])
_PARTICLES = frozenset(["in", "up", "on", "off", "out", "only"])
_VOCABULARY = FILLER | EMPTY | FAILURE
_LONG_MESSAGE_WORDS = 6
_FRAGMENTS = frozenset(word[:length] for word in FILLER for length in range(2, len(word)) if word.isascii()).difference(
    _VOCABULARY
)
_CUES = THINGS | OWNERS | CODE_NOUNS | {"named", "name"}
_TABLES = frozenset(["table", "relation"])
_MISSING = re.compile(r"(?i)not found|(?:not|n't) (?:exist|find)|no such|unknown (?:table|column)|invalid column")
_MISSING_CHARS = len("' does not exist")


def with_names(message: str, tokens: list[Token]) -> list[Token]:
    named = _by_clause(message, tokens)
    last = message[named[-1].start :] if len(named) >= _LONG_MESSAGE_WORDS else ""
    if last in _FRAGMENTS and not is_known(last, Frequency.COMMON):  # it was cut off in the middle of a word
        named[-1] = named[-1]._replace(kind=Kind.VALUE, placeholder="cut")
    for at, token in enumerate(named):
        if token.kind != Kind.NAME:
            continue
        if message[token.end : token.end + 1] == "=":  # the key of a value
            named[at] = token._replace(kind=Kind.WORD)
        elif _is_missing(message, named[max(0, at - 4) : at], token):
            # Each customer may have the table in a schema of their own.
            is_table = not _TABLES.isdisjoint(one.text for one in named[max(0, at - 4) : at])
            text = (is_table and token.text.rpartition(".")[2]) or token.text
            named[at] = token._replace(kind=Kind.CONSTANT, text=text)
    return named


def _is_missing(message: str, before: list[Token], name: Token) -> bool:
    """Whether it is the table, column or variable that the message says is not there, and so the fault."""
    if not before:
        return False
    noun = last_word(before)
    is_piece = noun in SCHEMA_NOUNS or noun in CODE_NOUNS
    is_key = before[-2:-1] and before[-2].text == "keyerror" and "_" in name.text
    is_variable = before[-1].text == "name" and message.startswith(" is not defined", name.end)
    return (
        bool(is_key)
        or is_variable
        or (is_piece and bool(_MISSING.search(message, before[0].start, name.end + _MISSING_CHARS)))
    )


def _by_clause(message: str, tokens: list[Token]) -> list[Token]:
    named, start = list[Token](), 0
    for end, token in enumerate([*tokens, None]):
        if token is None or token.kind in ENDS:
            if clause := tokens[start:end]:
                named += _with_whole_files(_named(message, clause))
            named += tokens[end : end + 1]
            start = end + 1
    return named


def _named(message: str, clause: list[Token]) -> list[Token]:
    written = [message[token.start : token.end] if token.kind == Kind.WORD else "" for token in clause]
    # In a heading or in capitals, a capital says nothing.
    has_case = any(word.islower() and (len(word) > 3 or word in ("is", "has", "was", "not")) for word in written)
    has_case = has_case and _HEADING_WORDS.isdisjoint(written[1:])
    nouns_have_capitals = not _GERMAN.isdisjoint(written)
    named: list[Token] = []
    for place, (token, word) in enumerate(zip(clause, written, strict=True)):
        following = written[place + 1] if place + 1 < len(clause) else ""
        if named and named[-1].kind != Kind.WORD and _continues_name(message, named[-1], token, word, following):
            named[-1] = named[-1]._replace(end=token.end, text=f"{named[-1].text} {token.text}")
        elif word and len(named) > 1 and _is_compound(message, named[-2], named[-1], token):
            named[-1] = Token(Kind.VALUE, named[-1].start, token.end, message[named[-1].start : token.end].casefold())
        elif token.text in CALENDAR:
            named.append(token._replace(kind=Kind.VALUE, placeholder="time"))
        elif word and has_case and named and _opens_name(word, following):
            named.append(token._replace(kind=Kind.NAME))
        elif (
            not word or token.text in _VOCABULARY or (word.islower() and word in THINGS) or (named and _is_verb(named))
        ):
            named.append(token)
        elif message[token.end : token.end + 1] == "(":
            named.append(token._replace(kind=Kind.CONSTANT))
        elif named and _is_plainly_word(named[-1], word):
            named.append(token)
        else:
            before = None if all(one.kind == Kind.VALUE for one in named) else last_word(named)
            kind = _kind_of_word(word, before, following, has_case=has_case)
            if nouns_have_capitals and kind == Kind.NAME and word.istitle():
                kind = Kind.WORD
            elif kind == Kind.WORD and _may_be_name(clause, place, word):
                kind = Kind.NAME
            named.append(token if kind == Kind.WORD else token._replace(kind=kind))
    return named


def _with_whole_files(clause: list[Token]) -> list[Token]:
    """A file's name may have spaces in it. It then begins at a name or path, as in `Cannot sync Holiday plan.xlsx`."""
    end = next((at for at, token in enumerate(clause) if token.placeholder == "file"), 0)
    for start in range(max(0, end - _MAX_FILE_WORDS), end):
        is_start = clause[start].kind == Kind.NAME or clause[start].placeholder == "path"
        if is_start and FAILURE.isdisjoint(token.text for token in clause[start:end]):
            text = " ".join(token.text for token in clause[start : end + 1])
            return [*clause[:start], clause[end]._replace(start=clause[start].start, text=text), *clause[end + 1 :]]
    return clause


def _opens_name(word: str, following: str) -> bool:
    """An everyday word does so by its capital, as in `the hub Main House`."""
    is_plain = word.casefold() in _VOCABULARY and FAILURE.isdisjoint(map(str.casefold, (word, following)))
    return is_plain and word.istitle() and following.istitle() and following.casefold() not in _VOCABULARY


def _is_verb(before: list[Token]) -> bool:
    """Whether a verb comes next, which is no name even if no dictionary has it."""
    return [token.text for token in before[-2:]] in _BEFORE_VERB


def _is_plainly_word(before: Token, word: str) -> bool:
    return before.kind == Kind.WORD and before.text not in _CUES and word.islower() and is_known(word, Frequency.KNOWN)


def _may_be_name(clause: list[Token], place: int, word: str) -> bool:
    """Whether a word of the dictionary stands where a name would: `user anna is`, or before a long rest `Aurora is`."""
    following = clause[place + 1].text if place + 1 < len(clause) else None
    if clause[place].text in THINGS or not (following is None or following in _VERBS):
        return False
    if place:
        return clause[place - 1].text in (OWNERS if following else ("user", "group"))
    telling = sum(
        token.kind == Kind.WORD and token.text not in FILLER and token.text not in EMPTY for token in clause[1:]
    )
    return word.istitle() and telling > 3 and not is_known(word, Frequency.COMMON)


def _is_compound(message: str, noun: Token, first: Token, second: Token) -> bool:
    """Whether words with a hyphen name a thing, as in `project plum-dev`, and unlike `user sign-in`."""
    is_joined = message[first.end : second.start] == "-" and message[noun.end : first.start] == " "
    return is_joined and noun.text in THINGS and second.text not in _PARTICLES and first.kind != Kind.CONSTANT


def _continues_name(message: str, name: Token, token: Token, word: str, following: str) -> bool:
    is_name = name.kind in (Kind.NAME, Kind.VALUE) and name.placeholder == "name"
    if not is_name or message[name.end : token.start] not in (" ", "-"):
        return False
    return (word.istitle() and token.text not in _VOCABULARY) or (
        word.lower() in _NAME_PARTICLES and (following.istitle() or following in _NAME_PARTICLES)
    )


def _kind_of_word(word: str, before: str | None, following: str, *, has_case: bool) -> str:
    is_capitalised = has_case and word[0].isupper()
    is_mixed = "_" in word or not (word.islower() or word.isupper() or word.istitle())
    if "'" in word[2:] or (not word.isascii() and not any(map(str.isupper, word))):
        return Kind.WORD
    if before in THINGS and (is_capitalised or is_mixed or not is_known(word, Frequency.KNOWN)):
        return Kind.VALUE
    if before in CODE_NOUNS and (is_mixed or not is_known(word, Frequency.COMMON)):
        return Kind.CONSTANT
    if is_mixed:
        return Kind.NAME if "_" in word or word[0].islower() else Kind.CONSTANT
    if word.isupper() and not (len(word) == 1 and following.istitle()):
        return Kind.WORD
    opens_with_name = (following.istitle() or following in ("van", "von")) and THINGS.isdisjoint(
        map(str.casefold, (word, following))
    )
    opens_with_name &= following == "van" or following.casefold() not in _VOCABULARY
    if is_capitalised and (before is not None or opens_with_name):
        return Kind.NAME
    return Kind.WORD if word.endswith(("ed", "ing")) or is_known(word, Frequency.KNOWN) else Kind.NAME
