"""Passwords of letters alone, and passphrases. They must be told from the words that a sentence goes on with."""

import re
from itertools import takewhile

from ..lexicon.grammar import Role
from ..lexicon.languages import ENGLISH, LANGUAGES, Language, entries
from ..lexicon.words import Frequency, is_word
from ..shapes import (
    CODE,
    DEFAULT_PASSWORDS,
    Shape,
    describes_state,
    is_compound,
    is_descriptive,
    is_form_label,
    is_inflected,
)
from .links import FIRM, STATED, TIED, Candidate, Link, Surroundings
from .terms import Term, TermType

_LEADS_TO_PLACE = frozenset(("in", "from", "da", "de", "von", "van"))
_SIGNS = (":", "：", "-", "—", "–")
_CAPITALISED_PARTS = re.compile("[A-Z][a-z]++(?:-[A-Z][a-z]++)++")
_PARTICLE = re.compile("[\u3040-\u30ff\uac00-\ud7af]|.{0,6}(?:保存|生成)")


def end_of_password(candidate: Candidate, around: Surroundings, shape: Shape) -> int | None:
    if end := _end_of_passphrase(candidate, around):
        return end
    return candidate.term.end if _is_password(candidate, around, shape) else None


def is_quoted_phrase(candidate: Candidate, around: Surroundings) -> bool:
    """Whether the quoted words are a passphrase, and not a message such as "too weak" or the name of a setting."""
    phrase, link = candidate.term.text, candidate.link
    if link not in STATED or is_form_label(phrase) or not phrase[0].isalnum():
        return False
    words = phrase.split()
    if link not in FIRM and all(map(str.isalpha, words)) and (around.name.endswith("s") or not phrase.islower()):
        return False
    states = sum(describes_state(word.strip(".,"), around.language) for word in words)
    return states == 0 or (states == 1 and len(words) >= 4 and not any(map(_is_function_word, words)))


def _end_of_passphrase(candidate: Candidate, around: Surroundings) -> int | None:
    """Where a row of words ends that make no sentence, such as `purple otter stapler moon`."""
    if candidate.link not in STATED or around.is_ambiguous:
        return None
    terms = list(takewhile(_is_content_word, (candidate.term, *candidate.following)))
    words = [term.text for term in terms]
    is_named = "phrase" in around.name
    if len(words) < (3 if is_named else 4):
        return None
    if not around.ends_clause(Candidate(terms[-1], candidate.link, candidate.following[len(terms) - 1 :])):
        return None
    endings = entries("endings", (around.language,))
    # The best-known passphrase begins with "correct".
    descriptive = sum(
        word != "correct" and (describes_state(word, around.language) or word.endswith(endings)) for word in words
    )
    if descriptive > (len(words) - 3 if is_named else 0):
        return None
    return terms[-1].end if is_named or not all(is_word(word, Frequency.COMMON) for word in words) else None


def _is_password(candidate: Candidate, around: Surroundings, shape: Shape) -> bool:
    term, link = candidate.term, candidate.link
    word = term.text.rstrip("!?")
    if link not in TIED and link is not Link.APPOSITION and (term.type is TermType.QUOTED or shape is Shape.WORD):
        return False
    if len(word) < 3 or around.is_in_code(candidate):
        return False
    if link is Link.LABEL and around.text[around.mention.start].islower() and CODE.match(word):
        return False
    if word.lower() in DEFAULT_PASSWORDS and link in FIRM and not around.is_ambiguous:
        is_adjective = word.lower() in ("secret", "default") and not around.follows_user()
        is_setting = link is Link.LABEL and around.text[around.mention.start].islower()
        return term.type is TermType.QUOTED or (around.ends_clause(candidate) and (is_setting or not is_adjective))
    if describes_state(word, around.language) or is_form_label(word) or _is_storage_place(candidate):
        return False
    return _accepts_non_word(candidate, around) if shape is Shape.NON_WORD else _accepts_word(candidate, around, word)


def _accepts_word(candidate: Candidate, around: Surroundings, word: str) -> bool:
    """A word of the language is a password only where the clause ends with it and it describes nothing."""
    link, previous = candidate.link, candidate.previous
    if link is Link.LABEL and candidate.ends_line and around.follows_user():
        return not _is_function_word(word)
    if len(word) < 5 and candidate.term.type is not TermType.QUOTED:
        return False
    begins_line = around.lead[-1:] in ("", "\n")
    if link is Link.ADJACENT and candidate.ends_line and _is_called_mine(around) and not candidate.on_next_line:
        return not _describes(word, around.language)  # Russian and Turkish need no verb
    if link not in STATED or (around.is_ambiguous and not (link is Link.LABEL and begins_line)):
        return False
    if candidate.term.type is TermType.QUOTED:
        return link in FIRM or not (word.istitle() or is_word(word, Frequency.COMMON))
    is_labelled = previous in _SIGNS and not candidate.on_next_line
    if not (candidate.ends_line if is_labelled else around.ends_clause(candidate)):
        return False
    if _CAPITALISED_PARTS.fullmatch(word):
        return link in FIRM and not any(describes_state(part, around.language) for part in word.split("-"))
    if is_labelled:
        return not is_descriptive(word, around.language)
    if Role.COPULA not in around.roles_of(previous):
        return False
    if around.name.startswith("pass") and previous not in entries("copulas", (ENGLISH,)):  # the verb tells the language
        return not any(_describes(word, each) for each in LANGUAGES if previous in entries("copulas", (each,)))
    return not _describes(word, around.language)


def _describes(word: str, language: Language) -> bool:
    return is_descriptive(word, language) or (word.islower() and re.search(language.participles, word) is not None)


def _is_called_mine(around: Surroundings) -> bool:
    return (around.lead + around.name).endswith(entries("own_passwords"))


def _accepts_non_word(candidate: Candidate, around: Surroundings) -> bool:
    value, link = candidate.term.text, candidate.link
    if candidate.term.type is TermType.QUOTED:
        return link is not Link.RESUMED and "Password" not in value[1:]
    if value.islower() and is_inflected(value, around.language) and not (link is Link.LABEL and around.follows_user()):
        return False
    if link in FIRM:
        return True
    if link is Link.CHANGED:
        return _is_changed_to(candidate, around)
    is_chosen = value.islower() and len(value) >= 9 and is_compound(value)
    if link is Link.QUALIFIED:
        return is_chosen or around.ends_clause(candidate)
    if link is not Link.ADJACENT:
        return is_chosen and (link in (Link.RESUMED, Link.APPOSITION) or (link is Link.NEAR and candidate.ends_line))
    in_other_script = around.name > "\u0370" and value.isascii() and value.islower()
    is_entered = (
        len(value) >= 8
        and not around.is_ambiguous
        and (around.is_entered(around.mention) or around.lead.endswith(" and "))
    )
    return (
        in_other_script or is_entered or around.follows_user() or (is_chosen and _follows_possessive(candidate, around))
    )


def _is_changed_to(candidate: Candidate, around: Surroundings) -> bool:
    """Not "changed it from my MacBook", "set it in keyring" or "give it to postgres database"."""
    following = around.roles(candidate.following[0]) if candidate.following else frozenset[Role]()
    if following & {Role.TARGET, Role.CHANGE, Role.OTHER_THING}:
        return Role.OTHER_THING not in following
    return Role.TARGET in around.roles_of(candidate.previous) and candidate.previous not in _LEADS_TO_PLACE


def _follows_possessive(candidate: Candidate, around: Surroundings) -> bool:
    """As in "my password X", where X is unlikely to be the second half of a compound."""
    nearest = (candidate.previous, *(term.text.lower() for term in around.before[:2]))
    if candidate.term.text.isascii() and any(Role.FILLER in around.roles_of(word) for word in nearest):
        return True
    return _is_called_mine(around)


def _is_storage_place(candidate: Candidate) -> bool:
    """Chinese, Japanese and Korean tell "is X" from "is kept in X" only after the X."""
    following = candidate.following[0].text if candidate.following else ""
    return bool(_PARTICLE.match(following)) and not following.startswith(entries("after_values"))


def _is_content_word(term: Term) -> bool:
    return (
        term.type is TermType.WORD and term.text.isalpha() and len(term.text) > 2 and not _is_function_word(term.text)
    )


def _is_function_word(word: str) -> bool:
    return is_word(word, Frequency.FUNCTION_WORD)
