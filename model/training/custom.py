"""Trains a model on a user's own labelled tickets."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch

from ...schemas.errors import BadInputError, SettingError
from ..catalog import DESCRIPTION_FILE, describe, locate
from ..devices import pick_device
from ..folders import load_tagger, save_tagger
from ..network.network import Network, NetworkConfig
from ..tagger import Tagger
from .calibration import calibrate, hold_out
from .descent import Progress
from .examples import Example
from .loop import Schedule, Source, fit
from .vectors import train_vectors

CHECKPOINT_FILE = "checkpoint.safetensors"
OWN_TERMS = "those of the tickets it was trained on"
_MIN_TICKETS_TO_CALIBRATE = 100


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
        learning_rate=7e-4 if base else 3e-3,
        seed=seed,
    )
    sources = [Source(training, augmented=0.3)]
    tagger.train_on(picked)
    fit(tagger, sources, schedule, checkpoint=out / CHECKPOINT_FILE, progress=progress)
    calibrate(tagger, held_out)
    terms = f"{describe(base).terms}; and {OWN_TERMS}" if base else OWN_TERMS
    save_tagger(tagger, out, name=name_of(out), terms=terms)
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
