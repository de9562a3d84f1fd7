"""The words and sentences that the recipe learns from. All allow commercial use."""

import re
from collections import Counter
from pathlib import Path
from random import Random

from wordfreq import top_n_list

from ..corpora import read_corpus, read_threads, read_titles
from ..helpdesks import read_helpdesks
from ..lay.extract import read_pak

_RECIPES = Path(__file__).parents[1]
_GENERAL_WORDS, _RARER_WORDS = 22_000, 28_000
_LEAST_USES = 3
_TITLES = {"stackoverflow": 6000, "jira-titanium": 3000}
_MESSAGES = 4000
_THREADS = {"stackoverflow": 6000, "jira-titanium": 4000}
_MARKUP = re.compile(r"<[^<>]*>|\$\d|&\w+;")


def messages(root: Path, locale: str) -> dict[int, str]:
    """Chromium's, by an id that is the same in every language."""
    texts = read_pak(root / f"usr/lib/chromium/locales/{locale}.pak")
    return {key: _MARKUP.sub(" ", text) for key, text in texts.items() if "{" not in text and len(text) < 300}


def english_sentences(data: Path, root: Path) -> list[str]:
    """Titles of tickets, a browser's messages, and the sentences of invented customers."""
    chosen = [title for name, count in _TITLES.items() for title in Random(0).sample(read_titles(data, name), count)]
    chosen += Random(0).sample([one for one in messages(root, "en-US").values() if one.count(" ") >= 4], _MESSAGES)
    for path in sorted((_RECIPES / "invented/customers").glob("*.txt")):
        chosen += re.findall(r"(?<![^\s])[A-Za-z][a-zA-Z0-9 ,'-]{25,200}[.?!]", path.read_text(encoding="utf-8"))
    return list(dict.fromkeys(chosen))


def openings(data: Path) -> list[str]:
    """Tickets' titles with the start of their prose."""
    threads = (one for name, count in _THREADS.items() for one in Random(0).sample(read_threads(data, name), count))
    return [" ".join([title, *prose.split()[:30]]) for title, prose in threads]


def problems() -> list[list[str]]:
    """Invented customers' messages, by what they are about."""
    helpdesks = read_helpdesks(Path(__file__).with_name("helpdesks.txt"))
    return [[" ".join(message).strip() for message in problem] for some in helpdesks for problem in some]


def english_words(data: Path, sentences: list[str]) -> list[str]:
    """The usual words of the language, and those of software."""
    texts = [*sentences, *(title for name in _TITLES for title in read_titles(data, name))]
    texts += [text.text[:500] for text in read_corpus(data, "askubuntu-posts")]
    uses = Counter(word for text in texts for word in set(re.findall(r"\b[a-z][a-z0-9]{1,19}\b", text.lower())))
    general = [word.split("'")[0] for word in top_n_list("en", _GENERAL_WORDS)]
    words = dict.fromkeys([*general, *(word for word, count in sorted(uses.items()) if count >= _LEAST_USES)])
    return [word for word in words if re.fullmatch(r"[a-z][a-z0-9]*", word)]


def rarer_words(words: list[str]) -> list[str]:
    """Those that get a vector too, but are nobody's gloss."""
    spoken = re.findall(r"\b[a-z]{2,20}\b", " ".join(map(" ".join, problems())).lower())
    general = [word for word in top_n_list("en", _RARER_WORDS) if word.isascii() and word.isalpha()]
    return sorted({*spoken, *general}.difference(words))
