"""The folder of a paper's model: the product's two files, and fastText's own for the word vectors."""

import hashlib
import shutil
from pathlib import Path

from safetensors.torch import load
from torch import Tensor

from ...model.catalog import DESCRIPTION_FILE, WEIGHTS_FILE, read_description
from ...model.folders import read_checked, write_model
from ...schemas.errors import SettingError
from .chauhan_gupta.baselines import Baseline
from .chauhan_gupta.vectors import WordVectors
from .chauhan_gupta.word_tagger import WordTagger
from .chrupala.character_tagger import CharacterTagger
from .recipes import BaselineRecipe, CharacterRecipe, WordRecipe, find_recipe
from .serving import PaperModel

_VECTORS_FILE = "vectors.bin"


def save_paper_model(model: PaperModel, folder: Path, *, recipe: str, name: str, terms: str) -> None:
    description = {"name": name, "terms": terms, "recipe": recipe}
    if model.vectors:
        copy = shutil.copyfile(model.vectors.path, folder / _VECTORS_FILE)
        description["vectors_sha256"] = hashlib.sha256(Path(copy).read_bytes()).hexdigest()
    write_model(folder, {key: tensor.cpu().contiguous() for key, tensor in _own_weights(model).items()}, description)


def load_paper_model(folder: Path) -> PaperModel:
    description = read_description(folder)
    tensors = load(read_checked(folder / WEIGHTS_FILE, description["sha256"]))
    vectors = None
    if "vectors_sha256" in description:
        read_checked(folder / _VECTORS_FILE, description["vectors_sha256"])
        vectors = WordVectors(folder / _VECTORS_FILE)
    misfit = SettingError(f"{folder / WEIGHTS_FILE} does not fit the recipe that {DESCRIPTION_FILE} names")
    match find_recipe(description["recipe"]):
        case BaselineRecipe() as recipe:
            model = Baseline(recipe, vectors)
        case WordRecipe() as recipe if vectors:
            model = WordTagger(recipe, vectors)
        case CharacterRecipe() as recipe:
            model = CharacterTagger(recipe)
        case _:
            raise misfit
    if {key: t.shape for key, t in tensors.items()} != {key: t.shape for key, t in _own_weights(model).items()}:
        raise misfit
    model.load_state_dict(tensors, strict=False)
    return model.eval().requires_grad_(False)


def _own_weights(model: PaperModel) -> dict[str, Tensor]:
    return {key: tensor for key, tensor in model.state_dict().items() if ".pretrained." not in key}
