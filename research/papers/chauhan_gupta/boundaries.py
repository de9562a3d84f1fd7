"""Sentences, and the hierarchical BiLSTM of Koshorek et al. (2018) that says which of them end a segment."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....schemas.errors import BadInputError
from ....schemas.spans import Range
from ....schemas.updates import PartText
from ..bio_tags import numbered_blocks
from ..recurrent import Bidirectional, padded, reduced_precision
from ..runs import Run
from .vectors import WIDTH, WordVectors
from .words import BREAK, Words, distinct, split_words

_HIDDEN = 96
_SENTENCE_WORDS = 16
_MAX_TEXTS, _TEXTS_PER_STEP, _MAX_TRAINING_CHARS = 12_000, 16, 2000


def sentences(words: Words) -> list[Range]:
    """In words. One ends at a line break, and at a full stop that a space and a capital follow."""
    spaced = (words.starts > np.roll(words.ends, 1)).tolist()
    found: list[Range] = []
    start = 0
    for at, (before, word) in enumerate(pairwise(words.strings), 1):
        is_break = word.startswith(BREAK)
        if is_break or (before[-1] in ".!?" and spaced[at] and word[0].isupper()):
            found.append((start, at))
            start = at + is_break
    return [(start, end) for start, end in [*found, (start, len(words.strings))] if start < end]


def block_numbers(words: Words, ranges: Sequence[Range], code_blocks: Sequence[Range]) -> Tensor:
    starts, ends = np.array(ranges).T
    return numbered_blocks(words.starts[starts], words.ends[ends - 1], code_blocks)


class Boundaries(nn.Module):
    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        self.vectors = vectors
        self.over_words = nn.ModuleList(Bidirectional(width, _HIDDEN) for width in (WIDTH, 2 * _HIDDEN))
        self.over_sentences = nn.ModuleList(Bidirectional(2 * _HIDDEN, _HIDDEN) for _ in range(2))
        self.head = nn.Linear(2 * _HIDDEN, 1)

    def forward(self, texts: Sequence[Words]) -> Tensor:
        """For each sentence of all texts, the log odds that it ends a segment."""
        device = self.head.weight.device
        split = [[words.strings[start:end][:_SENTENCE_WORDS] for start, end in sentences(words)] for words in texts]
        strings, places = distinct([sentence for text in split for sentence in text])
        rows, mask = padded(places, device)
        with reduced_precision(device):
            states = functional.embedding(rows, self.vectors.of(strings).to(device))
            for layer in self.over_words:
                states = layer(states, mask)
            pooled = states.masked_fill(~mask[..., None], -torch.inf).amax(1)
            states, mask = padded(torch.split(pooled, list(map(len, split))), device)
            for layer in self.over_sentences:
                states = layer(states, mask)
        return self.head(states[mask].float())[:, 0]

    def learn(self, corpus: Sequence[PartText], run: Run) -> None:
        """The edges of the authors' code blocks are the boundaries."""
        parts = [part for part in corpus if part.code_blocks and part.text[:_MAX_TRAINING_CHARS].strip()][:_MAX_TEXTS]
        if not parts:
            raise BadInputError("no ticket of the corpus has a code block to learn boundaries from")

        def loss_at(_: int, random: Random) -> Tensor:
            drawn = random.choices(parts, k=_TEXTS_PER_STEP)
            texts = [split_words(part.text[:_MAX_TRAINING_CHARS]) for part in drawn]
            numbers = [block_numbers(w, sentences(w), part.code_blocks) for w, part in zip(texts, drawn, strict=True)]
            ends = torch.cat([each.diff(append=torch.tensor([-1])) != 0 for each in numbers])
            return functional.binary_cross_entropy_with_logits(self(texts), ends.float().to(run.device))

        steps = -(-len(parts) * (run.epochs or 2) // _TEXTS_PER_STEP)
        run.fit("boundaries", (self.vectors.path.name, parts), self, loss_at, steps, lr=3e-3)
