"""`ticketseg train --recipe`: reads what the recipe learns from, and trains or studies it."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from ...model import Segmenter
from ...model.devices import pick_device
from ...model.training.custom import OWN_TERMS, claim_folder, name_of
from ...model.training.examples import Example
from ...schemas.errors import BadInputError, SettingError
from ...schemas.updates import PartText
from ...services.training.data import all_or_nothing, read_parts
from ...services.training.jobs import Job
from .chauhan_gupta.answers import read_threads, study_answers
from .chauhan_gupta.baselines import Baseline
from .chauhan_gupta.vectors import train_word_vectors
from .chauhan_gupta.word_tagger import WordTagger
from .chrupala.character_tagger import CharacterTagger
from .folders import save_paper_model
from .recipes import AnswerRecipe, CharacterRecipe, LabelRecipe, WordRecipe, find_recipe
from .runs import Run


def run_recipe(name: str, job: Job, corpus: Sequence[Path], cache: Path) -> dict[str, Any] | None:
    """Writes a tagger to the job's folder or, for a recipe of answer retrieval, writes and returns its figures."""
    recipe, settings, reporter = find_recipe(name), job.settings, job.reporter
    if isinstance(recipe, AnswerRecipe):
        threads = all_or_nothing((one for path in job.files for one in read_threads(path)), "threads", reporter.refusal)
        claim_folder(job.out)
        figures = study_answers(recipe, threads, Segmenter.load(job.base or settings.model, settings.device))
        (job.out / "retrieval.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
        return figures
    if job.base and not job.from_markup:
        raise SettingError("a --recipe starts from nothing, so it takes no --base")
    unlabelled = read_parts(corpus, settings, reporter.refusal) if corpus else []
    run = Run(cache, pick_device(settings.device), job.seed, job.epochs, reporter.stage, reporter.step)
    if isinstance(recipe, CharacterRecipe):
        train_on_markup(name, recipe, read_parts(job.files, settings, reporter.refusal), unlabelled, job.out, run)
    else:
        train_on_labels(name, recipe, job.examples(), unlabelled, job.out, run)
    return None


def train_on_labels(
    name: str, recipe: LabelRecipe, examples: Sequence[Example], corpus: Sequence[PartText], out: Path, run: Run
) -> None:
    """`corpus` is the unlabelled text. Without one, the labelled tickets serve, with their spans as markup."""
    if not any(example.text[span.start : span.end].strip() for example in examples for span in example.spans):
        raise BadInputError("no ticket has a labelled span")
    _begin(out, run)
    texts = [example.text for example in examples] + [part.text for part in corpus]
    if not any(part.code_blocks for part in corpus):
        corpus = [PartText(e.text, tuple((span.start, span.end) for span in e.spans)) for e in examples]
    vectors = partial(train_word_vectors, texts, run)
    if isinstance(recipe, WordRecipe):
        model = WordTagger(recipe, vectors(has_subwords=recipe.has_subwords))
    else:
        model = Baseline(recipe, vectors(has_subwords=False) if recipe.learns_boundaries else None)
    model.learn(examples, corpus, run)
    save_paper_model(model, out, recipe=name, name=name_of(out), terms=OWN_TERMS)


def train_on_markup(
    name: str, recipe: CharacterRecipe, parts: Sequence[PartText], corpus: Sequence[PartText], out: Path, run: Run
) -> None:
    if not any(part.code_blocks or part.inline_code for part in parts):
        raise BadInputError("no ticket has marked code: give tickets in HTML, Markdown, Jira markup or ADF")
    if recipe.srn == "large" and not corpus:
        raise BadInputError(f"{name} differs from srn-small by its unlabelled text: give that with --corpus")
    _begin(out, run)
    model = CharacterTagger(recipe)
    model.learn([part for part in parts if part.text.strip()], corpus, run)
    save_paper_model(model, out, recipe=name, name=name_of(out), terms=OWN_TERMS)


def _begin(out: Path, run: Run) -> None:
    claim_folder(out)
    claim_folder(run.cache)
    torch.default_generator.manual_seed(run.seed)
