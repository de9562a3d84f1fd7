"""Chauhan and Gupta's sequence labeller: word vectors, a character BiLSTM, a BiGRU, and a CRF with 13 tags."""

from collections.abc import Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchcrf import CRF

from ....model.network.tags import LABELS
from ....model.training.examples import Example
from ....schemas.spans import Range
from ....schemas.updates import PartText
from ..bio_tags import Chunk, bio_tags, decode_chunks, numbered_blocks
from ..recipes import WordRecipe
from ..recurrent import Bidirectional, TwoWayGru, like_lengths, padded, reduced_precision
from ..runs import Run
from ..serving import PaperModel
from .domains import domain_texts
from .english import BASE, English
from .language_model import LanguageModel
from .vectors import WIDTH, WordVectors
from .words import Words, distinct, in_characters, labelled_chunks, shortened, spelled, split_words

_SPELLING_WIDTH = 80
_HIDDEN = 128
_DROPOUT = 0.3
_EPOCHS = 16


class MetaEmbedding(nn.Module):
    """Weighs the language models: DME, by equations 1 to 3; with `is_contextual` CDME, by equation 4."""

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


class WordTagger(PaperModel):
    def __init__(self, recipe: WordRecipe, vectors: WordVectors) -> None:
        super().__init__()
        self.recipe = recipe
        self.vectors = self._vectors = vectors
        self.languages = [English() if name == "en" else LanguageModel() for name in recipe.languages]
        self.add_module("language_models", nn.ModuleList(self.languages))
        widths = [language.width for language in self.languages]
        self.mixing = MetaEmbedding(widths, is_contextual=recipe.mixing == "cdme") if recipe.mixing else None
        self.letters = nn.Embedding(256, 30)
        self.spelling = Bidirectional(30, _SPELLING_WIDTH // 2)
        context_width = self.mixing.width if self.mixing else sum(widths)
        self.gru = TwoWayGru(_HIDDEN)
        self.from_words = nn.Linear(WIDTH + _SPELLING_WIDTH, self.gru.input_width)
        self.from_contexts = nn.Linear(context_width, self.gru.input_width, bias=False) if widths else None
        is_weighted = recipe.attention == "weighted"
        self.attention = Attention(2 * _HIDDEN, is_weighted=is_weighted) if recipe.attention else None
        self.head = nn.Linear(2 * _HIDDEN * (2 if self.attention else 1), 1 + 2 * len(LABELS))
        self.crf = CRF(self.head.out_features, batch_first=True)

    def forward(self, texts: Sequence[Words], contexts: Sequence[Sequence[Tensor]]) -> tuple[Tensor, Tensor]:
        """The scores [texts, words, tags] and their mask. `contexts` has each language's embedding of each text."""
        strings, places = distinct([words.strings for words in texts])
        rows, mask = padded(places, self.device)
        with reduced_precision(self.device):
            words = torch.cat([self._vectors.of(strings).to(self.device), self._spell(strings).float()], 1)
            inputs = functional.embedding(rows, self.from_words(functional.dropout(words, _DROPOUT, self.training)))
            if self.from_contexts:
                embedded = [padded(context, self.device)[0].to(inputs.dtype) for context in contexts]
                joined = self.mixing(embedded, mask) if self.mixing else torch.cat(embedded, 2)
                inputs = inputs + self.from_contexts(self._dropped(joined))
        states = self.gru(inputs, mask)
        if self.attention:
            states = torch.cat([states, self.attention(states, mask)], 2)
        return self.head(self._dropped(states)), mask

    def chunks(self, texts: Sequence[str], code_blocks: Sequence[Sequence[Range]]) -> list[list[Chunk]]:
        split = list(map(split_words, texts))
        found: list[list[Chunk]] = [[] for _ in texts]
        for group in like_lengths([len(words.strings) for words in split], max_count=32, max_positions=8192):
            batch = [split[number] for number in group]
            scores, _ = self(batch, [language(batch) for language in self.languages])
            for number, words, own in zip(group, batch, scores, strict=True):
                block_numbers = numbered_blocks(words.starts, words.ends, code_blocks[number])
                found[number] = in_characters(decode_chunks(self.crf, own[: len(block_numbers)], block_numbers), words)
        return found

    def learn(self, examples: Sequence[Example], corpus: Sequence[PartText], run: Run) -> None:
        examples = shortened(examples)
        texts = [split_words(example.text) for example in examples]
        tags = [bio_tags(len(w.strings), labelled_chunks(e, w)) for e, w in zip(examples, texts, strict=True)]
        sources: list[str] = [self._vectors.path.name]
        contexts: list[list[Tensor]] = []
        for name, language in zip(self.recipe.languages, self.languages, strict=True):
            if isinstance(language, English):
                sources.append(BASE)
                contexts.append(language.cached(texts, run))
            else:
                sources.append(language.learn(name, domain_texts(name, corpus), run))
                contexts.append(run.tensors(f"{name} embeddings", (sources[-1], examples), partial(language, texts)))
        batches = _batches(list(map(len, tags)), run.epochs or _EPOCHS, Random(run.seed))

        def loss_at(step: int, _: Random) -> Tensor:
            group = batches[step]
            scores, mask = self([texts[n] for n in group], [[context[n] for n in group] for context in contexts])
            return -self.crf(scores, padded([tags[n] for n in group], run.device)[0], mask, reduction="mean")

        run.fit("tagger", (self.recipe, sources, examples), self, loss_at, len(batches), lr=3e-3)

    def _spell(self, strings: Sequence[str]) -> Tensor:
        """The last states of the character BiLSTM. Most words are short, and are read apart from the long ones."""
        letters = spelled(strings, self.device)
        lengths, order = (letters > 0).sum(1).sort()
        states: list[Tensor] = []
        for group in order.tensor_split([int((lengths <= limit).sum()) for limit in (4, 9)]):
            if len(group):
                read = letters[group, : int((letters[group[-1]] > 0).sum())]
                embedded = self.letters(read)
                ahead, back = self.spelling.each_way(embedded, embedded, read > 0)
                states.append(torch.cat([ahead[torch.arange(len(read)), (read > 0).sum(1) - 1], back[:, 0]], 1))
        return torch.cat(states).index_select(0, order.argsort())

    def _dropped(self, rows: Tensor) -> Tensor:
        """A text has one mask for all its words, as one for each would cost more than the network."""
        return rows * functional.dropout(torch.ones_like(rows[:, :1]), _DROPOUT) if self.training else rows


def _batches(lengths: Sequence[int], epochs: int, random: Random) -> list[list[int]]:
    batches: list[list[int]] = []
    for _ in range(epochs):
        blurred = [length * random.uniform(0.85, 1.15) for length in lengths]
        groups = list(like_lengths(blurred, max_count=16, max_positions=12_000))
        batches += random.sample(groups, len(groups))
    return batches
