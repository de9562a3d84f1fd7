"""Writes and reads a model's folder: safetensors and JSON, never pickle."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save

from ..schemas.errors import SettingError
from .catalog import DESCRIPTION_FILE, FORMAT_VERSION, WEIGHTS_FILE, read_description
from .network import Network, NetworkConfig
from .tagger import Tagger
from .vocabulary import Vocabulary


def save_tagger(tagger: Tagger, folder: Path, *, name: str, terms: str) -> None:
    tensors = {key: tensor.detach().cpu().half().contiguous() for key, tensor in tagger.state_dict().items()}
    weights = save({**tensors, "vocabulary": torch.as_tensor(tagger.vocabulary.hashes.view(np.int64))})
    description = {
        "format": FORMAT_VERSION,
        "name": name,
        "terms": terms,
        "sha256": hashlib.sha256(weights).hexdigest(),
        "networks": [asdict(network.config) for network in tagger.networks],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(weights)
    (folder / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")


def load_tagger(folder: Path) -> Tagger:
    description = read_description(folder)
    path = folder / WEIGHTS_FILE
    try:
        weights = path.read_bytes()
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from error
    if hashlib.sha256(weights).hexdigest() != description["sha256"]:
        raise SettingError(f"{path} is corrupt: its digest is not the one in {DESCRIPTION_FILE}")
    tensors = load(weights)
    vocabulary = Vocabulary(tensors.pop("vocabulary").numpy().view(np.uint64))
    vectors = tensors["networks.0.vectors"].float()
    tagger = Tagger(vocabulary, [Network(NetworkConfig(**config), vectors) for config in description["networks"]])
    tagger.load_state_dict(tensors)
    return tagger.eval()
