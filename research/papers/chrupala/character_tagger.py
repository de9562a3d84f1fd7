"""Chrupała's labeller: a linear CRF over characters that finds BLOCK and INLINE code."""

from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from ....model.network.tags import LABELS
from ....model.text.hashing import buckets, hash_ranges
from ....model.training.scoring import f_score
from ....schemas.spans import Label, Range
from ....schemas.updates import PartText
from ..bio_tags import Chunk, bio_tags, decode_chunks, numbered_blocks
from ..recipes import CharacterRecipe
from ..runs import Run
from ..serving import PaperModel, trimmed_chunks
from .srn import UNITS, SimpleRecurrentNetwork, character_codes

BLOCK, INLINE = range(2)
NGRAMS = ((-2, 1), (-1, 1), (0, 1), (1, 1), (2, 1), (-1, 2), (0, 2), (-1, 3), (-2, 4), (-1, 4), (-2, 5))
"""Table 1: where each starts from the character in focus, and its length."""
_NGRAM_BITS = (10, 10, 10, 10, 10, 15, 15, 17, 18, 18, 18)
_FIRST_ROWS = np.cumsum([0, *(1 << bits for bits in _NGRAM_BITS)])
_WINDOW_CHARS, _WINDOWS_PER_STEP = 100, 256
_EPOCHS = 4


def ngram_rows(text: str) -> Tensor:
    """[characters, n-grams]"""
    codes = np.pad(character_codes(text), 2, constant_values=ord("\n"))
    focus = np.arange(len(text)) + 2
    columns = [
        first + buckets(hash_ranges(codes, focus + start, focus + start + length), bits)
        for (start, length), bits, first in zip(NGRAMS, _NGRAM_BITS, _FIRST_ROWS, strict=False)
    ]
    return torch.as_tensor(np.stack(columns, 1).astype(np.int32))


def _feature_rows(texts: Sequence[str], active: Sequence[Tensor]) -> list[Tensor]:
    """For each text, the rows of its n-grams and, if there is an SRN, of its `active` units."""
    rows = list(map(ngram_rows, texts))
    for number, units in enumerate(active[: len(texts)]):
        rows[number] = torch.cat([rows[number], units.int() + int(_FIRST_ROWS[-1])], 1)
    return rows


def marked_chunks(part: PartText) -> list[Chunk]:
    chunks = [Chunk(*block, BLOCK) for block in part.code_blocks] + [Chunk(*code, INLINE) for code in part.inline_code]
    return trimmed_chunks(part.text, sorted(chunks))


class CharacterTagger(PaperModel):
    def __init__(self, recipe: CharacterRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.labels = [LABELS.index(Label.CODE)] * 2  # markup does not say what an artifact is
        self.crf = CRF(5, batch_first=True)
        self.weights = nn.Parameter(torch.zeros(int(_FIRST_ROWS[-1]) + 2 * UNITS, self.crf.num_tags))
        self.srn = SimpleRecurrentNetwork() if recipe.srn else None

    def forward(self, rows: Tensor) -> Tensor:
        """The rows of each character's features, [..., features], to its scores [..., tags]."""
        return self.weights.index_select(0, rows.flatten().to(self.device).long()).view(*rows.shape, -1).sum(-2)

    def chunks(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Chunk]]:
        active = self.srn.features(texts) if self.srn else []
        found: list[list[Chunk]] = []
        for rows, blocks in zip(_feature_rows(texts, active), code_blocks, strict=True):
            positions = np.arange(len(rows))
            found.append(decode_chunks(self.crf, self(rows), numbered_blocks(positions, positions + 1, blocks)))
        return found

    def learn(self, parts: Sequence[PartText], corpus: Sequence[PartText], run: Run, share: float = 1.0) -> None:
        """With `share`, for a learning curve, the CRF sees only that leading part. The SRN always sees all."""
        texts, srn = [part.text for part in parts], ""
        active: list[Tensor] = []
        if self.srn:
            is_large = self.recipe.srn == "large"
            unlabelled = list(dict.fromkeys([*texts, *(part.text for part in corpus if is_large)]))
            srn = self.srn.learn(unlabelled, 1 if len(unlabelled) > 2 * len(texts) else 3, run)
            active = run.tensors("SRN features", (srn, texts), partial(self.srn.features, texts))
        parts = parts[: max(1, round(share * len(parts)))]
        rows = torch.cat(_feature_rows(texts[: len(parts)], active))
        tags = torch.cat([bio_tags(len(part.text), marked_chunks(part)) for part in parts])
        length = min(_WINDOW_CHARS, len(tags))
        # Less data takes smaller steps, so that it gets enough of them.
        count = max(8, min(_WINDOWS_PER_STEP, len(tags) // (125 * length)))

        def loss_at(_: int, __: Random) -> Tensor:
            windows = torch.randint(len(tags) - length + 1, (count, 1)) + torch.arange(length)
            wanted = tags[windows].to(run.device)
            return -self.crf(self(rows[windows]), wanted, torch.ones_like(wanted).bool(), reduction="mean")

        steps = -(-(run.epochs or _EPOCHS) * len(tags) // (count * length))
        self._start_transitions_from(tags)
        # A gradient well below `eps` moves its weight only in proportion, where Adam would take a full step. That
        # stands in for the paper's L2 penalty, or the many rare n-grams would learn the text by heart.
        run.fit("CRF", (srn, parts), self, loss_at, steps, lr=0.05, eps=5 / count)

    def _start_transitions_from(self, tags: Tensor) -> None:
        """How seldom a block ends is slow to learn from short windows, and quick to count."""
        size = self.crf.num_tags
        counts = torch.bincount(tags[:-1] * size + tags[1:], minlength=size * size).view(size, size) + 0.01
        self.crf.transitions.detach().copy_((counts / counts.sum(1, keepdim=True)).log())


def chunk_scores(model: PaperModel, parts: Sequence[PartText]) -> dict[str, dict[str, float]]:
    """The paper's measure: a segment is right only with both its edges, white space aside."""
    texts = [part.text for part in parts]
    with torch.inference_mode():
        found = map(trimmed_chunks, texts, model.chunks(texts, [()] * len(texts)))
    ours, theirs = (
        {(number, *chunk[:3]) for number, chunks in enumerate(side) for chunk in chunks}
        for side in (found, map(marked_chunks, parts))
    )

    def of(kind: int) -> dict[str, float]:
        return f_score(*([chunk in b for chunk in a if chunk[3] == kind] for a, b in ((ours, theirs), (theirs, ours))))

    return {"block": of(BLOCK), "inline": of(INLINE)}
