"""A frozen pretrained encoder, in the place of English ELMo."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....model.devices import has_fast_bfloat16
from ....model.network.layers import members_of, pool
from ....schemas.errors import UnavailableError
from ..optional_libraries import library
from ..recurrent import padded
from ..runs import Run
from .words import BREAK, Words

BASE = "distilbert/distilroberta-base"
_CHUNK_SUBWORDS = 254


class English(nn.Module):
    """A word is the mean of its subwords over all layers. The weights stay out of a model's folder."""

    width = 768

    def __init__(self) -> None:
        super().__init__()
        transformers = library("transformers")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(BASE)
            base = transformers.AutoModel.from_pretrained(BASE, use_safetensors=True, attn_implementation="eager")
        except OSError as error:
            raise UnavailableError(f"cannot get {BASE} from Hugging Face or its local cache") from error
        self.pretrained: Any = base.requires_grad_(False)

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
        device = self.pretrained.device
        first, last = (torch.tensor([token]) for token in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id))
        chunks = torch.tensor(encoding.ids).tensor_split(-(-len(encoding.ids) // _CHUNK_SUBWORDS))
        rows: list[Tensor] = []
        for at in range(0, len(chunks), 8):
            ids, mask = padded([torch.cat([first, chunk, last]) for chunk in chunks[at : at + 8]], device)
            # A CPU keeps a compiled kernel for each shape, so there should be few.
            ids, mask = (functional.pad(tensor, (0, -ids.shape[1] % 32)) for tensor in (ids, mask))
            states = self.pretrained(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
            mean = torch.stack(states).float().mean(0)
            rows += [row[1 : len(chunk) + 1] for row, chunk in zip(mean, chunks[at : at + 8], strict=True)]

        ends = np.cumsum([len(piece) for piece in pieces])
        subword_ends = np.array(encoding.offsets)[:, 1]
        starts = np.searchsorted(subword_ends, np.append(0, ends[:-1]), "right").clip(max=len(subword_ends) - 1)
        stops = np.maximum(np.searchsorted(subword_ends, ends, "right"), starts + 1)
        members, runs = members_of(torch.as_tensor(starts, device=device), torch.as_tensor(stops, device=device))
        return functional.layer_norm(pool(torch.cat(rows), runs, "mean", members), (self.width,)).bfloat16()
