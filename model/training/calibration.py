"""Fits confidence to how often spans are right, on tickets that the networks were not trained on."""

import zlib
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ...schemas.spans import Mark
from ..network.tags import LABELS
from ..tagger import Tagger, character_ranges
from ..text.windows import CORE_CHARS
from .examples import Example
from .scoring import overlaps

# Pulls towards the weights that the tagger came with, so that a few tickets cannot spoil them.
_PRIOR_STRENGTH = 3.0


def hold_out(examples: Sequence[Example], one_in: int) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to calibrate on. A text is on the same side every time."""
    sides: tuple[list[Example], list[Example]] = [], []
    for example in examples:
        sides[zlib.crc32(example.text.encode("utf-8", "surrogatepass")) % one_in == 0].append(example)
    return sides


def calibrate(tagger: Tagger, examples: Sequence[Example]) -> None:
    tagger.eval()
    judged = [_judge(tagger, example) for example in examples if example.text[:CORE_CHARS].strip()]
    if not judged:
        return
    evidence, right = map(torch.cat, zip(*judged, strict=True))
    rows = functional.pad(evidence, (0, 1), value=1.0)
    prior = torch.cat([tagger.calibration.weight[0], tagger.calibration.bias]).cpu()
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = functional.binary_cross_entropy_with_logits(rows @ weights, right, reduction="sum")
        value = value + _PRIOR_STRENGTH * (weights - prior).square().sum()
        value.backward()  # pyright: ignore[reportUnknownMemberType]
        return value

    optimizer.step(loss)  # pyright: ignore[reportUnknownMemberType]
    tagger.calibration.weight.copy_(weights.detach()[:-1])
    tagger.calibration.bias.copy_(weights.detach()[-1:])


def _judge(tagger: Tagger, example: Example) -> tuple[Tensor, Tensor]:
    batch = tagger.prepare([example.text[:CORE_CHARS]])
    with torch.no_grad():
        candidates = tagger.candidates(batch)
    _, starts, ends = character_ranges(candidates, batch.tokens)
    labels = [LABELS[int(label)] for label in candidates.labels]
    _, found = overlaps(example, list(map(Mark, starts.tolist(), ends.tolist(), labels)))
    return candidates.evidence.cpu(), torch.tensor([float(overlap.is_mostly_right) for overlap in found])
