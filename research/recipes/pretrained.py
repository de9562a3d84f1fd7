"""What a pretrained encoder knows of single words, as columns to stand beside fastText's."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from ticketseg.model.network.encoder import EncoderConfig

_WIDTH = 96
_COMMON_WORDS = 10_000


class PretrainedWords:
    """The corpora are about software, so fastText alone knows little of a customer's everyday words."""

    def __init__(self) -> None:
        self._tokenizer: Any = AutoTokenizer.from_pretrained(EncoderConfig().base)
        self._table: Tensor = AutoModel.from_pretrained(EncoderConfig().base).get_input_embeddings().weight.detach()

    def words(self) -> list[str]:
        """Those that are one subword. The tokenizer writes the space before a word as Ġ."""
        subwords: list[str] = self._tokenizer.convert_ids_to_tokens(range(len(self._tokenizer)))
        return [subword[1:].lower() for subword in subwords if re.fullmatch("Ġ[A-Za-z][a-z]+", subword)]

    def vectors(self, words: Sequence[str]) -> Tensor:
        """The principal components of the words' embeddings, with length one. The most frequent words come first."""
        spellings = (
            self._tokenizer([f" {spell(word)}" for word in words], add_special_tokens=False)
            for spell in (str, str.capitalize)
        )
        subwords = [min(pair, key=len) for pair in zip(*(each.input_ids for each in spellings), strict=True)]
        rows = functional.normalize(torch.stack([self._table[ids].mean(0) for ids in subwords]))
        rows -= rows[:_COMMON_WORDS].mean(0)
        _, sizes, directions = torch.linalg.svd(rows[:_COMMON_WORDS], full_matrices=False)
        return functional.normalize(rows @ directions[:_WIDTH].T / sizes[:_WIDTH].sqrt())
