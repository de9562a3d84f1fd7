"""The training loop. Each step's randomness comes from the seed and its number, so a resumed run ends the same."""

import time
from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor, nn

from .checkpoints import Checkpoint

_CHECKPOINT_SECONDS = 10

Progress = Callable[[int, int, float], None]
"""Is told the steps done, the steps in all, and the last step's loss."""

StepLoss = Callable[[int, Random], Tensor]
"""Is given the step's number and its source of randomness."""


def descend(
    checkpoint: Checkpoint, loss_at: StepLoss, *, steps: int, seed: int, clipped: Sequence[Tensor], progress: Progress
) -> None:
    """Steps the checkpoint's optimizer, from where the checkpoint stands. The gradient of `clipped` is kept short."""
    optimizer = checkpoint.optimizer
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    saved_at = time.monotonic()
    for step in range(checkpoint.restore(), steps):
        random = Random(f"{seed}/{step}")
        torch.default_generator.manual_seed(random.getrandbits(32))
        for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak * _rate_share(step, steps)
        optimizer.zero_grad()
        loss = loss_at(step, random)
        loss.backward()  # pyright: ignore[reportUnknownMemberType]
        nn.utils.clip_grad_norm_(clipped, 10.0)
        optimizer.step()  # pyright: ignore[reportUnknownMemberType]
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            checkpoint.save(step + 1)
            saved_at = time.monotonic()
        progress(step + 1, steps, loss.item())


def _rate_share(step: int, steps: int) -> float:
    """Warms up, holds, and falls to zero."""
    return min((step + 1) / min(60, steps / 10), (1 - step / steps) / 0.7, 1)
