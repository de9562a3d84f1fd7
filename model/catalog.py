"""Finds a model's folder and reads its description, without loading torch."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..schemas.errors import SettingError

FORMAT_VERSION = 1
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
_BUNDLED = Path(__file__).parent / "weights"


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
    path = folder / DESCRIPTION_FILE
    try:
        description = json.loads(path.read_bytes())
        version, *_ = (description[key] for key in ("format", "name", "sha256", "terms"))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SettingError(f"{path} is not a model's description: {type(error).__name__}: {error}") from error
    if version != FORMAT_VERSION:
        raise SettingError(f"{path} has format {version}, and this ticketseg reads format {FORMAT_VERSION}: upgrade it")
    return description
