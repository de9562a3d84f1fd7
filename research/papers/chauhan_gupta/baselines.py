"""Chauhan and Gupta's baselines: cut a text into segments, then type each by logistic regression."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....model.network.encoder import library
from ....model.network.layers import members_of, pool
from ....model.network.tags import PROSE
from ....model.training.examples import Example
from ....schemas.errors import BadInputError
from ....schemas.spans import Range
from ....schemas.updates import PartText
from ..bio_tags import Chunk
from ..recipes import BaselineRecipe
from ..runs import Run
from ..serving import PaperModel
from .boundaries import Boundaries, block_numbers, sentences
from .english import English
from .vectors import WordVectors
from .words import Words, in_characters, labelled_chunks, shortened, split_words

_STRENGTHS = (0.01, 0.1, 1.0)


class Baseline(PaperModel):
    def __init__(self, recipe: BaselineRecipe, vectors: WordVectors | None) -> None:
        super().__init__()
        self.recipe = recipe
        self.vectors = vectors
        self.regression = nn.Linear(English.width * (3 if recipe.sees_neighbours else 1), PROSE + 1)
        self.english = English()
        self.boundaries = Boundaries(vectors) if vectors else None

    def chunks(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Chunk]]:
        return [self._chunks(split_words(text), blocks) for text, blocks in zip(texts, code_blocks, strict=True)]

    def learn(self, examples: Sequence[Example], corpus: Sequence[PartText], run: Run) -> None:
        if self.boundaries:
            self.boundaries.learn(corpus, run)
        examples = shortened(examples)
        texts = [split_words(example.text) for example in examples]
        rows: list[Tensor] = []
        classes: list[int] = []
        for example, words, embedded in zip(examples, texts, self.english.cached(texts, run), strict=True):
            chunks = labelled_chunks(example, words)
            by_word = np.full(len(words.strings), PROSE)
            for start, end, kind, _ in chunks:
                by_word[start:end] = kind
            # The spans, and the prose between them.
            edges = sorted({0, len(words.strings), *(edge for chunk in chunks for edge in chunk[:2])})
            segments = list(pairwise(edges)) if self.boundaries else sentences(words)
            rows.append(self._features(embedded, segments))
            classes += [int(np.bincount(by_word[start:end]).argmax()) for start, end in segments]
        run.announce("logistic regression")
        self._regress(torch.cat(rows), classes)

    def _chunks(self, words: Words, code_blocks: Sequence[Range]) -> list[Chunk]:
        segments = sentences(words)
        if self.boundaries:
            at_edge = block_numbers(words, segments, code_blocks).diff(append=torch.tensor([-1])) != 0
            lasts = np.flatnonzero((at_edge | (self.boundaries([words]).cpu() > 0)).numpy()).tolist()
            segments = [(segments[before + 1][0], segments[last][1]) for before, last in pairwise([-1, *lasts])]
        scores = self.regression(self._features(self.english([words])[0], segments)).cpu()
        scores[block_numbers(words, segments, code_blocks) > 0, PROSE] = -torch.inf
        chances, kinds = (tensor.numpy() for tensor in scores.softmax(1).max(1))
        typed = zip(segments, kinds.tolist(), chances.tolist(), strict=True)
        return in_characters([Chunk(*segment, kind, chance) for segment, kind, chance in typed if kind != PROSE], words)

    def _features(self, embedded: Tensor, segments: Sequence[Range]) -> Tensor:
        members, runs = members_of(*torch.tensor(segments, device=embedded.device).T)
        means = pool(embedded.float(), runs, "mean", members)
        if not self.recipe.sees_neighbours:
            return means
        framed = functional.pad(means, (0, 0, 1, 1))
        return torch.cat([framed[:-2], means, framed[2:]], 1)

    def _regress(self, rows: Tensor, classes: Sequence[int]) -> None:
        """The strength of the penalty is chosen on the last fifth of the segments."""
        if len(set(classes)) < 2:
            raise BadInputError("the labelled tickets need both prose and spans of whole sentences or lines")
        regression = partial(library("sklearn.linear_model", "papers").LogisticRegression, max_iter=500, tol=1e-3)
        # Centred, as the encoder's vectors share a large mean, which would slow the solver.
        centre = rows.mean(0)
        features, split = (rows - centre).numpy(), len(classes) * 4 // 5

        def accuracy(strength: float) -> float:
            fitted = regression(C=strength).fit(features[:split], classes[:split])
            return fitted.score(features[split:], classes[split:])

        strength = max(_STRENGTHS, key=accuracy) if len(set(classes[:split])) > 1 else _STRENGTHS[-1]
        fitted = regression(C=strength).fit(features, classes)
        weights, biases = torch.as_tensor(fitted.coef_).float(), torch.as_tensor(fitted.intercept_).float()
        seen = fitted.classes_.tolist()[-len(biases) :]  # of two classes, only the second has weights
        self.regression.cpu().requires_grad_(False)
        self.regression.weight.zero_()[seen] = weights
        self.regression.bias.fill_(-1e4)[fitted.classes_.tolist()] = 0
        self.regression.bias[seen] = biases - weights @ centre
