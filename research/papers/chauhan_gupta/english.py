"""A frozen pretrained encoder, in the place of English ELMo."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....model.devices import has_fast_bfloat16
from ....model.network.encoder import Subwords, load_pretrained
from ..runs import Run
from .words import BREAK, Words

BASE = "distilbert/distilroberta-base"


class English(nn.Module):
    """A word is the mean of its subwords over all layers. The weights stay out of a model's folder."""

    width = 768

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer, pretrained = load_pretrained(BASE, "papers", attn_implementation="eager")
        self.pretrained = pretrained.requires_grad_(False)

    @torch.no_grad()
    def forward(self, texts: Sequence[Words]) -> list[Tensor]:
        """For each text, [words, width]."""
        self.pretrained.eval().to(torch.bfloat16 if has_fast_bfloat16(self.pretrained.device) else torch.float32)
        return [self._embed(words) for words in texts]

    def cached(self, texts: Sequence[Words], run: Run) -> list[Tensor]:
        inputs = BASE, [(words.strings, words.starts.tolist()) for words in texts]
        return run.tensors("English embeddings", inputs, lambda: self.to(run.device)(texts))

    def _embed(self, words: Words) -> Tensor:
        # One space stands for many, as the encoder would spend a subword on each.
        gaps = (words.starts > np.roll(words.ends, 1)).tolist()
        pieces = [
            " " * gap + word.replace(BREAK, "\n").replace("→", " ")
            for gap, word in zip(gaps, words.strings, strict=True)
        ]
        encoding = self.tokenizer.backend_tokenizer.encode("".join(pieces), add_special_tokens=False)
        ends = np.cumsum([len(piece) for piece in pieces])
        subword_ends = np.array(encoding.offsets)[:, 1]
        starts = np.searchsorted(subword_ends, np.append(0, ends[:-1]), "right").clip(max=len(subword_ends) - 1)
        stops = np.maximum(np.searchsorted(subword_ends, ends, "right"), starts + 1)
        subwords = Subwords.of([encoding], starts, stops, self.tokenizer, self.pretrained.device)
        outputs = (self.pretrained(ids, mask, output_hidden_states=True) for ids, mask in subwords.groups)
        rows = torch.cat([torch.stack(output.hidden_states).float().mean(0).flatten(0, 1) for output in outputs])
        return functional.layer_norm(subwords.by_token(rows), (self.width,)).bfloat16()
