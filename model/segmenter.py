"""The model's public face."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch

from ..schemas.spans import Range, Span
from .catalog import describe, locate
from .devices import batch_chars, pick_device
from .folders import load_tagger
from .tagger import Batch, Found, Tagger
from .windows import Window, cut_windows, join_spans


class _Job(NamedTuple):
    owner: int
    window: Window
    text: str
    code_blocks: Sequence[Range]


class Segmenter:
    """Cuts texts into typed spans. Get one from `load`."""

    def __init__(self, tagger: Tagger, version: str, device: torch.device) -> None:
        self.version = version
        self._tagger = tagger.to(device).eval()
        self._device = device
        self._batch_chars = batch_chars(device)

    @classmethod
    def load(cls, model: str | Path = "fast", device: str = "auto") -> Self:
        """`model` is a bundled model's name or a folder. `device` is `auto`, `cpu`, `cuda` or `cuda:N`."""
        picked = pick_device(device)
        return cls(load_tagger(locate(model)), describe(model).version, picked)

    def segment(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]] | None = None) -> list[list[Span]]:
        """The spans of each text. Give many texts at once: they are batched here."""
        if isinstance(texts, str):
            raise TypeError("segment takes a list of texts, not one text")
        texts = list(texts)
        blocks = [()] * len(texts) if code_blocks is None else code_blocks
        found: list[list[tuple[Window, list[Found]]]] = [[] for _ in texts]
        for jobs in self._batches(texts, blocks):
            for job, spans in zip(jobs, self._find(self._prepare(jobs)), strict=True):
                found[job.owner].append((job.window, spans))
        return list(map(join_spans, texts, found, blocks))

    def _batches(self, texts: Sequence[str], blocks: Sequence[Sequence[Range]]) -> Iterator[list[_Job]]:
        jobs: list[_Job] = []
        size = 0
        for owner, (text, own_blocks) in enumerate(zip(texts, blocks, strict=True)):
            for window in cut_windows(text):
                if jobs and size + window.end - window.start > self._batch_chars:
                    yield jobs
                    jobs, size = [], 0
                jobs.append(_Job(owner, window, text[window.start : window.end], window.code_blocks(own_blocks)))
                size += window.end - window.start
        if jobs:
            yield jobs

    def _prepare(self, jobs: Sequence[_Job]) -> Batch:
        return self._tagger.prepare([job.text for job in jobs], [job.code_blocks for job in jobs])

    def _find(self, batch: Batch) -> list[list[Found]]:
        with torch.inference_mode():
            return self._tagger.find(batch)
