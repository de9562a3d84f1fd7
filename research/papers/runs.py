"""One training of a recipe. Its stages are cached by their inputs, so recipes share them and a stopped run goes on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from safetensors.torch import load, save
from torch import Tensor, nn

from ...model.training.checkpoints import Checkpoint, digest_of
from ...model.training.descent import Progress, StepLoss, descend


@dataclass(frozen=True)
class Run:
    cache: Path
    device: torch.device
    seed: int
    epochs: int | None
    """Of the last stage. Without it, each recipe takes its own number."""
    announce: Callable[[str], None]
    progress: Progress

    def file(self, stage: str, inputs: object, make: Callable[[Path], object]) -> Path:
        """The file that `make` wrote for these inputs, now or earlier."""
        path = self._path(stage, inputs)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                self.announce(stage)
                make(path.with_suffix(".tmp"))
                path.with_suffix(".tmp").replace(path)
        return path

    def tensors(self, stage: str, inputs: object, make: Callable[[], Sequence[Tensor]]) -> list[Tensor]:
        def write(path: Path) -> None:
            path.write_bytes(save({str(number): tensor.cpu().clone() for number, tensor in enumerate(make())}))

        stored = load(self.file(stage, inputs, write).read_bytes())
        return [stored[str(number)] for number in range(len(stored))]

    def fit(self, stage: str, inputs: object, network: nn.Module, loss_at: StepLoss, steps: int, **adam: Any) -> str:
        """Trains the parameters that are not frozen, with `adam` as Adam's settings. Returns a name for the result."""
        path = self._path(stage, (inputs, network, steps, adam, self.seed))
        parameters = [parameter for parameter in network.to(self.device).parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0, fused=True, **adam)
        self.announce(stage)
        network.train()
        with FileLock(path.with_suffix(".lock")):
            checkpoint = Checkpoint(path, path.name.encode(), optimizer)
            descend(checkpoint, loss_at, steps=steps, seed=self.seed, clipped=parameters, progress=self.progress)
        network.eval()
        return path.name

    def _path(self, stage: str, inputs: object) -> Path:
        return self.cache / f"{'-'.join(stage.split())}-{digest_of(inputs).hex()[:16]}"
