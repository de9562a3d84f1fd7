"""What a model of the papers needs so that `Segmenter` can run it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from ...model.devices import batch_chars
from ...model.network.tags import LABELS
from ...model.tagger import Found
from ...schemas.spans import Range, trimmed
from .bio_tags import Chunk
from .chauhan_gupta.vectors import WordVectors


@dataclass(frozen=True, slots=True)
class Batch:
    texts: Sequence[str]
    code_blocks: Sequence[Sequence[Range]]
    rows: int = 0
    """These models split a batch themselves."""


class PaperModel(nn.Module):
    vectors: WordVectors | None = None
    labels: Sequence[int] = range(len(LABELS))
    """The label's number for each kind of chunk."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def chunks(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Chunk]]:
        """In characters. No text may be blank."""
        raise NotImplementedError

    def serve_on(self, device: torch.device) -> int:
        self.eval().requires_grad_(False).to(device)
        return batch_chars(device, has_encoder=False)

    def prepare(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> Batch:
        return Batch(texts, code_blocks)

    def find(self, batch: Batch) -> list[list[Found]]:
        found = map(trimmed_chunks, batch.texts, self.chunks(batch.texts, batch.code_blocks))
        # As blocks, since the product's threshold for spans inside a sentence is no part of these systems.
        return [[Found(one.start, one.end, self.labels[one.kind], one.chance, True) for one in own] for own in found]


def trimmed_chunks(text: str, chunks: Sequence[Chunk]) -> list[Chunk]:
    narrowed = (Chunk(*trimmed(text, start, end), kind, chance) for start, end, kind, chance in chunks)
    return [chunk for chunk in narrowed if chunk.start < chunk.end]
