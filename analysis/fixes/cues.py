"""The phrases that tell what a sentence of a reply does. They stand in `languages/`, one file a language."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, reduce
from pathlib import Path
from typing import Any, cast

import re2


class Cue:
    """Plain bits, as the operators of an `enum.Flag` would take half the time of picking a fix."""

    ADVICE = 1 << 0
    """Tells the reader what to do: "Restart the agent", "You need to…"."""
    OPTION = 1 << 1
    """Weaker than advice: "You can write a script"."""
    HINT = 1 << 2
    """Is usual in an answer, and in much else: "instead", "for example"."""
    CAUSE = 1 << 3
    """As in "This happens because…"."""
    REPAIR = 1 << 4
    """Says what solved it: "Fixed it by…", "We have renewed your licence"."""
    FOUND = 1 << 5
    """The writer has solved it, and may go on to say how: "Figured it out"."""
    ACTION = 1 << 6
    """The writer did something, which may or may not have helped: "I upgraded"."""
    WORKS = 1 << 7
    """As in "It works now"."""
    CREDIT = 1 << 8
    """An earlier reply helped: "That did the trick"."""
    THANKS = 1 << 9
    FAILS = 1 << 10
    """As in "That did not help"."""
    TROUBLE = 1 << 11
    """The writer has the problem, or a wish: "Same here", "Any update"."""
    REQUEST = 1 << 12
    """Asks for details: "Please send the log"."""
    DIAGNOSIS = 1 << 13
    """Tells where to look or whom to ask, which fixes nothing yet: "Check the log"."""
    PROPOSAL = 1 << 14
    """Advice in the form of a question: "Have you tried…"."""
    PROMISE = 1 << 15
    """The fix is yet to come: "We are looking into it"."""
    DOUBT = 1 << 16
    """As in "Not sure"."""
    CONDITION = 1 << 17
    """What follows is not said to be so: "Let me know if it works"."""
    CHECK_BACK = 1 << 18
    """A question that only asks how it went: "Does that help?"."""
    COURTESY = 1 << 19
    """As in "Sorry for the delay"."""
    FORMULA = 1 << 20
    """Is about the ticket and not the problem, even where it sounds like advice: "Reply to reopen it"."""
    GREETING = 1 << 21
    SIGN_OFF = 1 << 22
    """Only a signature follows: "Kind regards"."""


class Cues(int):
    """Any number of cues."""

    __slots__ = ()

    def __contains__(self, cue: int) -> bool:
        return self & cue == cue


_UNWRITTEN = re.compile("['\u2019`\u00b4\u0300-\u036f]")
_CLAUSE_BREAK = re.compile(r"[,;:(\u2013\u2014\u2026]|\s-\s|\.\.\.")
_TOKEN = re.compile(r"[^\W_]+(?:[._/]\w+)*|,|\+1\b")
_MACRO = re.compile(r"<(\w+)>")
_PATTERN_BYTES = 64 << 20


def cues_of(sentence: str) -> Cues:
    patterns, cues = _patterns()
    matched: list[int] = patterns.Match(f" ; , {sentence} ; ".encode()) or []
    return union(cues[number] for number in matched)


def union(cues: Iterable[int]) -> Cues:
    return Cues(reduce(int.__or__, cues, 0))


def plain(text: str) -> str:
    """As `cues_of` reads it: lower-case words without accents or apostrophes, and a comma wherever a clause begins."""
    return " ".join(_TOKEN.findall(_CLAUSE_BREAK.sub(",", _folded(text))))


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower().replace("'", "").replace("`", "")
    return _UNWRITTEN.sub("", unicodedata.normalize("NFKD", text.casefold()))


@cache
def _patterns() -> tuple[Any, list[int]]:
    """All languages at once, as a short reply does not tell its own. RE2 reads a sentence once for all of them."""
    engine = cast("Any", re2)
    options = engine.Options()
    options.max_mem = _PATTERN_BYTES
    patterns, cues = engine.Set.SearchSet(options), list[int]()
    for path in sorted(Path(__file__).with_name("languages").glob("*.toml")):
        language = tomllib.loads(_folded(path.read_text(encoding="utf-8")))
        words: dict[str, str] = {"word": r"[^\x20]+"} | language.pop("words", {})
        for name, phrases in language.items():
            patterns.Add(f" (?:{_expanded(phrases, words)}) ".encode())
            cues.append(getattr(Cue, name.upper()))
    patterns.Compile()
    return patterns, cues


def _expanded(phrases: str, words: dict[str, str]) -> str:
    """Lines are alternatives, and `<name>` stands for any of a list of words."""
    either = "|".join(phrases.strip().splitlines())
    return _MACRO.sub(lambda macro: f"(?:{'|'.join(words[macro[1]].split())})", either)
