"""Trains a model on a user's own labelled tickets."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from ...schemas.errors import BadInputError, SettingError
from ...schemas.spans import Mark
from ..catalog import DESCRIPTION_FILE, describe, locate
from ..devices import pick_device
from ..folders import load_tagger, own_weights, save_tagger
from ..network.network import Network, NetworkConfig
from ..segmenter import Segmenter
from ..tagger import Tagger
from .calibration import calibrate, hold_out
from .datasets import rehearsal_tickets
from .descent import Progress
from .examples import Example
from .loop import Schedule, Source, fit
from .vectors import train_vectors

CHECKPOINT_FILE = "checkpoint.safetensors"
OWN_TERMS = "those of the tickets it was trained on"
_MIN_TICKETS_TO_CALIBRATE = 100
_TUNING_RATE = 7e-4
_NEW_SHARE = 1 / 3  # of the texts in a step
_ORIGINAL_SHARE = 0.3  # of the final weights
_MIN_TEXTS_PER_EPOCH = 32  # or a handful of examples would get too few steps to be learnt


def train_model(
    examples: Sequence[Example], out: Path, *, base: str | None, epochs: int, seed: int, device: str, progress: Progress
) -> None:
    """Writes the model to the folder `out`, which holds a checkpoint until then."""
    examples = [example for example in examples if example.text.strip()]
    if not any(example.spans for example in examples):
        raise BadInputError("no ticket has a labelled span")
    picked = pick_device(device)
    claim_folder(out)
    torch.default_generator.manual_seed(seed)
    tagger = load_tagger(locate(base)) if base else untrained([example.text for example in examples])

    # Of few tickets, none can be spared; the confidences then stay as they were.
    training, held_out = hold_out(examples, 12) if len(examples) >= _MIN_TICKETS_TO_CALIBRATE else (examples, [])
    texts_per_step = min(len(training), 4 if tagger.encoder else 16)
    schedule = Schedule(
        steps=-(-epochs * len(training) // texts_per_step),
        texts_per_step=texts_per_step,
        learning_rate=_TUNING_RATE if base else 3e-3,
        seed=seed,
    )
    sources = [Source(training, augmented=0.3)]
    tagger.train_on(picked)
    fit(tagger, sources, schedule, checkpoint=out / CHECKPOINT_FILE, progress=progress)
    calibrate(tagger, held_out)
    _finish(tagger, out, base)


def fine_tune(
    examples: Sequence[Example], out: Path, *, base: str, epochs: int, seed: int, device: str, progress: Progress
) -> None:
    """Teaches `base` a few examples, and keeps what else it knows in two ways.

    It goes on practising the rehearsal tickets, as it labelled them itself. And the result is averaged with the
    weights that it came with. The confidences are not calibrated again: corrections are no fair sample of tickets.
    """
    picked, tagger = pick_device(device), load_tagger(locate(base))
    claim_folder(out)
    rehearsed, _ = rehearsal_tickets()
    found = Segmenter.load(base, device).segment([example.text for example in rehearsed])
    rehearsed = [
        replace(example, spans=tuple(Mark(span.start, span.end, span.label) for span in spans))
        for example, spans in zip(rehearsed, found, strict=True)
    ]
    sources = [Source(examples, _NEW_SHARE, augmented=0.3), Source(rehearsed, 1 - _NEW_SHARE, augmented=0.3)]
    texts_per_step = 4 if tagger.encoder else 16
    steps = math.ceil(epochs * max(len(examples), _MIN_TEXTS_PER_EPOCH) / _NEW_SHARE / texts_per_step)
    schedule = Schedule(steps=steps, texts_per_step=texts_per_step, learning_rate=_TUNING_RATE, seed=seed)
    tagger.train_on(picked)
    weights = [(tensor, tensor.clone()) for tensor in own_weights(tagger).values() if tensor.is_floating_point()]
    fit(tagger, sources, schedule, checkpoint=out / CHECKPOINT_FILE, progress=progress)
    for tuned, original in weights:
        tuned.lerp_(original, _ORIGINAL_SHARE)
    _finish(tagger, out, base)


def _finish(tagger: Tagger, out: Path, base: str | None) -> None:
    terms = describe(base).terms if base else OWN_TERMS
    save_tagger(tagger, out, name=name_of(out), terms=terms if OWN_TERMS in terms else f"{terms}; and {OWN_TERMS}")
    (out / CHECKPOINT_FILE).unlink()


def claim_folder(folder: Path) -> None:
    if (folder / DESCRIPTION_FILE).exists():
        raise SettingError(f"{folder} already holds a model: remove it, or give another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SettingError(f"cannot create {folder}: {error.strerror}") from error


def name_of(folder: Path) -> str:
    return re.sub(r"[^\w.]+", "-", folder.resolve().name)[:40]


def untrained(texts: Sequence[str]) -> Tagger:
    vocabulary, vectors = train_vectors(texts, width=64, epochs=8)
    return Tagger(vocabulary, [Network(NetworkConfig(), vectors)])
