"""The classifier's words, and the vectors that it starts from. Words of one meaning lie close in any language."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from ..corpora import read_corpus
from ..data import FREE_CORPORA, invented, invented_for_customers

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""Apache-2.0."""

FORMS = [
    re.compile(
        r"[a-z-]*[a-df-z]ed|-ed|freed|did|done|went|gone|ran|made|took|taken|gave|given|sent|put|set|reset|rebuilt|built"
        r"|read|wrote|written|left|found|got|kept|bought|brought|chose|chosen|rang|spoke|spoken|undid|redid|reran|shut"
    ),
    re.compile(r"(?!\w*thing|during|string)[a-z-]{2,}ing|-ing"),
    re.compile(r"\w*-?n't|(?:did|does|do|is|was|has|have|ca|wo|could)nt|not|no|cannot|never|nothing|none|neither|nor"),
    re.compile(r"i|we|i've|we've|ive"),
]
"""Of English words: the past, the gerund, a negation, and the writer."""

_WORD = re.compile(r"(?<![\w.])[^\W\d_\u2e80-\uffff]{1,20}(?:'[a-z]{1,2})?(?!\w)")
_CATALOGUES = Path(__file__).parents[1] / "lay" / "catalogues"
_CORPUS_WORDS = 6000
_WORDS_AT_ONCE = 256


def vocabulary(data: Path, own_texts: Iterable[str]) -> list[str]:
    """The common words of the corpora, and those of everyday life and other languages, which the corpora lack."""
    corpora = (one.text for name in FREE_CORPORA for one in read_corpus(data, name) if not one.code_blocks)
    common = [word for word, _ in _counts(corpora).most_common(_CORPUS_WORDS)]
    lay = _counts([*own_texts, *(example.text for example in invented_for_customers())])
    others = _counts(example.text for example in invented())
    others += _counts(line for path in _CATALOGUES.glob("*.tsv") for line in path.read_text("utf-8").splitlines())
    return sorted({*common, *lay, *(word for word, count in others.items() if count >= 3)})


def _counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in dict.fromkeys(_WORD.findall(text.lower().replace("’", "'"))))


def encode(words: Sequence[str]) -> NDArray[np.float32]:
    """Each word as a sentence of its own."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    order = np.argsort([len(ids) for ids in tokenizer(list(words))["input_ids"]], kind="stable")
    vectors = np.zeros((len(words), encoder.config.hidden_size), np.float32)
    for some in np.array_split(order, len(words) // _WORDS_AT_ONCE + 1):
        batch = tokenizer([words[index] for index in some], padding=True, return_tensors="pt")
        with torch.inference_mode():
            states, mask = encoder(**batch).last_hidden_state, batch["attention_mask"][..., None]
        vectors[some] = ((states * mask).sum(1) / mask.sum(1)).numpy()
    return vectors


def reduced(vectors: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    """The principal components, scaled so that a vector's values have a variance of about 1."""
    centred = vectors - vectors.mean(0)
    projected = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -width - 1 : -1]
    return projected / np.linalg.norm(projected, axis=1, keepdims=True) * np.float32(width**0.5)


def forms(words: Sequence[str]) -> NDArray[np.float32]:
    """[word, FORMS]. The encoder hardly parts "restart" from "restarted", which alone tells of an attempt."""
    return np.array([[bool(form.fullmatch(word)) for form in FORMS] for word in words], np.float32)
