"""BIO tags, and their decoding by a linear-chain CRF. Tag 0 is O; kind k has the tags 2k + 1 (B) and 2k + 2 (I)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF

from ...model.network.viterbi import best_tags
from ...model.text.tokens import Indices
from ...schemas.spans import Range


class Chunk(NamedTuple):
    """A range of positions with one kind."""

    start: int
    end: int
    kind: int
    chance: float = 1.0


def bio_tags(length: int, chunks: Iterable[Chunk]) -> Tensor:
    tags = np.zeros(length, np.int64)
    for start, end, kind, _ in chunks:
        if start < end:
            tags[start], tags[start + 1 : end] = 2 * kind + 1, 2 * kind + 2
    return torch.as_tensor(tags)


def numbered_blocks(starts: Indices, ends: Indices, code_blocks: Sequence[Range]) -> Tensor:
    """For each range of characters, the number of the author's code block that it is in, or zero."""
    numbers = np.zeros(len(starts), np.int64)
    for number, (start, end) in enumerate(code_blocks, 1):
        numbers[np.searchsorted(starts, start) : np.searchsorted(ends, end, "right")] = number
    return torch.as_tensor(numbers)


def decode_chunks(crf: CRF, scores: Tensor, block_numbers: Tensor) -> list[Chunk]:
    """The best chunks of one sequence with the scores [positions, tags]. No position in a code block is O."""
    tags = torch.arange(crf.num_tags, device=scores.device)
    is_inside = (tags > 0) & (tags % 2 == 0)
    changes_kind = (tags[:, None] + 1) // 2 != (tags + 1) // 2
    transitions = crf.transitions.masked_fill(is_inside & changes_kind, -torch.inf)
    block_numbers = block_numbers.to(scores.device)
    at_edge = block_numbers.diff(prepend=block_numbers[:1] - 1) != 0
    scores = scores.float().masked_fill(
        ((block_numbers > 0)[:, None] & (tags == 0)) | (at_edge[:, None] & is_inside), -torch.inf
    )
    opens = torch.arange(len(scores), device=scores.device) == 0
    best = best_tags(scores, opens, transitions, crf.start_transitions, crf.end_transitions)

    chances = marginals(scores, transitions, crf.start_transitions, crf.end_transitions)
    sums = (chances * ~changes_kind[best]).sum(1).cumsum(0).cpu().numpy()
    found = best.cpu().numpy()
    edges = np.append(np.flatnonzero((found == 0) | (found % 2 == 1)), len(found))
    begun = np.flatnonzero(found[edges[:-1]])
    starts, ends = edges[begun], edges[begun + 1]
    means = (sums[ends - 1] - np.append(0, sums)[starts]) / (ends - starts)
    return list(map(Chunk, starts.tolist(), ends.tolist(), (found[starts] // 2).tolist(), means.tolist()))


def marginals(scores: Tensor, transitions: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """The chance of each tag at each position of one sequence: [positions, tags]."""
    emissions, moves = scores.double().softmax(1), transitions.double().exp()
    steps = moves * emissions[1:, None, :]
    before = _carried(starts.double().exp() * emissions[0], steps)
    after = _carried(ends.double().exp(), steps.flip(0).mT).flip(0)
    return _scaled(before * after)


def _carried(first: Tensor, steps: Tensor) -> Tensor:
    """`first`, and its product with each prefix of the matrices, each scaled. Works on pairs, as `best_tags` does."""
    if not len(steps):
        return _scaled(first[None])
    paired = len(steps) // 2 * 2
    joined = steps[0:paired:2] @ steps[1:paired:2]
    even = _carried(first, _scaled(joined.flatten(1)).view(joined.shape))
    rows = even.new_empty(len(steps) + 1, len(first))
    rows[0::2], rows[1::2] = even, _scaled((even[: len(steps[0::2]), None] @ steps[0::2])[:, 0])
    return rows


def _scaled(rows: Tensor) -> Tensor:
    return rows / rows.sum(1, keepdim=True).clamp(min=1e-300)
