"""Trains a tagger of one of the papers."""

from collections.abc import Sequence
from pathlib import Path

import torch

from ...model.training.custom import OWN_TERMS, claim_folder, name_of
from ...model.training.examples import Example
from ...schemas.errors import BadInputError
from ...schemas.updates import PartText
from .chauhan_gupta.baselines import Baseline
from .chauhan_gupta.vectors import WordVectors, train_word_vectors
from .chauhan_gupta.word_tagger import WordTagger
from .chrupala.character_tagger import CharacterTagger
from .folders import save_paper_model
from .recipes import BaselineRecipe, CharacterRecipe, WordRecipe
from .runs import Run


def train_on_labels(
    name: str,
    recipe: BaselineRecipe | WordRecipe,
    examples: Sequence[Example],
    corpus: Sequence[PartText],
    out: Path,
    run: Run,
) -> None:
    """`corpus` is the unlabelled text. Without one, the labelled tickets serve, with their spans as markup."""
    if not any(example.text[span.start : span.end].strip() for example in examples for span in example.spans):
        raise BadInputError("no ticket has a labelled span")
    _begin(out, run)
    texts = [example.text for example in examples] + [part.text for part in corpus]
    if not any(part.code_blocks for part in corpus):
        corpus = [PartText(e.text, tuple((span.start, span.end) for span in e.spans)) for e in examples]

    def vectors(*, has_subwords: bool) -> WordVectors:
        return train_word_vectors(texts, run, has_subwords=has_subwords)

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
