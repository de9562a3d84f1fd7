"""Finds a model's folder and reads its description, without loading torch."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..schemas.errors import SettingError
from ..schemas.spans import Label

DEFAULT_MODEL = "open"
FORMAT_VERSION = 1
"""Rises when an earlier release would misread a folder. Every earlier format stays readable."""
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
_BUNDLED = Path(__file__).parent / "weights"
# Those of a folder that was written before folders listed their labels.
_FIRST_LABELS = ["code", "output", "error", "file_content", "path_url", "semi_structured"]


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    version: str
    """The name and a digest of the weights. It is stored with every span."""
    terms: str
    """The licence that the weights fall under."""


def describe(model: str | Path) -> ModelInfo:
    description = read_description(locate(model))
    return ModelInfo(description["name"], f"{description['name']}-{description['sha256'][:12]}", description["terms"])


def locate(model: str | Path) -> Path:
    """A bundled model's name wins over a folder of that name, which `./NAME` still reaches."""
    bundled = sorted(path.parent.name for path in _BUNDLED.glob(f"*/{DESCRIPTION_FILE}"))
    if model in bundled:
        return _BUNDLED / model
    if not Path(model, DESCRIPTION_FILE).is_file():
        raise SettingError(f"no model {model}: give {', '.join(bundled)} or a folder that `ticketseg train` wrote")
    return Path(model)


def read_description(folder: Path) -> dict[str, Any]:
    """Refuses a folder that this release would misread."""
    path = folder / DESCRIPTION_FILE
    try:
        description = json.loads(path.read_bytes())
        # First, as a later format may have other fields.
        if not isinstance(version := description["format"], int):
            raise TypeError("`format` is not a whole number")
        if version > FORMAT_VERSION:
            raise SettingError(f"{path} has format {version}, and this ticketseg reads {FORMAT_VERSION}: upgrade it")
        if wrong := [key for key in ("name", "sha256", "terms") if not isinstance(description[key], str)]:
            raise TypeError(f"`{wrong[0]}` is not a string")
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise SettingError(f"{path} is not a model's description: {type(error).__name__}: {error}") from error
    if (labels := description.get("labels", _FIRST_LABELS)) != list(Label):
        raise SettingError(
            f"{path} has the labels {json.dumps(labels)}, and this ticketseg needs {json.dumps(list(Label))}, in that "
            "order: use the release that wrote the folder, or train the model again"
        )
    return description
