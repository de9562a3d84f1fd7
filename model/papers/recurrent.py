"""Recurrent layers over batches that are padded on the right. No position sees the padding."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..devices import has_fast_bfloat16


class Bidirectional(nn.Module):
    """Two one-way networks. On a CPU that trains several times as fast as one network on packed sequences."""

    def __init__(self, kind: type[nn.LSTM | nn.GRU], width: int, hidden: int) -> None:
        super().__init__()
        self.ahead = kind(width, hidden, batch_first=True)
        self.back = kind(width, hidden, batch_first=True)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        """[sequences, length, width] to [sequences, length, 2 * hidden]"""
        return torch.cat(self.each_way(rows, rows, mask), 2)

    def each_way(self, ahead: Tensor, back: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        return self.ahead(ahead)[0], _mirrored(self.back(_mirrored(back, mask))[0], mask)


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
