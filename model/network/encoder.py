"""A pretrained encoder from Hugging Face with a LoRA adapter. It gives each token a vector of its context."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ...schemas.errors import SettingError, UnavailableError
from ..text.tokens import Indices, Tokens
from .layers import members_of, pool

_CHUNK_SUBWORDS = 254
_LENGTH_STEP = 32
_CPU_SUBWORDS_AT_ONCE = 2048
_GPU_SUBWORDS_AT_ONCE = 131_072


@dataclass(frozen=True, kw_only=True)
class EncoderConfig:
    base: str = "answerdotai/ModernBERT-base"
    layers: int = 13
    """Only this many of the base's first layers are run."""
    rank: int = 16


@dataclass(frozen=True, slots=True)
class Subwords:
    """Chunks of like length stand in one group, and `places` finds the subwords among all groups' rows."""

    groups: list[tuple[Tensor, Tensor]]  # ids and attention mask, each [chunks, length]
    places: Tensor  # [subwords]
    starts: Tensor  # [tokens], the first subword that overlaps each
    ends: Tensor  # [tokens]

    @classmethod
    def of(cls, encodings: Sequence[Any], starts: Indices, ends: Indices, tokenizer: Any, device: torch.device) -> Self:
        chunks = [
            np.concatenate([[tokenizer.cls_token_id], chunk, [tokenizer.sep_token_id]])
            for ids in (encoding.ids for encoding in encodings)
            for chunk in np.array_split(ids, -(-len(ids) // _CHUNK_SUBWORDS))
        ]
        by_length: defaultdict[int, list[int]] = defaultdict(list)
        for number, chunk in enumerate(chunks):
            by_length[-(-len(chunk) // _LENGTH_STEP) * _LENGTH_STEP].append(number)
        budget = _CPU_SUBWORDS_AT_ONCE if device.type == "cpu" else _GPU_SUBWORDS_AT_ONCE
        groups: list[tuple[Tensor, Tensor]] = []
        places, position = [np.arange(1, len(chunk) - 1) for chunk in chunks], 0
        for length, numbers in by_length.items():
            for first in range(0, len(numbers), budget // length):
                group = numbers[first : first + budget // length]
                mask = np.arange(length) < np.array([len(chunks[number]) for number in group])[:, None]
                ids = np.full(mask.shape, tokenizer.pad_token_id)
                ids[mask] = np.concatenate([chunks[number] for number in group])
                groups.append((torch.as_tensor(ids, device=device), torch.as_tensor(mask, device=device)))
                for number in group:
                    places[number] += position
                    position += length
        return cls(groups, *(torch.as_tensor(array, device=device) for array in (np.concatenate(places), starts, ends)))

    def by_token(self, rows: Tensor) -> Tensor:
        """Of all groups' rows, the mean over each token's subwords."""
        members, runs = members_of(self.starts, self.ends)
        return pool(rows, runs, "mean", self.places[members])


class Encoder(nn.Module):
    def __init__(self, config: EncoderConfig, width: int) -> None:
        super().__init__()
        self.config = config
        peft = library("peft", "accurate")
        self.tokenizer, base = load_pretrained(config.base, "accurate", num_hidden_layers=config.layers)
        adapter = peft.LoraConfig(r=config.rank, lora_alpha=2 * config.rank, target_modules="all-linear")
        self.base: Any = peft.inject_adapter_in_model(adapter, base)
        self.projection = nn.Linear(self.base.config.hidden_size, width)
        # Small at first, so that it does not drown what a trained network already reads.
        nn.init.normal_(self.projection.weight, std=0.005)
        self.dropout = nn.Dropout(0.1)
        self._dtype = torch.float32

    def compute_in(self, dtype: torch.dtype) -> None:
        """Converts the frozen matrices once, where autocast would in every call."""
        self._dtype = dtype
        for layer in self.base.modules():
            if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
                layer.to(dtype)
        # On chunks this short, plain attention is several times faster on a CPU than the fused kind.
        self.base.set_attn_implementation("sdpa" if self.projection.weight.is_cuda else "eager")

    def freeze(self, dtype: torch.dtype) -> None:
        """For serving only: adds the adapter into the base's matrices."""
        from peft.tuners.lora import Linear

        for layer in self.base.modules():
            if isinstance(layer, Linear):
                layer.merge()
        self.compute_in(dtype)

    def split(self, texts: Sequence[str], tokens: Tokens, device: torch.device) -> Subwords:
        # The tokenizer cannot take a lone surrogate, and one character in its place keeps the offsets.
        encodable = [text.encode("utf-8", "replace").decode() for text in texts]
        encodings = self.tokenizer.backend_tokenizer.encode_batch(encodable, add_special_tokens=False)
        offsets = np.concatenate([np.add(e.offsets, at) for e, at in zip(encodings, tokens.text_starts, strict=True)])
        starts = np.searchsorted(offsets[:, 1], tokens.starts, "right").clip(max=len(offsets) - 1)
        ends = np.maximum(np.searchsorted(offsets[:, 0], tokens.ends), starts + 1)
        return Subwords.of(encodings, starts, ends, self.tokenizer, device)

    def forward(self, subwords: Subwords) -> Tensor:
        """[tokens, width]"""
        with torch.autocast(subwords.places.device.type, self._dtype, enabled=self._dtype != torch.float32):
            states = [self.base(input_ids=ids, attention_mask=mask).last_hidden_state for ids, mask in subwords.groups]
        rows = torch.cat([self.projection(self.dropout(state.float())).flatten(0, 1) for state in states])
        return subwords.by_token(rows.float())


def library(name: str, extra: str) -> Any:
    """Imports a library that comes with that extra of ticketseg."""
    try:
        return import_module(name)
    except ImportError as error:
        raise SettingError(f"this model needs {error.name}: install ticketseg with the extra `{extra}`") from error


def load_pretrained(name: str, extra: str, **settings: Any) -> tuple[Any, Any]:
    """Its tokenizer and its network."""
    transformers = library("transformers", extra)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        network = transformers.AutoModel.from_pretrained(name, use_safetensors=True, **settings)
    except OSError as error:
        raise UnavailableError(f"cannot get {name} from Hugging Face or its local cache") from error
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    return tokenizer, network
