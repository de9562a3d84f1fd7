"""Where a text names a secret in words: "my password", "le code de secours"."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from ..finding import merged
from ..lexicon.grammar import ANY_LANGUAGE, UNSPACED
from ..lexicon.languages import ENGLISH, LANGUAGES, Language, any_of, entries


class Secret(Enum):
    PASSWORD = auto()
    LABEL = auto()
    """A word that may mean a password or something else, such as "pass"."""
    PIN = auto()
    RECOVERY_CODE = auto()


class Mention(NamedTuple):
    start: int
    end: int
    secret: Secret
    language: Language


_NAMES = {
    word: (secret, language)
    for field, secret in (("labels", Secret.LABEL), ("pins", Secret.PIN), ("passwords", Secret.PASSWORD))
    for language in reversed(LANGUAGES)
    for word in entries(field, (language,))
}
# In order of precedence.
_QUALIFIERS = {"recovery": Secret.RECOVERY_CODE, "wifi": Secret.PASSWORD, "one_time": Secret.PIN}
_QUALIFIER_WORDS = {word: secret for field, secret in reversed(_QUALIFIERS.items()) for word in entries(field)}
NOUNS = frozenset(entries("codes"))
_NAME_CUES, _QUALIFIER_CUES = frozenset(_NAMES), frozenset(_QUALIFIER_WORDS)
CUES = _NAME_CUES | _QUALIFIER_CUES

_NOUN_REACH_CHARS = 40
_LETTER = "a-zß-ɏ\u0370-ԯḀ-ỿ"
_NAME_IN_CODE = re.compile(r"[_$@\\#%{\[<&?!=]\Z|(?<![a-z])-\Z|(?:->|::|://)\Z|[A-Za-z\d)\]]\.\Z|/[\w.-]*+/\Z")
_CODE_GOES_ON = re.compile(r"[_\[/@%]|\.%|\((?![a-z]++[ )])|[.-][A-Za-z]|\\?[\"'`]\s?[:=,)\]]|>")
_OTHER_CODE = re.compile(
    r"(?:error|status|exit|return|response|result|promo|discount|coupon|postal|zip|source|product|licen[cs]e|public"
    r"|primary|foreign|registry|api|ssh|fehler|serial|phone|sample|test|my own)[ -]?\Z"
)
_NOUN = any_of(NOUNS)
_NOUN_AFTER = re.compile(
    r"(?:[ -](?:security|access|app|login|secret|setup|psk|personal|message|with)){0,2}[ -]?[ー用的]?"
    rf"({_NOUN})(?:(?<![{_LETTER}])|[{_LETTER}]{{0,4}}+(?![{_LETTER}_(\d]|-\d))"
)
_NOUN_LINK = (
    r"(?:de|di|du|del|da|do|d'|à|a|la|le|el|het|der|per|par|por|via|by|from|for|in|the|my|i|got|received|sent"
    r"|aus|für|von|van|voor|z|ze|из|для|от|з|із|від|к|usage|uso|un|solo|reçu|recibido|réseau)"
)
_NOUN_BEFORE = re.compile(rf"(?<![{_LETTER}_.])({_NOUN})[{_LETTER}]{{0,3}} ?(?:{_NOUN_LINK} ){{0,4}}(?:ال|ה)?\Z")
_NOT_SECRET_NOUNS = {
    Secret.PASSWORD: ("phrase", "words", "seed", "number", "nummer", "ziffer"),
    Secret.PIN: ("key", "phrase", "words", "seed", "secret", "nummer"),
    Secret.RECOVERY_CODE: ("number", "nummer", "ziffer"),
}
_NO_SECRETS = frozenset(
    (("network", "code"), ("setup", "code"), ("seed", "code"), ("seed", "key"), ("confirmation", "number"))
)


def find_mentions(text: str, lowered: str, cues: set[str]) -> list[Mention]:
    """In order, and not overlapping."""
    found = [*_names(text, lowered, cues), *_qualified_codes(lowered, cues)]
    return merged(sorted(found, key=lambda mention: (mention.start, -mention.end, mention.secret.value)))


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether this is a word of prose, and no part of a name in code."""
    before = text[max(start - 30, 0) : start]
    if text[start].isupper() and before[-1:] == ".":  # a sentence whose line break was lost
        before = ""
    in_camel_case = text[start].isupper() and before[-1:].islower()
    return not (in_camel_case or _NAME_IN_CODE.search(before) or _CODE_GOES_ON.match(text, end))


def _names(text: str, lowered: str, cues: set[str]) -> Iterator[Mention]:
    for cue in cues & _NAME_CUES:
        secret, language = _NAMES[cue]
        for match in _name_pattern(cue).finditer(lowered):
            if stands_alone(text, *match.span()) and (cue != "tan" or text[match.start()] == "T"):
                yield Mention(*match.span(), secret, ANY_LANGUAGE if language is ENGLISH else language)


@cache
def _name_pattern(name: str) -> re.Pattern[str]:
    """The literal comes first for speed."""
    literal = re.escape(name)
    secret, language = _NAMES[name]
    if UNSPACED.match(name):
        return re.compile(literal + "(?![\u30a1-\u30fc])" * (secret is Secret.LABEL))
    starts_word = rf"(?<![{_LETTER}\d]{literal})"
    ends_word = rf"(?![{_LETTER}\d])"
    is_no_value = r"(?![!#$&*+^~.-][\d!#$&+^~]|[!#$&+^~][a-z])"  # "Pass#2026" is a password itself
    if secret is Secret.LABEL:
        return re.compile(rf"{literal}{starts_word}(?:\.(?=:))?{ends_word}{is_no_value}")
    if secret is Secret.PIN:
        noun = r"(?:[ -]?(?:code|number|n[or]\.|nummer|kod\w{0,3}|код\w{0,2}|koodi\w{0,3})|s|nya|im)?"
        return re.compile(rf"{literal}{starts_word}{noun}{ends_word}")
    ending = "(?:s|nya|ku)?" if language is ENGLISH else rf"[{_LETTER}\u05d0-\u05ea]{{0,5}}+"
    return re.compile(rf"{literal}{ending}{ends_word}{is_no_value}")


def _qualified_codes(lowered: str, cues: set[str]) -> Iterator[Mention]:
    """A "code" or a "key" is a secret beside a word such as "verification". Languages mix in these names."""
    nouns = cues & NOUNS
    for cue in cues & _QUALIFIER_CUES if nouns else ():
        secret = _QUALIFIER_WORDS[cue]
        for qualifier in _qualifier_pattern(cue).finditer(lowered):
            reach_start = max(qualifier.start() - _NOUN_REACH_CHARS, 0)
            nearby = lowered[reach_start : qualifier.end() + _NOUN_REACH_CHARS]
            if not any(noun in nearby for noun in nouns):  # far quicker than the patterns
                continue
            if noun := _NOUN_AFTER.match(lowered, qualifier.end()):
                start, end = qualifier.start(), noun.end()
            elif noun := _NOUN_BEFORE.search(lowered, reach_start, qualifier.start()):
                start, end = noun.start(), qualifier.end()
            else:
                continue
            if _is_secret_noun(noun, cue, secret):
                yield Mention(start, end, secret, ANY_LANGUAGE)


def _is_secret_noun(noun: re.Match[str], qualifier: str, secret: Secret) -> bool:
    if noun[1] in _NOT_SECRET_NOUNS[secret] or (qualifier, noun[1]) in _NO_SECRETS:
        return False
    return not _OTHER_CODE.search(noun.string[max(noun.start(1) - 12, 0) : noun.start(1)])


@cache
def _qualifier_pattern(qualifier: str) -> re.Pattern[str]:
    literal = re.escape(qualifier)
    if UNSPACED.match(qualifier):
        return re.compile(literal)
    # It ends where the noun of a compound begins, or with its word.
    return re.compile(rf"{literal}(?<![{_LETTER}]{literal})\w{{0,12}}?(?:(?![{_LETTER}\d\u05d0-\u064a])|(?={_NOUN}))")
