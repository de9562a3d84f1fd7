"""The state of a training run, so that it can go on after an interruption."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save

from ...schemas.errors import SettingError


def digest_of(*values: object) -> bytes:
    """Of values whose `repr` says all about them."""
    return hashlib.sha256(ascii(values).encode()).digest()


@dataclass(frozen=True, slots=True)
class Checkpoint:
    path: Path
    run: bytes
    """A digest of the data and the settings."""
    optimizer: torch.optim.Optimizer

    def save(self, steps_done: int) -> None:
        tensors = {"run": torch.tensor(list(self.run), dtype=torch.uint8), "steps_done": torch.tensor(steps_done)}
        for number, parameter in enumerate(self._parameters()):
            state: dict[str, Any] = {"weights": parameter, **self.optimizer.state[parameter]}
            tensors |= {f"{number}.{name}": value.detach().cpu().contiguous() for name, value in state.items()}
        unfinished = self.path.with_suffix(".tmp")
        unfinished.write_bytes(save(tensors))
        unfinished.replace(self.path)

    def restore(self) -> int:
        """The number of steps that are done."""
        if not self.path.exists():
            return 0
        tensors = load(self.path.read_bytes())
        if tensors.pop("run").numpy().tobytes() != self.run:
            raise SettingError(f"{self.path} is from a run with other data or settings: remove it to start anew")
        steps_done = int(tensors.pop("steps_done"))
        parameters = self._parameters()
        for key, value in tensors.items():
            number, name = key.split(".")
            parameter = parameters[int(number)]
            if name == "weights":
                parameter.detach().copy_(value)
            else:
                self.optimizer.state[parameter][name] = value.to(parameter.device, copy=True)
        return steps_done

    def _parameters(self) -> list[torch.Tensor]:
        return [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
