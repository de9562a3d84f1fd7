"""Each system of the two papers, by name. Needs no torch."""

from dataclasses import dataclass
from typing import Literal

from ...schemas.errors import SettingError

Language = Literal["en", "code", "prog", "config"]
_ALL_LANGUAGES: tuple[Language, ...] = ("en", "code", "prog", "config")


@dataclass(frozen=True, kw_only=True)
class BaselineRecipe:
    """Chauhan and Gupta, section 5.1."""

    sees_neighbours: bool = False
    learns_boundaries: bool = False


@dataclass(frozen=True, kw_only=True)
class WordRecipe:
    """Chauhan and Gupta, section 4."""

    has_subwords: bool = True
    attention: Literal["weighted", "unweighted"] | None = None
    languages: tuple[Language, ...] = ()
    mixing: Literal["dme", "cdme"] | None = None
    """Without it, the languages' embeddings are concatenated."""


@dataclass(frozen=True, kw_only=True)
class CharacterRecipe:
    """Chrupała, section 4.2."""

    srn: Literal["small", "large"] | None = None


@dataclass(frozen=True, kw_only=True)
class AnswerRecipe:
    """Chauhan and Gupta, section 5.3."""

    segments: Literal["marked", "predicted"] | None = None


LabelRecipe = BaselineRecipe | WordRecipe

RECIPES: dict[str, LabelRecipe | CharacterRecipe | AnswerRecipe] = {
    "sentence-only": BaselineRecipe(),
    "sentence-context": BaselineRecipe(sees_neighbours=True),
    "supervised-boundaries": BaselineRecipe(learns_boundaries=True),
    "word2vec": WordRecipe(has_subwords=False),
    "weighted-attention": WordRecipe(has_subwords=False, attention="weighted"),
    "unweighted-attention": WordRecipe(has_subwords=False, attention="unweighted"),
    "fasttext": WordRecipe(),
    "lm-en": WordRecipe(languages=("en",)),
    "concat-2": WordRecipe(languages=("en", "config")),
    "concat-3": WordRecipe(languages=("en", "code", "config")),
    "concat-4": WordRecipe(languages=_ALL_LANGUAGES),
    "dme": WordRecipe(languages=_ALL_LANGUAGES, mixing="dme"),
    "cdme": WordRecipe(languages=_ALL_LANGUAGES, mixing="cdme"),
    "char-ngrams": CharacterRecipe(),
    "srn-small": CharacterRecipe(srn="small"),
    "srn-large": CharacterRecipe(srn="large"),
    "whole-question": AnswerRecipe(),
    "gold-segments": AnswerRecipe(segments="marked"),
    "predicted-segments": AnswerRecipe(segments="predicted"),
}


def find_recipe(name: str) -> LabelRecipe | CharacterRecipe | AnswerRecipe:
    if name not in RECIPES:
        raise SettingError(f"no recipe {name}: give one of {', '.join(RECIPES)}")
    return RECIPES[name]
