"""The two systems that ticketseg's speed is measured against, each from text in to spans out."""

import random
import re
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import pycrfsuite
import torch
from torch import Tensor, nn
from torchcrf import CRF

from ticketseg.model.training.examples import Example

_WORD = re.compile(r"\w+|[^\w\s]")
Spans = list[tuple[int, int, str]]


def _spans(words: Sequence[re.Match[str]], tags: Sequence[str]) -> Spans:
    runs = ((tag, [word for word, _ in run]) for tag, run in groupby(zip(words, tags, strict=True), lambda p: p[1]))
    return [(run[0].start(), run[-1].end(), tag) for tag, run in runs if tag != "O"]


class PaperNetwork(nn.Module):
    """The smallest network of Chauhan and Gupta (2020), with random weights, which cost the same as trained ones."""

    _BATCH = 32
    _MAX_WORD_CHARS = 20

    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__()
        words = dict.fromkeys(word for text in texts for word in _WORD.findall(text))
        self.rows = {word: row for row, word in enumerate(words, 1)}
        self.words = nn.Embedding(len(self.rows) + 1, 300)
        self.characters = nn.Embedding(256, 25)
        self.spelling = nn.LSTM(25, 40, bidirectional=True, batch_first=True)
        self.context = nn.GRU(380, 128, bidirectional=True, batch_first=True)
        self.head = nn.Linear(256, 13)
        self.crf = CRF(13, batch_first=True)

    @torch.inference_mode()
    def segment(self, texts: Sequence[str]) -> list[Spans]:
        tickets = [list(_WORD.finditer(text)) for text in texts]
        order = sorted((number for number, words in enumerate(tickets) if words), key=lambda n: len(tickets[n]))
        spans: list[Spans] = [[] for _ in texts]
        for first in range(0, len(order), self._BATCH):
            numbers = order[first : first + self._BATCH]
            for number, tags in zip(numbers, self._tag([tickets[number] for number in numbers]), strict=True):
                spans[number] = _spans(tickets[number], [str((tag + 1) // 2 or "O") for tag in tags])
        return spans

    def _tag(self, tickets: Sequence[Sequence[re.Match[str]]]) -> list[list[int]]:
        # Each distinct word of the batch is spelled once.
        distinct: dict[str, int] = {}
        places = [torch.tensor([distinct.setdefault(word[0], len(distinct)) for word in words]) for words in tickets]
        vectors = torch.cat(
            [self.words(torch.tensor([self.rows.get(w, 0) for w in distinct])), self._spell(distinct)], 1
        )
        padded = nn.utils.rnn.pad_sequence(places, batch_first=True)
        mask = torch.arange(padded.shape[1]) < torch.tensor([len(words) for words in tickets])[:, None]
        return self.crf.decode(self.head(self.context(vectors[padded])[0]), mask)

    def _spell(self, words: dict[str, int]) -> Tensor:
        size = self._MAX_WORD_CHARS
        letters = bytearray().join(word.encode("utf-8", "replace")[:size].ljust(size, b"\0") for word in words)
        _, (last, _) = self.spelling(
            self.characters(torch.frombuffer(letters, dtype=torch.uint8).view(-1, size).long())
        )
        return torch.cat([last[0], last[1]], 1)


class CrfSuite:
    """A linear CRF over words, with features of the word, its line and its block."""

    def __init__(self, examples: Sequence[Example]) -> None:
        """A short training: the tagger's speed does not depend on how well it has learnt."""
        trainer = pycrfsuite.Trainer(params={"max_iterations": 15, "c2": 1.0}, verbose=False)
        for example in random.Random(0).sample(examples, min(150, len(examples))):
            words, features = _features(example.text[:4000])
            labels = [next((s.label for s in example.spans if s.start <= w.start() < s.end), "O") for w in words]
            trainer.append(features, list(map(str, labels)))
        self._tagger = pycrfsuite.Tagger()
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(path := str(Path(folder, "model")))
            self._tagger.open(path)

    def segment(self, texts: Sequence[str]) -> list[Spans]:
        return [_spans(words, self._tagger.tag(features)) for words, features in map(_features, texts)]


def _shape(text: str) -> str:
    return re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "0", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", text[:16]))))


def _features(text: str) -> tuple[list[re.Match[str]], list[list[str]]]:
    words: list[re.Match[str]] = []
    features: list[list[str]] = []
    shapes: dict[str, str] = {}
    lead_in = ""
    for block in re.finditer(r"(?:.*\S.*\n?)+", text):
        of_block = [f"lines={block[0].count(chr(10)).bit_length()}", f"lead={lead_in}", f"opens={_shape(block[0])}"]
        for line in re.compile(r".+").finditer(text, *block.span()):
            found = list(_WORD.finditer(text, *line.span()))
            lower = ["^", *(word[0].lower() for word in found), "$"]
            of_line = [f"first={lower[1]}", f"last={lower[-2]}", f"words={len(found).bit_length()}", *of_block]
            of_line.append(f"indented={line[0][0].isspace()}")
            for word, before, own, after in zip(found, lower, lower[1:], lower[2:], strict=False):
                shape = shapes.get(word[0]) or shapes.setdefault(word[0], _shape(word[0]))
                features.append([f"w={own}", f"s={shape}", f"e={own[-3:]}", f"-1={before}", f"+1={after}", *of_line])
            words += found
        lead_in = block[0].rstrip()[-8:].lower()
    return words, features
