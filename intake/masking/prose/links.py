"""How firmly a sentence ties each of its values to the secret that it names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import takewhile
from typing import NamedTuple

from ..finding import MASK, Finding
from ..lexicon.grammar import UNSPACED, Role, is_said_to_be_entered, roles_of
from ..lexicon.languages import any_of, entries
from ..lexicon.words import Frequency, is_word
from .mentions import Mention
from .terms import Term, TermType, terms_in

_LONGEST_VALUE_CHARS = 256
_LINKING_ROLES = frozenset((Role.COPULA, Role.TARGET, Role.FILLER, Role.CHANGE))
# Many languages put these after "password" with no word between.
_SYSTEM_NAMES = frozenset(("wifi", "wi-fi", "wlan", "admin", "root", "vpn", "windows", "email", "mail", "gmail", "ftp"))
_CLAUSE_ENDS = (TermType.STOP, TermType.LINE, TermType.COMMA, TermType.SCRIPT)
_NO_ROLE: frozenset[Role] = frozenset()
_AMBIGUOUS_NAMES = frozenset(("pass", "clave", "ww", "kw", "mk", "パス", "κωδικός", "κωδικό", "κωδικος", "κωδικο"))
_AFTER_LABEL = r"[\w ]{0,8}[:：=]\s?[^\s:]++[\s,;/|*-]++(?:\w++ )?"
_AFTER_BARE_WORD = r"(?:name)? (?:is )?(?P<bare>[^\s:,]++),?\s++(?:and )?"
_USER_LABEL = re.compile(rf"(?<![a-z]){any_of(entries('users'))}(?:{_AFTER_LABEL}|{_AFTER_BARE_WORD})\Z")


class Link(IntEnum):
    LABEL = auto()
    """password: X"""
    STATEMENT = auto()
    """my password is X"""
    CHANGED = auto()
    """changed the password to X"""
    ADJACENT = auto()
    """with password X"""
    QUALIFIED = auto()
    """the password for the old laptop is X"""
    RESUMED = auto()
    """the password expired, and now it is X"""
    APPOSITION = auto()
    """the code that I got, X,"""
    WITHIN = auto()
    """the code that I got X"""
    NEAR = auto()
    """Anywhere else in the sentence."""
    FAR = auto()
    """In the next sentence, after "for", or before the name."""


# Each set adds weaker links to the one before it.
FIRM = frozenset((Link.LABEL, Link.STATEMENT))
STATED = FIRM | {Link.QUALIFIED, Link.CHANGED}
TIED = STATED | {Link.ADJACENT, Link.RESUMED}


class Candidate(NamedTuple):
    term: Term
    link: Link
    following: list[Term]
    on_next_line: bool = False
    previous: str = ""
    """The term before it, in lower case."""

    @property
    def ends_line(self) -> bool:
        """Whether it ends its line or its sentence. A remark in brackets may follow."""
        return all(
            term.type in (TermType.LINE, TermType.STOP) or term.text in ("(", "（") for term in self.following[:1]
        )


class Surroundings:
    """The terms on both sides of a mention, up to its neighbours, which keeps the time linear."""

    def __init__(self, text: str, lowered: str, mention: Mention, stretch: tuple[int, int], latest: int) -> None:
        self.text, self.lowered = text, lowered
        self.mention, self.language = mention, mention.language
        self.name = lowered[mention.start : mention.end]
        self.lead = lowered[max(mention.start - 24, 0) : mention.start]
        self.is_ambiguous = self.name in _AMBIGUOUS_NAMES
        """The name has other meanings too."""
        start, end = stretch
        before = list(terms_in(text, start, mention.start, overrun_chars=0))
        if 0 < start < mention.start and text[start - 1 : start + 1].isalnum() and text[start].isascii():  # half a word
            before = before[1:]
        self.before = list(takewhile(_is_in_sentence, reversed(before)))
        """The terms before the mention in its sentence, nearest first."""
        # A value may have the next mention in it.
        self.after = list(terms_in(text, mention.end, end, overrun_chars=40 if end == latest else _LONGEST_VALUE_CHARS))

    def roles(self, term: Term) -> frozenset[Role]:
        may_be_word = term.type is TermType.SCRIPT or (term.type is TermType.WORD and len(term.text) <= 24)
        return roles_of(term.text.lower(), self.language) if may_be_word else _NO_ROLE

    def roles_of(self, word: str) -> frozenset[Role]:
        return roles_of(word, self.language) if word else _NO_ROLE

    def find(
        self, kind: str, end_of_secret: "Callable[[Candidate, Surroundings, bool], int | None]"
    ) -> Iterator[Finding]:
        """The secrets after the mention, or else before it. `end_of_secret` is told whether one was found already."""
        found = False
        for candidate in self.candidates_after():
            if candidate.term.text.startswith(MASK * 3):
                found |= candidate.link is not Link.FAR  # or a second masking would take a neighbour instead
            elif end := end_of_secret(candidate, self, found):
                found = True
                yield Finding(candidate.term.start, end, kind)
        for candidate in () if found or self.is_ambiguous else self.candidates_before():
            if end := end_of_secret(candidate, self, False):
                yield Finding(candidate.term.start, end, kind)

    def ends_clause(self, candidate: Candidate) -> bool:
        if not candidate.following:
            return not self.text[candidate.term.end : candidate.term.end + 2].strip()
        term = candidate.following[0]
        return term.type in _CLAUSE_ENDS or term.text == "-" or Role.CONJUNCTION in self.roles(term)

    def is_alternative(self, candidate: Candidate) -> bool:
        """As the Y of "is X or Y"."""
        leads = self.roles_of(candidate.previous) & {Role.CONJUNCTION, Role.TARGET, Role.FILLER, Role.COPULA}
        return candidate.previous == "," or (bool(leads) and candidate.previous not in ("the", "my"))

    def is_in_code(self, candidate: Candidate) -> bool:
        """Whether it is a field's name, or a variable as in `password: secret,`."""
        term = candidate.term
        if candidate.following and candidate.following[0].text.startswith((":", "=")):
            return True
        if candidate.link is not Link.LABEL or term.type is TermType.QUOTED or self.lead.endswith(" ("):
            return False
        return (
            self.text.startswith((";", ")", ",\n", " }", " |", " ?"), term.end)
            and self.text[self.mention.start].islower()
        )

    def is_entered(self, span: Term | Mention) -> bool:
        return is_said_to_be_entered(self.lowered, span.start, span.end)

    def follows_user(self) -> bool:
        """Whether a user's name is given just before the mention, as in a block of login details."""
        match = _USER_LABEL.search(self.lowered, max(self.mention.start - 90, 0), self.mention.start)
        return match is not None and not (match["bare"] and is_word(match["bare"], Frequency.FUNCTION_WORD))

    def candidates_after(self) -> Iterator[Candidate]:
        sentence = (*self.before, *takewhile(_is_in_sentence, self.after[:8]))
        changing = any(Role.CHANGE in self.roles(term) for term in sentence)
        clause = _Clause(changing=changing)
        previous = ""
        for index, term in enumerate(self.after):
            roles = self.roles(term)
            is_value = term.type in (TermType.WORD, TermType.QUOTED) and not roles - {Role.OTHER_THING, Role.CHANGE}
            if is_value and (link := clause.link()):
                yield Candidate(term, link, self.after[index + 1 : index + 26], clause.line_broken, previous)
            previous = term.text.lower()
            clause.read(term, roles)
            if clause.sentences > 1:
                return

    def candidates_before(self) -> Iterator[Candidate]:
        """As in "X is my password". In "X is my password manager" the tie is loose."""
        heads_phrase = not self.after or self.after[0].type is not TermType.WORD or self._is_linking_word(self.after[0])
        for index, term in enumerate(self.before[:8]):
            earlier = self.before[index + 1 : index + 2]
            if term.type not in (TermType.WORD, TermType.QUOTED) or (
                earlier and Role.OTHER_THING in self.roles(earlier[0])
            ):
                continue
            between = [each for each in reversed(self.before[:index]) if each.type is not TermType.COMMA]
            link = self._link_before(between)
            if not heads_phrase and link is not Link.FAR:
                link = Link.NEAR
            previous = earlier[0].text.lower() if earlier else ""
            yield Candidate(term, link, [], previous=previous)

    def _is_linking_word(self, term: Term) -> bool:
        return bool(self.roles(term) - {Role.CHANGE, Role.OTHER_THING})

    def _link_before(self, between: list[Term]) -> Link:
        if between and between[0].text.lower() in ("which", "that"):
            between = between[1:]
        if not between or not self.roles(between[0]) & {Role.COPULA, Role.LEADS_TO_NAME}:
            return Link.FAR
        content = sum(not self.roles(term) & {Role.FILLER, Role.COPULA} for term in between[1:])
        if content == 0 and Role.OWNER not in self.roles(between[0]):
            return Link.QUALIFIED
        has_article = len(between) > 1 and Role.FILLER in self.roles(between[1])
        return Link.RESUMED if has_article and content <= 2 else Link.FAR


def _is_in_sentence(term: Term) -> bool:
    return term.type not in (TermType.STOP, TermType.LINE)


@dataclass
class _Clause:
    """What has been read since the mention."""

    changing: bool
    """The sentence has a verb such as "change", so "to" leads to a value."""
    on_topic: bool = True
    """The secret is still what the clause is about."""
    qualified: bool = False
    in_qualifier: bool = False
    resumed: bool = False
    joint: Link | None = None
    """What the last terms make of a value that comes next."""
    other_thing: bool = False
    after_owner: bool = False
    line_broken: bool = False
    sentences: int = 0

    def link(self) -> Link | None:
        if self.other_thing:
            return None
        if self.joint and self.on_topic:
            if self.resumed and self.joint is not Link.APPOSITION:
                return Link.RESUMED
            return Link.QUALIFIED if self.qualified and self.joint in (Link.LABEL, Link.STATEMENT) else self.joint
        if self.sentences or self.after_owner:
            return Link.FAR
        if self.on_topic and not self.resumed:
            return Link.WITHIN if self.qualified else Link.ADJACENT
        return Link.NEAR

    def read(self, term: Term, roles: frozenset[Role]) -> None:
        if term.type is TermType.SIGN:
            self.other_thing = self.other_thing and not (self.on_topic and self.in_qualifier)
            self.joint, self.in_qualifier, self.after_owner = Link.LABEL, False, False
        elif term.type is TermType.LINE and self.on_topic and not self.line_broken and not self.other_thing:
            self.line_broken, self.in_qualifier, self.after_owner = True, False, False
        elif term.type in (TermType.COMMA, TermType.STOP, TermType.LINE) or roles == frozenset((Role.CONJUNCTION,)):
            self._read_break(term)
        else:
            self._read_word(term, roles)

    def _read_break(self, term: Term) -> None:
        apposes = term.type is TermType.COMMA and self.on_topic and not self.resumed and not self.other_thing
        self.sentences += term.type in (TermType.STOP, TermType.LINE)
        self.other_thing = self.after_owner = self.in_qualifier = False
        if not (apposes and self.joint):  # "the password is, I think, X"
            self.joint = Link.APPOSITION if apposes else None
            self.on_topic = self.resumed = True
        if apposes and term.text in "(（" and self.joint is Link.APPOSITION:
            self.resumed, self.qualified, self.in_qualifier = False, True, True

    def _read_word(self, term: Term, roles: frozenset[Role]) -> None:
        leads_to_value = Role.TARGET in roles and self.changing
        if Role.COPULA in roles or leads_to_value:
            # After "for the account", a verb returns to the secret. After "my account", it does not.
            self.other_thing = self.other_thing and not (self.on_topic or leads_to_value)
            if leads_to_value and not self.on_topic and not self.sentences:
                self.on_topic = self.resumed = True
            # The verb of "that I was sent" is a part of the qualifier.
            self.in_qualifier = (Role.OWNER in roles or self.after_owner) and not self.resumed
            self.joint, self.after_owner = Link.STATEMENT if Role.COPULA in roles else Link.CHANGED, False
            self.qualified |= term.type is TermType.SCRIPT and len(term.text) > 4 and bool(UNSPACED.match(term.text))
        elif Role.OWNER in roles and not ((self.joint or self.resumed) and Role.FILLER in roles):
            self.on_topic = self.on_topic and not self.resumed and (not self.joint or self.in_qualifier)
            self.qualified = self.in_qualifier = self.after_owner = True
            self.joint, self.other_thing = None, False
        elif roles & _LINKING_ROLES:
            self.joint = None if self.joint is Link.APPOSITION else self.joint
        else:
            self.on_topic = self.on_topic and (
                self.in_qualifier or (term.text.lower() in _SYSTEM_NAMES and not self.joint)
            )
            self.qualified = True
            self.other_thing = Role.OTHER_THING in roles
            self.joint, self.after_owner = None, False
