"""Recurrent layers over batches that are padded on the right. No position sees the padding."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...model.devices import has_fast_bfloat16


class Bidirectional(nn.Module):
    """Two one-way LSTMs. On a CPU that trains several times as fast as one LSTM on packed sequences."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, hidden, batch_first=True)
        self.back = nn.LSTM(width, hidden, batch_first=True)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        """[sequences, length, width] to [sequences, length, 2 * hidden]"""
        return torch.cat(self.each_way(rows, rows, mask), 2)

    def each_way(self, ahead: Tensor, back: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        return self.ahead(ahead)[0], _mirrored(self.back(_mirrored(back, mask))[0], mask)


class TwoWayGru(nn.Module):
    """torch's GRU less its input matrix, with both directions in one step. On a CPU that halves the time.

    The caller applies the input matrix, and so can do it once for each distinct word.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.input_width = 6 * hidden
        self.weights = nn.Parameter(torch.empty(2, hidden, 3 * hidden).uniform_(-(hidden**-0.5), hidden**-0.5))
        self.biases = nn.Parameter(torch.zeros(2, 1, 3 * hidden))

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """[sequences, length, input_width] to [sequences, length, 2 * hidden]"""
        hidden = self.weights.shape[1]
        ahead, back = inputs.chunk(2, 2)
        steps = torch.stack([ahead, _mirrored(back, mask)]).permute(2, 0, 1, 3)
        state = self.weights.new_zeros(2, len(inputs), hidden)
        states: list[Tensor] = []
        for gates, news in zip(*torch.split(steps, 2 * hidden, 3), strict=True):
            own_gates, own_news = torch.split(torch.baddbmm(self.biases, state, self.weights), 2 * hidden, 2)
            reset, keep = (gates + own_gates).sigmoid().chunk(2, 2)
            state = torch.lerp((news + reset * own_news).tanh(), state, keep)
            states.append(state)
        ahead, back = torch.stack(states, 2)
        return torch.cat([ahead, _mirrored(back, mask)], 2)


def _mirrored(rows: Tensor, mask: Tensor) -> Tensor:
    count, length = mask.shape
    positions = (mask.sum(1, keepdim=True) - 1 - torch.arange(length, device=mask.device)) % length
    order = positions + length * torch.arange(count, device=mask.device)[:, None]
    return rows.flatten(0, 1).index_select(0, order.flatten()).view(rows.shape)


def padded(sequences: Sequence[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    """The batch, and which of its positions are real."""
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=device)
    rows = pad_sequence(list(sequences), batch_first=True).to(device)
    return rows, torch.arange(rows.shape[1], device=device) < lengths[:, None]


def like_lengths(lengths: Sequence[float], *, max_count: int, max_positions: int) -> Iterator[list[int]]:
    """Groups the sequences' numbers so that little padding is needed."""
    group: list[int] = []
    for number in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) == max_count or (len(group) + 1) * lengths[number] > max_positions):
            yield group
            group = []
        group.append(number)
    if group:
        yield group


def reduced_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))
