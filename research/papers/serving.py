"""What a model of the papers needs so that `Segmenter` can run it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from ...model.devices import batch_chars
from ...model.tagger import Found
from ...schemas.spans import Range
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

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def chunks(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Chunk]]:
        """In characters. No text may be blank."""
        raise NotImplementedError

    def label_of(self, kind: int) -> int:
        return kind

    def serve_on(self, device: torch.device) -> int:
        self.eval().requires_grad_(False).to(device)
        return batch_chars(device, has_encoder=False)

    def prepare(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> Batch:
        return Batch(texts, code_blocks)

    def find(self, batch: Batch) -> list[list[Found]]:
        found = self.chunks(batch.texts, batch.code_blocks)
        # As blocks, since the product's threshold for spans inside a sentence is no part of these systems.
        return [
            [Found(start, end, self.label_of(kind), chance, True) for start, end, kind, chance in trimmed(text, chunks)]
            for text, chunks in zip(batch.texts, found, strict=True)
        ]


def trimmed(text: str, chunks: Sequence[Chunk]) -> list[Chunk]:
    """Without white space at their ends."""
    return [
        chunk._replace(start=chunk.end - len(inner.lstrip()), end=chunk.start + len(inner.rstrip()))
        for chunk in chunks
        if (inner := text[chunk.start : chunk.end]).strip()
    ]
