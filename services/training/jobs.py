"""A training as the user asked for it, from files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...model.catalog import DEFAULT_MODEL
from ...model.training.examples import Example
from ..settings import Settings
from .data import Refuse, read_labelled, read_parts

DEFAULT_EPOCHS = 10


@dataclass(slots=True)
class Reporter:
    """Tells how far the training is: in `status` all the time, and in a note at each tenth."""

    note: Callable[[str], None]
    refusal: Refuse
    status: str = "preparing"
    _stage: str = ""
    _has_stepped: bool = False

    def stage(self, name: str) -> None:
        self.status, self._stage, self._has_stepped = name, f"{name}: ", False
        self.note(name)

    def step(self, done: int, steps: int, loss: float) -> None:
        self.status = f"{self._stage}step {done:,} of {steps:,}, loss {loss:.2f}"
        if done > 1 and not self._has_stepped:
            self.note(f"resumed after step {done - 1:,}")
        if done * 10 // steps > (done - 1) * 10 // steps:
            self.note(self.status)
        self._has_stepped = True


@dataclass(frozen=True, slots=True)
class Job:
    settings: Settings
    reporter: Reporter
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
            return read_labelled(self.files, self.reporter.refusal)
        parts = read_parts(self.files, self.settings, self.reporter.refusal)
        from ...model import Segmenter
        from ...model.training.markup import examples_from_markup, has_markup

        examples = examples_from_markup(parts, Segmenter.load(self.start or DEFAULT_MODEL, self.settings.device))
        self.reporter.note(f"found marked code in {sum(map(has_markup, parts)):,} of {len(parts):,} parts")
        return examples

    @property
    def start(self) -> str | None:
        return None if self.base == "none" else self.base or DEFAULT_MODEL


def train_from_files(job: Job) -> None:
    examples = job.examples()
    from ...model.training.custom import train_model

    epochs, device = job.epochs or DEFAULT_EPOCHS, job.settings.device
    train_model(
        examples, job.out, base=job.start, epochs=epochs, seed=job.seed, device=device, progress=job.reporter.step
    )
