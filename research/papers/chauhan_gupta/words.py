"""A text as the words of Chauhan and Gupta's systems: the product's tokens, and a word for each line break."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import Tensor

from ....model.network.tags import LABELS
from ....model.text.tokens import Indices, tokenize
from ....model.training.augment import augment
from ....model.training.examples import Example
from ..bio_tags import Chunk

BREAK = "¶"
_MAX_WORD_CHARS = 40
_SPELLED_BYTES = 20
_MAX_TRAINING_CHARS = 6000


@dataclass(frozen=True, slots=True)
class Words:
    strings: list[str]
    starts: Indices
    ends: Indices


def split_words(text: str) -> Words:
    """The text must not be blank. A break's word says whether a blank line and indentation come with it."""
    tokens = tokenize([text])
    starts, ends, openers = tokens.starts - 1, tokens.ends - 1, tokens.first_tokens[1:]
    encodable = text.encode("utf-8", "replace").decode().replace("\0", "?")
    cut = np.minimum(ends, starts + _MAX_WORD_CHARS)
    strings = np.array([encodable[start:end] for start, end in zip(starts.tolist(), cut.tolist(), strict=True)], object)
    layouts = zip(tokens.breaks_before[1:].tolist(), tokens.indents[1:].tolist(), strict=True)
    breaks = [BREAK * min(count, 2) + "→" * min(indent, 1) for count, indent in layouts]
    return Words(
        np.insert(strings, openers, breaks).tolist(),
        np.insert(starts, openers, ends[openers - 1]),
        np.insert(ends, openers, starts[openers]),
    )


def shortened(examples: Sequence[Example]) -> list[Example]:
    """Without the middles of long blocks. The cuts are the same in every run, so that embeddings can be cached."""
    cut = (
        augment(example, Random(len(example.text)), strength=0, max_chars=_MAX_TRAINING_CHARS) for example in examples
    )
    return [example for example in cut if example.text.strip()]


def labelled_chunks(example: Example, words: Words) -> list[Chunk]:
    """In words. A word belongs to the span that holds its middle."""
    middles = (words.starts + words.ends - 1) // 2
    chunks = (
        Chunk(int(np.searchsorted(middles, start)), int(np.searchsorted(middles, end)), LABELS.index(label))
        for start, end, label in example.spans
    )
    return [chunk for chunk in chunks if chunk.start < chunk.end]


def in_characters(chunks: Sequence[Chunk], words: Words) -> list[Chunk]:
    return [
        chunk._replace(start=int(words.starts[chunk.start]), end=int(words.ends[chunk.end - 1])) for chunk in chunks
    ]


def distinct(sequences: Sequence[Sequence[str]]) -> tuple[list[str], list[Tensor]]:
    """Each word once, and the sequences as places among those."""
    places: dict[str, int] = {}
    rows = [torch.tensor([places.setdefault(word, len(places)) for word in sequence]) for sequence in sequences]
    return list(places), rows


def spelled(strings: Sequence[str], device: torch.device) -> Tensor:
    """Each word's first bytes, padded with zeros: [words, bytes]."""
    data = bytearray().join(word.encode()[:_SPELLED_BYTES].ljust(_SPELLED_BYTES, b"\0") for word in strings)
    return torch.frombuffer(data, dtype=torch.uint8).view(-1, _SPELLED_BYTES).long().to(device)
