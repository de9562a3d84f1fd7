"""Chrupała's simple recurrent network: an Elman network that predicts the next character."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ..recurrent import reduced_precision
from ..runs import Run

UNITS, ACTIVE_UNITS = 400, 10
_ALPHABET = 128
_BPTT_STEPS = 10
_LANES_PER_STEP, _LANE_CHARS = 128, 40
# A long text is read in lanes side by side. Each starts a little early, by when the network has forgotten its start.
_READ_CHARS, _WARM_UP_CHARS, _LANES_AT_ONCE = 200, 30, 256


def character_codes(text: str) -> NDArray[np.uint8]:
    """All characters beyond ASCII are one."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).clip(max=_ALPHABET - 1).astype(np.uint8)


def most_active(states: Tensor) -> Tensor:
    """Equation 5: of the ten most active units, each as twice its number, plus one if it is above 0.5."""
    activations, units = states.topk(ACTIVE_UNITS)
    return (2 * units + (activations > 0.5)).short()


class SimpleRecurrentNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inputs = nn.Embedding(_ALPHABET, UNITS)
        # Most units start at rest, as the paper's end up. With half of them active, ten would say little.
        nn.init.normal_(self.inputs.weight, mean=-3.0)
        self.recurrence = nn.Linear(UNITS, UNITS, bias=False)
        self.outputs = nn.Linear(UNITS, _ALPHABET, bias=False)

    def forward(self, codes: Tensor) -> Tensor:
        """Equation 1: [time, lanes] to the states [time, lanes, UNITS]."""
        state = self.inputs.weight.new_zeros(codes.shape[1], UNITS)
        states: list[Tensor] = []
        for time, incoming in enumerate(self.inputs(codes)):
            state = (incoming + self.recurrence(state if time % _BPTT_STEPS else state.detach())).sigmoid()
            states.append(state)
        return torch.stack(states)

    @torch.no_grad()
    def features(self, texts: Sequence[str]) -> list[Tensor]:
        """For each text, [characters, ACTIVE_UNITS]."""
        lanes = [
            functional.pad(
                torch.as_tensor(character_codes(text)), (_WARM_UP_CHARS, -len(text) % _READ_CHARS), value=ord("\n")
            ).unfold(0, _WARM_UP_CHARS + _READ_CHARS, _READ_CHARS)
            for text in texts
        ]
        groups = torch.split(torch.cat(lanes).to(self.inputs.weight.device), _LANES_AT_ONCE)
        active = torch.cat([most_active(self(group.T.long())[_WARM_UP_CHARS:]).transpose(0, 1) for group in groups])
        by_text = torch.split(active.cpu(), list(map(len, lanes)))
        return [rows.flatten(0, 1)[: len(text)] for text, rows in zip(texts, by_text, strict=True)]

    def learn(self, texts: Sequence[str], epochs: int, run: Run) -> str:
        """Returns a name for the result."""
        stream = torch.as_tensor(character_codes("\n\n".join(texts).ljust(_LANE_CHARS + 1)))
        windows = stream.unfold(0, _LANE_CHARS + 1, 1)

        def loss_at(_: int, __: Random) -> Tensor:
            codes = windows[torch.randint(len(windows), (_LANES_PER_STEP,))].T.long().to(run.device)
            with reduced_precision(run.device):
                return functional.cross_entropy(self.outputs(self(codes[:-1])).flatten(0, 1), codes[1:].flatten())

        steps = -(-epochs * len(stream) // (_LANES_PER_STEP * _LANE_CHARS))
        result = run.fit("SRN", texts, self, loss_at, steps, lr=1e-2)
        self.requires_grad_(False)
        return result
