"""Makes customers' tickets, forms and diagnostic reports from the grammar, the catalogues and labelled tickets."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random

from ticketseg.model.training.augment import BODY_MARK
from ticketseg.model.training.examples import Example
from ticketseg.schemas.spans import Label

from ..data import TITLE, from_marks, with_marks
from .grammar import Grammar, Rules, read_rules

LANGUAGES = {"en": 30, "de": 2, "fr": 2, "es": 2, "it": 1, "pt": 1, "nl": 1, "pl": 1, "ru": 1, "ja": 1, "zh": 1}
"""With the weight of each."""

_HERE = Path(__file__).parent
_SENTENCE = re.compile(r"(?:^|(?<=[.?!] ))[A-Z][^\n]{25,200}?[.?!](?=\s|$)", re.MULTILINE)
_FILLERS = re.findall(r"\w+", "just always also really then now again still me the a like it this so all even only up")
_SPAN = re.compile(r"(⟦.*?⟧)", re.DOTALL)


def lay_tickets(labelled: Sequence[Example], customers: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """`labelled` lends errors and prose, and `customers` their wording. The terms of both pass to the result."""
    grammars, random = _grammars(labelled, customers), Random(seed)
    languages = random.choices(list(LANGUAGES), list(LANGUAGES.values()), k=count)
    return [
        from_marks(f"lay-{language}/{number}", _as_typed(grammars[language].expand("ticket", random), random))
        for number, language in enumerate(languages)
    ]


def reports(labelled: Sequence[Example], customers: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """Blocks of `labelled` under a script's headings, which makes them one `output`."""
    grammar, random = _grammars(labelled, customers)["en"], Random(seed)
    return [from_marks(f"report/{number}", grammar.expand("report", random)) for number in range(count)]


def forms(labelled: Sequence[Example], customers: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """Templates that a person filled in. They have headings as reports do, and yet are prose."""
    grammar, random = _grammars(labelled, customers)["en"], Random(seed)
    return [from_marks(f"form/{number}", grammar.expand("form", random)) for number in range(count)]


def frames(labelled: Sequence[Example], customers: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """E-mails around a message: quotations, signatures, headers and footers, which are all prose."""
    grammar, random = _grammars(labelled, customers)["en"], Random(seed)
    return [from_marks(f"frame/{number}", grammar.expand("mail", random)) for number in range(count)]


def catalogue(language: str, kind: str) -> list[str]:
    """`kind` is `error`, `label` or `sentence`."""
    lines = (_HERE / "catalogues" / f"{language}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.removeprefix(f"{kind}\t") for line in lines if line.startswith(f"{kind}\t")]


def _grammars(labelled: Sequence[Example], customers: Sequence[Example]) -> dict[str, Grammar]:
    common: Rules = {}
    for name in ("common", "messages", "documents"):
        common |= read_rules(_HERE / "grammar" / f"{name}.txt")
    things = Grammar(common, {})

    def draw(texts: Sequence[str], random: Random) -> str:
        return re.sub("§", lambda _: things.expand("thing", random), random.choice(texts))

    shared = _lent_by([*labelled, *customers]) | {
        "english catalogue error": catalogue("en", "error"),
        "customer prose": _prose(customers),
        "customer trace": _blocks(customers, Label.ERROR),
        "body": [BODY_MARK],
        **{tag: [f"<{tag}>"] for tag in ("details", "summary", "snip")},
    }
    common["customer retelling"] = _retellings([*customers, *labelled])
    grammars: dict[str, Grammar] = {}
    for language in LANGUAGES:
        texts = shared | {f"catalogue {kind}": catalogue(language, kind) for kind in ("error", "label", "sentence")}
        rules = common | read_rules(_HERE / "grammar" / f"{language}.txt")
        grammars[language] = Grammar(rules, {name: partial(draw, each) for name, each in texts.items()})
    return grammars


def _lent_by(labelled: Sequence[Example]) -> dict[str, list[str]]:
    code = _blocks(labelled, Label.CODE)
    data = {"output": Label.OUTPUT, "file": Label.FILE_CONTENT, "table": Label.SEMI_STRUCTURED}
    return {f"labelled {name}": _blocks(labelled, label) for name, label in data.items()} | {
        "labelled block": [block for label in data.values() for block in _blocks(labelled, label)],
        "labelled trace": _blocks(labelled, Label.ERROR),
        "labelled code": code,
        "labelled change": ["\n".join("  -++ "[n % 6] + line for n, line in enumerate(t.split("\n"))) for t in code],
        "labelled error": [t for t in _texts(labelled, Label.ERROR) if "\n" not in t and 12 < len(t) < 160],
        "labelled command": [t for t in _texts(labelled, Label.CODE) if re.fullmatch(r"[a-z]+ [-/\w .]{3,50}", t)],
        "labelled ticket": [with_marks(example) for example in labelled if example.spans and len(example.text) < 500],
        "labelled prose": _prose(labelled),
        "real title": [example.text for example in labelled if example.id == TITLE] or _prose(labelled),
    }


def _texts(examples: Sequence[Example], label: Label) -> list[str]:
    return [e.text[span.start : span.end].strip() for e in examples for span in e.spans if span.label == label]


def _blocks(examples: Sequence[Example], label: Label) -> list[str]:
    return [text for text in _texts(examples, label) if 0 < text.count("\n") < 16 and len(text) < 700]


def _prose(examples: Sequence[Example]) -> list[str]:
    return [
        found[0]
        for example in examples
        for found in _SENTENCE.finditer(example.text)
        if not any(start < found.end() and found.start() < end for start, end, _ in example.spans)
    ]


def _retellings(examples: Sequence[Example]) -> list[str]:
    """As lines of a rule: the short tickets whose spans are all errors, with any messages in their places."""
    return [
        _SPAN.sub(lambda span: f"⟦e|<{'dialog' if len(span[0]) > 110 else 'message'}>⟧", with_marks(example))
        for example in examples
        if {span.label for span in example.spans} == {Label.ERROR}
        and len(example.text) < 600
        and not re.search("[{}<]", example.text)
    ]


def _as_typed(marked: str, random: Random) -> str:
    # A message's own full stop gives way to that of the sentence, or to the rest of it.
    marked = re.sub(r"[.:。]+⟧(?=[.,!?。，]| [a-z])", "⟧", marked.strip())
    marked = re.sub(r" +(?=,|'ve )|(?<=\w\.)[.!](?= )", "", marked)
    for chance, habit in _HABITS:
        if random.random() < chance:
            marked = habit(marked, random)
    return marked


def _in_prose(marked: str, change: Callable[[str], str]) -> str:
    return "".join(part if part.startswith("⟦") else change(part) for part in _SPAN.split(marked))


def _capitalised(marked: str, _: Random) -> str:
    return re.sub(r"(?:^|[.!?]\s+|\n)[a-z]", lambda start: start[0].upper(), marked)


def _retold_from_memory(marked: str, _: Random) -> str:
    return re.sub(r"(?<=⟦e\|)[A-Z](?=[a-z ])", lambda first: first[0].lower(), marked)


def _stops_left_out_of_messages(marked: str, _: Random) -> str:
    return re.sub(r"\.⟧(?=\S)", "⟧", marked)


def _stops_moved_into_quotes(marked: str, _: Random) -> str:
    return re.sub(r'(?<=\w)⟧(["”])\.', r".⟧\1", marked)


def _misspelt(marked: str, random: Random) -> str:
    def slip(word: re.Match[str]) -> str:
        at = random.randrange(1, len(word[0]) - 1)
        head, tail = word[0][:at], word[0][at:]
        slips = head + tail[1:], head + tail[0] + tail, head + tail[1] + tail[0] + tail[2:]
        return random.choice(slips) if random.random() < 0.07 else word[0]

    return re.sub(r"[a-z]{4,}", slip, marked)


def _loosely_worded(marked: str, random: Random) -> str:
    """Or the network would learn the grammar's lead-ins by heart, and know no other."""

    def slip(word: re.Match[str]) -> str:
        return random.choice(("", f"{word[0]}{random.choice(_FILLERS)} ")) if random.random() < 0.1 else word[0]

    return _in_prose(marked, lambda text: re.sub(r"(?<= )[a-z]+ (?=[a-z])", slip, text))


def _unpunctuated(marked: str, random: Random) -> str:
    return _in_prose(marked, lambda text: re.sub(r"(?<=\w)[.,](?= |$)", lambda _: random.choice(("", "", ",")), text))


def _spaces_left_out(marked: str, random: Random) -> str:
    gap = re.compile(r"(?<=[.!?:,]) (?=[A-Z\"]|$)")
    return _in_prose(marked, lambda text: gap.sub(lambda _: random.choice(("", " ")), text))


_HABITS: tuple[tuple[float, Callable[[str, Random], str]], ...] = (
    (0.9, _capitalised),
    (0.3, _retold_from_memory),
    (0.5, _stops_left_out_of_messages),
    (0.3, _stops_moved_into_quotes),
    (0.3, _misspelt),
    (0.5, _loosely_worded),
    (0.16, _unpunctuated),
    (0.2, _spaces_left_out),
    (0.1, lambda marked, _: marked.lower()),
    (0.015, lambda marked, _: re.sub(r"(?<!⟦)\w+", lambda word: word[0].upper(), marked)),
    (0.1, lambda marked, _: re.sub(r"(?<=\w)'(?=\w)", "’", marked)),
)
