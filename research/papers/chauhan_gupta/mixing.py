"""The two ways in which Chauhan and Gupta weigh vectors: across language models, and across words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..recurrent import Bidirectional


class MetaEmbedding(nn.Module):
    """DME, by equations 1 to 3; with `is_contextual` CDME, by equation 4."""

    width = 256

    def __init__(self, widths: Sequence[int], *, is_contextual: bool) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(width, self.width) for width in widths)
        self.context = Bidirectional(self.width, 2) if is_contextual else None
        self.score = nn.Linear(4 if is_contextual else self.width, 1)

    def forward(self, embeddings: Sequence[Tensor], mask: Tensor) -> Tensor:
        """Each [texts, words, its width] to one [texts, words, width]."""
        projected = torch.stack([project(each) for project, each in zip(self.projections, embeddings, strict=True)])
        judged = projected
        if self.context:
            judged = self.context(projected.flatten(0, 1), mask.repeat(len(projected), 1)).unflatten(0, (-1, len(mask)))
        return (self.score(judged).softmax(0) * projected).sum(0)


class Attention(nn.Module):
    """Scaled dot-product attention, as in section 4.4. Unweighted, the states are query, key and value themselves."""

    def __init__(self, width: int, *, is_weighted: bool) -> None:
        super().__init__()
        self.matrices = nn.Linear(width, 3 * width, bias=False) if is_weighted else None

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """[texts, words, width] to the same."""
        one_head = states[:, None]
        query, key, value = self.matrices(one_head).chunk(3, 3) if self.matrices else (one_head,) * 3
        return functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])[:, 0]
