"""Expands the rules in `grammar` into text, at random.

A rule is its name in brackets, and then a line for each alternative, which `3* ` makes three times as likely. In a
line, `{a|b}` is one of its parts, `<name>` a rule, `<###>` so many digits and `<xx>` so many hexadecimal ones.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

Rules = dict[str, list[str]]

_CHOICE = re.compile(r"\{([^{}]*)\}")
_BAR = re.compile(r"(?<!⟦.)\|")  # not that of a span's mark
_REFERENCE = re.compile(r"<([\w #]+)>")


@dataclass(frozen=True, slots=True)
class Grammar:
    rules: Rules
    sources: Mapping[str, Callable[[Random], str]]
    """Further rules, whose text is taken as it is."""

    def expand(self, name: str, random: Random) -> str:
        if name in self.sources:
            return self.sources[name](random)
        if set(name) in ({"#"}, {"x"}):
            return "".join(random.choices("0123456789" if "#" in name else "0123456789abcdef", k=len(name)))
        line, chosen = random.choice(self.rules[name]), 1
        while chosen:
            line, chosen = _CHOICE.subn(lambda choice: random.choice(_BAR.split(choice[1])), line)
        return _REFERENCE.sub(lambda reference: self.expand(reference[1], random), line)


def read_rules(path: Path) -> Rules:
    rules: Rules = {}
    for paragraph in path.read_text(encoding="utf-8").strip().split("\n\n"):
        name, *lines = paragraph.split("\n")
        alternatives = rules[name.strip("[]")] = []
        for line in lines:
            weight = re.match(r"(\d+)\* ", line)
            text = re.sub(
                r"\\([n\\])", lambda escape: escape[1].replace("n", "\n"), line[weight.end() if weight else 0 :]
            )
            alternatives += [text] * (int(weight[1]) if weight else 1)
    return rules
