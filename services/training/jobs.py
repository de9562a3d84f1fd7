"""A training as the user asked for it, from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ...model.catalog import DEFAULT_MODEL
from ...model.training.examples import Example
from ...schemas.updates import Refusal
from ..settings import Settings
from .data import read_labelled, read_parts

DEFAULT_EPOCHS = 10


class Listener(Protocol):
    """Is told how a training goes."""

    def refusal(self, refusal: Refusal) -> None: ...

    def note(self, message: str) -> None: ...

    def stage(self, name: str) -> None: ...

    def step(self, done: int, steps: int, loss: float) -> None: ...


@dataclass(frozen=True, slots=True)
class Job:
    settings: Settings
    listener: Listener
    files: Sequence[Path]
    from_markup: bool
    out: Path
    base: str | None
    """A model, or `none` to start from nothing. Without it, each kind of training takes its own default."""
    epochs: int | None
    seed: int

    def examples(self) -> list[Example]:
        """The files' own labels or, `from_markup`, their marked code with the types that the base gives it."""
        if not self.from_markup:
            return read_labelled(self.files, self.listener.refusal)
        parts = read_parts(self.files, self.settings, self.listener.refusal)
        from ...model import Segmenter
        from ...model.training.markup import examples_from_markup, has_markup

        examples = examples_from_markup(parts, Segmenter.load(self.start or DEFAULT_MODEL, self.settings.device))
        self.listener.note(f"found marked code in {sum(map(has_markup, parts)):,} of {len(parts):,} parts")
        return examples

    @property
    def start(self) -> str | None:
        return None if self.base == "none" else self.base or DEFAULT_MODEL


def train_from_files(job: Job) -> None:
    examples = job.examples()
    from ...model.training.custom import train_model

    epochs, device = job.epochs or DEFAULT_EPOCHS, job.settings.device
    train_model(
        examples, job.out, base=job.start, epochs=epochs, seed=job.seed, device=device, progress=job.listener.step
    )
