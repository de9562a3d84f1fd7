"""Trains the product's tagger on examples drawn from several sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

import torch

from ..devices import has_fast_bfloat16
from ..tagger import Tagger
from ..text.features import hide_words
from .augment import augment
from .checkpoints import Checkpoint, digest_of
from .descent import Progress, descend
from .examples import Example
from .loss import loss_per_text, make_targets

_HIDDEN_WORD_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Source:
    examples: Sequence[Example]
    share: float = 1.0
    """Its weight when an example is drawn."""
    augmented: float = 0.5
    """The chance that an example's layout is changed."""
    whole: float = 0
    """The chance that its long blocks keep their middles."""
    flattened: float = 0
    """The chance that it loses its line breaks."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    texts_per_step: int = 16
    max_chars: int = 3000
    """A longer text gives a different excerpt each time."""
    learning_rate: float = 3e-3
    adapter_learning_rate: float = 6e-4
    seed: int = 0


def fit(
    tagger: Tagger,
    sources: Sequence[Source],
    schedule: Schedule,
    *,
    checkpoint: Path,
    progress: Progress,
    frames: Sequence[Example] = (),
) -> None:
    """Trains the tagger's last network, and the adapter of its encoder. Goes on from `checkpoint`, if it exists."""
    optimizer = _optimizer(tagger, schedule)
    size = schedule.texts_per_step
    drawn = list(islice(_draw(sources, Random(schedule.seed)), schedule.steps * size))

    def loss_at(step: int, random: Random) -> torch.Tensor:
        examples = [
            augment(
                example,
                random,
                strength=source.augmented,
                max_chars=schedule.max_chars,
                frames=frames,
                whole=source.whole,
                flattened=source.flattened,
            )
            for source, example in drawn[step * size : (step + 1) * size]
        ]
        return _loss(tagger, examples)

    state = Checkpoint(checkpoint, digest_of(sources, schedule, frames), optimizer)
    dense = [parameter for group in optimizer.param_groups[1:] for parameter in group["params"]]
    tagger.train()
    descend(state, loss_at, steps=schedule.steps, seed=schedule.seed, clipped=dense, progress=progress)
    tagger.eval()


def _optimizer(tagger: Tagger, schedule: Schedule) -> torch.optim.AdamW:
    network = tagger.networks[-1]
    tables = [network.pieces, network.token_features]
    adapter = [p for p in tagger.encoder.parameters() if p.requires_grad] if tagger.encoder else []
    groups = [
        # A table's row is seldom used, so it takes larger steps.
        {"params": tables, "lr": 2 * schedule.learning_rate},
        {"params": [p for p in network.parameters() if all(p is not table for table in tables)]},
        {"params": adapter, "lr": schedule.adapter_learning_rate},
    ]
    return torch.optim.AdamW(groups, schedule.learning_rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)


def _draw(sources: Sequence[Source], random: Random) -> Iterator[tuple[Source, Example]]:
    """A source repeats none of its examples before it has given them all."""
    waiting: list[list[Example]] = [[] for _ in sources]
    while True:
        [number] = random.choices(range(len(sources)), [source.share for source in sources])
        source = sources[number]
        waiting[number] = waiting[number] or random.sample(source.examples, len(source.examples))
        yield source, waiting[number].pop()


def _loss(tagger: Tagger, examples: Sequence[Example]) -> torch.Tensor:
    network, device = tagger.networks[-1], tagger.device
    # An excerpt may be blank, and a text with no token has no place in a batch.
    examples = [example if example.text.strip() else Example(example.id, ".", ()) for example in examples]
    batch = tagger.prepare([example.text for example in examples])
    hide_words(batch.features, _HIDDEN_WORD_SHARE, unknown_row=len(network.vectors) - 1)
    targets = make_targets(examples, batch.tokens, device)
    with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
        return loss_per_text(network, tagger.encode(network, batch), batch.features, targets)
