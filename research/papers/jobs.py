"""`ticketseg train --recipe`: reads what the recipe learns from, and trains or studies it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...model import Segmenter
from ...model.devices import pick_device
from ...model.training.custom import claim_folder
from ...schemas.errors import SettingError
from ...services.training.data import all_or_nothing, read_parts
from ...services.training.jobs import Job
from .chauhan_gupta.answers import study_answers
from .chauhan_gupta.questions import read_threads
from .recipes import AnswerRecipe, CharacterRecipe, find_recipe
from .runs import Run
from .training import train_on_labels, train_on_markup


def learns_from_markup(name: str) -> bool:
    return isinstance(find_recipe(name), CharacterRecipe)


def run_recipe(name: str, job: Job, corpus: Sequence[Path], cache: Path) -> dict[str, Any] | None:
    """Writes a tagger to the job's folder or, for a recipe of answer retrieval, writes and returns its figures."""
    recipe, settings, listener = find_recipe(name), job.settings, job.listener
    if isinstance(recipe, AnswerRecipe):
        if corpus:
            raise SettingError("--corpus needs the --recipe of a tagger")
        return _study(recipe, job)
    if job.base and not job.from_markup:
        raise SettingError("a --recipe starts from nothing, so it takes no --base")
    unlabelled = read_parts(corpus, settings, listener.refusal) if corpus else []
    device = pick_device(settings.device)
    run = Run(
        cache=cache, device=device, seed=job.seed, epochs=job.epochs, announce=listener.stage, progress=listener.step
    )
    if isinstance(recipe, CharacterRecipe):
        train_on_markup(name, recipe, read_parts(job.files, settings, listener.refusal), unlabelled, job.out, run)
    else:
        train_on_labels(name, recipe, job.examples(), unlabelled, job.out, run)
    return None


def _study(recipe: AnswerRecipe, job: Job) -> dict[str, Any]:
    threads = all_or_nothing((one for path in job.files for one in read_threads(path)), "threads", job.listener.refusal)
    claim_folder(job.out)
    result = study_answers(recipe, threads, Segmenter.load(job.base or job.settings.model, job.settings.device))
    (job.out / "retrieval.json").write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
    return result
