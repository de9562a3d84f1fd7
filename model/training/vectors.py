"""Trains fastText subword vectors on the pieces of unlabelled text."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import torch
from torch import Tensor

from ..text.characters import NEWLINE
from ..text.hashing import buckets, hash_ranges
from ..text.tokens import tokenize
from ..text.vocabulary import SLOT_BITS, SUFFIX_BITS, Vocabulary, suffix_buckets

_MAX_WORDS = 50_000
_TEXTS_AT_ONCE = 500


def train_vectors(
    texts: Sequence[str],
    *,
    width: int,
    epochs: int,
    more_words: Sequence[str] = (),
    more_columns: Callable[[Sequence[str]], Tensor] | None = None,
) -> tuple[Vocabulary, Tensor]:
    """The vocabulary, and a vector for each of its rows.

    `more_words` get a row even if the texts lack them. `more_columns` gives words vectors to stand beside fastText's.
    """
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "pieces.txt")
        with corpus.open("w", encoding="utf-8") as file:
            for first in range(0, len(texts), _TEXTS_AT_ONCE):
                file.write(_spaced_pieces(texts[first : first + _TEXTS_AT_ONCE]))
        # One thread, as only then is the result the same each time.
        model: Any = fasttext.train_unsupervised(  # pyright: ignore[reportUnknownMemberType]
            str(corpus),
            model="skipgram",
            dim=width,
            epoch=epochs,
            ws=4,
            minCount=4 if len(texts) > 1000 else 1,
            minn=4,
            maxn=4,
            bucket=200_000,
            thread=1,
            verbose=0,
        )
    words: list[str] = [word for word in dict.fromkeys([*model.get_words(), *more_words]) if word != "</s>"]
    vectors = np.stack([model.get_word_vector(word) for word in words])
    vectors -= vectors[: len(words) // 4 + 1].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    if more_columns:
        vectors = np.concatenate([vectors, more_columns(words).numpy()], axis=1)

    data = np.frombuffer("".join(words).encode("latin-1"), np.uint8)
    lengths = np.array([len(word) for word in words])
    ends = np.cumsum(lengths)
    hashes = hash_ranges(data, ends - lengths, ends)
    # Of two words with one slot, the more frequent stays.
    kept = np.sort(np.unique(buckets(hashes, SLOT_BITS), return_index=True)[1])[:_MAX_WORDS]

    endings = np.zeros((1 << SUFFIX_BITS, vectors.shape[1]), np.float32)
    word_endings = suffix_buckets(data, ends - lengths, ends)
    np.add.at(endings, word_endings, vectors)
    endings /= np.bincount(word_endings, minlength=len(endings))[:, None] + 1
    return Vocabulary(hashes[kept]), torch.as_tensor(np.concatenate([vectors[kept], endings]))


def _spaced_pieces(texts: Sequence[str]) -> str:
    """The texts' folded pieces with a space after each, and a line for each text."""
    tokens = tokenize(texts)
    folded = np.where(tokens.kinds > NEWLINE, tokens.folded, np.uint8(ord(" ")))
    folded[tokens.text_starts - 1] = ord("\n")
    return np.insert(folded, tokens.piece_ends, ord(" ")).tobytes().decode("latin-1")
