"""A small bidirectional language model of ELMo's shape: convolutions over a word's bytes, and two layers of LSTM."""

from collections import Counter
from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..recurrent import Bidirectional, like_lengths, padded, reduced_precision
from ..runs import Run
from .words import Words, distinct, spelled, split_words

_HIDDEN = 128
_PREDICTED_WORDS = 2048
_WINDOWS_PER_STEP, _WINDOW_WORDS = 32, 48


class LanguageModel(nn.Module):
    """A word is the mean of its three layers, each with both directions."""

    width = 2 * _HIDDEN

    def __init__(self) -> None:
        super().__init__()
        self.bytes = nn.Embedding(256, 16)
        self.convolutions = nn.ModuleList(nn.Linear(16 * size, 32 * size) for size in (1, 2, 3, 4))
        self.projection = nn.Linear(320, _HIDDEN)
        self.highway = nn.Linear(_HIDDEN, 2 * _HIDDEN)
        self.layers = [Bidirectional(_HIDDEN, _HIDDEN) for _ in range(2)]
        self.add_module("stack", nn.ModuleList(self.layers))
        self.head = nn.Linear(_HIDDEN, _PREDICTED_WORDS)

    @torch.no_grad()
    def forward(self, texts: Sequence[Words]) -> list[Tensor]:
        """For each text, [words, width]."""
        embedded: dict[int, Tensor] = {}
        for group in like_lengths([len(words.strings) for words in texts], max_count=32, max_positions=8192):
            layers = self._layers([texts[number].strings for number in group])
            mean = functional.layer_norm(torch.stack([torch.cat(pair, 2) for pair in layers]).mean(0), (self.width,))
            embedded |= {n: row[: len(texts[n].strings)].bfloat16() for n, row in zip(group, mean, strict=True)}
        return [embedded[number] for number in range(len(texts))]

    def learn(self, name: str, texts: Sequence[str], run: Run) -> str:
        """One pass. Returns a name for the result."""
        # From the seed alone, so that the result is the same whichever recipe asks first.
        torch.default_generator.manual_seed(run.seed)
        self.load_state_dict(LanguageModel().state_dict())
        stream = [word for text in texts for word in split_words(text).strings]
        stream *= -(-_WINDOW_WORDS // len(stream))
        # The last class is for all rarer words.
        classes = {word: number for number, (word, _) in enumerate(Counter(stream).most_common(_PREDICTED_WORDS - 1))}

        def loss_at(_: int, random: Random) -> Tensor:
            starts = [random.randint(0, len(stream) - _WINDOW_WORDS) for _ in range(_WINDOWS_PER_STEP)]
            windows = [stream[start : start + _WINDOW_WORDS] for start in starts]
            words = torch.tensor([[classes.get(word, _PREDICTED_WORDS - 1) for word in window] for window in windows])
            with reduced_precision(run.device):
                ahead, back = self._layers(windows)[-1]
                scores = self.head(torch.cat([ahead[:, :-1], back[:, 1:]])).flatten(0, 1)
            return functional.cross_entropy(scores, torch.cat([words[:, 1:], words[:, :-1]]).flatten().to(run.device))

        steps = -(-len(stream) // (_WINDOWS_PER_STEP * _WINDOW_WORDS))
        result = run.fit(f"{name} language model", texts, self, loss_at, steps, lr=4e-3)
        self.requires_grad_(False)
        return result

    def _layers(self, sequences: Sequence[Sequence[str]]) -> list[tuple[Tensor, Tensor]]:
        """Each layer's states in either direction. The directions never meet, or each would see its own answer."""
        device = self.head.weight.device
        strings, places = distinct(sequences)
        letters = self.bytes(spelled(strings, device))
        pooled = [
            convolution(letters.unfold(1, size, 1).flatten(2)).amax(1)
            for size, convolution in enumerate(self.convolutions, 1)
        ]
        words = self.projection(torch.cat(pooled, 1).relu())
        gate, change = self.highway(words).chunk(2, 1)
        rows, mask = padded(places, device)
        words = functional.embedding(rows, torch.lerp(words, change.relu(), gate.sigmoid()))
        layers = [(words, words)]
        for layer in self.layers:
            ahead, back = layer.each_way(*layers[-1], mask)
            layers.append((layers[-1][0] + ahead, layers[-1][1] + back))
        return layers
