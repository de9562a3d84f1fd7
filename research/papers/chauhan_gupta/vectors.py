"""Skip-gram word vectors of 300 dimensions. Without subwords, fastText's skip-gram model is word2vec's."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..runs import Run
from .words import split_words

WIDTH = 300
_MAX_CORPUS_CHARS = 16_000_000
_MAX_TEXT_CHARS = 6000
_MAX_BUCKETS = 100_000


class WordVectors:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._model: Any = fasttext.load_model(str(path))  # pyright: ignore[reportUnknownMemberType]

    def of(self, strings: Sequence[str]) -> Tensor:
        """[words, WIDTH], with components of about one. word2vec gives zeros for a word that it does not know."""
        vectors = torch.as_tensor(np.stack([self._model.get_word_vector(word) for word in strings]))
        return functional.normalize(vectors) * WIDTH**0.5 / 2


def train_word_vectors(texts: Sequence[str], run: Run, *, has_subwords: bool) -> WordVectors:
    texts = list(leading((text[:_MAX_TEXT_CHARS] for text in texts), _MAX_CORPUS_CHARS))

    def train(path: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder, "words.txt")
            corpus.write_text("".join(" ".join(split_words(text).strings) + "\n" for text in texts), encoding="utf-8")
            size = corpus.stat().st_size
            model: Any = fasttext.train_unsupervised(  # pyright: ignore[reportUnknownMemberType]
                str(corpus),
                model="skipgram",
                dim=WIDTH,
                epoch=4,
                minCount=5 if size > 100_000 else 1,
                minn=3 * has_subwords,
                maxn=5 * has_subwords,
                bucket=min(_MAX_BUCKETS, size // 50 + 1) * has_subwords,
                thread=1,  # only then is the result the same each time
                verbose=0,
            )
        model.save_model(str(path))

    return WordVectors(run.file("fastText vectors" if has_subwords else "word2vec vectors", texts, train))


def leading(texts: Iterable[str], max_chars: int) -> Iterator[str]:
    """The first texts that are not blank, up to the one that reaches `max_chars`."""
    for text in filter(str.strip, texts):
        yield text
        if (max_chars := max_chars - len(text)) <= 0:
            return
