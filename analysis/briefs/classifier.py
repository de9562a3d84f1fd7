"""Tells of each sentence how likely it says what goes wrong, what was tried, or what is wanted.

A convolution over word vectors sums up each sentence. A hidden layer then reads that beside the sentence before, the
heading above, and the sentence's place. `research/recipes/briefs` trains it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file  # pyright: ignore[reportUnknownVariableType]

from .features import Features, Passage, Vocabulary, features_of

KINDS = ("symptom", "tried", "ask")
WEIGHTS = Path(__file__).with_name("classifier.safetensors")

Floats = NDArray[np.float32]

_STEPS_PER_UNIT = 24  # word vectors are stored in a byte a value
_SENTENCES_AT_ONCE = 100  # enough to share the cost of each call, and few enough for the processor's cache


class Classifier:
    def __init__(self, words: Sequence[str], weights: Mapping[str, Floats]) -> None:
        self._vocabulary = Vocabulary(words)
        self._weights = weights
        # [place in the window, word, phrase]: the convolution is a sum of three rows of this.
        self._shares = weights["vectors"] @ weights["phrases"].reshape(3, weights["vectors"].shape[1], -1)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_file(path)
        words = stored.pop("words").tobytes().decode().split("\n")
        weights = {name: values.astype(np.float32) for name, values in stored.items()}
        weights["vectors"] /= _STEPS_PER_UNIT
        return cls(words, weights)

    def save(self, path: Path) -> None:
        stored = {name: np.ascontiguousarray(values, np.float16) for name, values in self._weights.items()}
        vectors = np.rint(self._weights["vectors"] * _STEPS_PER_UNIT).clip(-127, 127).astype(np.int8)
        words = np.frombuffer("\n".join(self._vocabulary).encode(), np.uint8)
        save_file({**stored, "vectors": vectors, "words": words}, path)

    def chances(self, passages: Sequence[Passage]) -> Floats:
        """[sentence, kind], for the sentences of all the passages in turn."""
        found = [self.run(features_of(some, self._vocabulary)) for some in _batches(passages)]
        return np.concatenate(found) if found else np.zeros((0, len(KINDS)), np.float32)

    def run(self, features: Features) -> Floats:
        weights, (words, starts, context, facts) = self._weights, features
        # Each word with its neighbours. The word 0 stands beyond a sentence's edges.
        before, after = np.zeros((2, len(words)), np.intp)
        before[1:], after[:-1] = words[:-1], words[1:]
        before[starts] = after[starts - 1] = 0
        phrases = self._shares[1].take(words, axis=0)
        phrases += self._shares[0].take(before, axis=0)
        phrases += self._shares[2].take(after, axis=0)
        sentences = np.zeros((len(starts) + 1, phrases.shape[1]), np.float32)  # the last stands for none
        np.maximum(np.maximum.reduceat(phrases, starts) + weights["phrases_bias"], 0, out=sentences[:-1])
        read = np.concatenate([sentences.take(context, axis=0).reshape(len(starts), -1), facts], axis=1)
        hidden = np.maximum(read @ weights["hidden"] + weights["hidden_bias"], 0)
        logits = hidden @ weights["kinds"] + weights["kinds_bias"]
        return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32, copy=False)  # a sigmoid that cannot overflow


def _batches(passages: Sequence[Passage]) -> Iterator[Sequence[Passage]]:
    first = sentences = 0
    for end, passage in enumerate(passages, 1):
        sentences += len(passage.sentences)
        if sentences >= _SENTENCES_AT_ONCE or (sentences and end == len(passages)):
            yield passages[first:end]
            first, sentences = end, 0


@cache
def bundled() -> Classifier:
    return Classifier.load(WEIGHTS)
