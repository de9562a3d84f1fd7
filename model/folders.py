"""Writes and reads a model's folder: safetensors and JSON, never pickle."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from ..schemas.errors import SettingError
from ..schemas.spans import Label
from .catalog import DEFAULT_MODEL, DESCRIPTION_FILE, FORMAT_VERSION, WEIGHTS_FILE, read_description
from .network.encoder import Encoder, EncoderConfig
from .network.network import Network, NetworkConfig
from .tagger import Tagger
from .text.vocabulary import Vocabulary

# fastText's vectors have length one, so that a byte holds each component well enough.
_VECTOR_SCALE = 256


def save_tagger(tagger: Tagger, folder: Path, *, name: str, terms: str) -> None:
    tensors = {key: tensor.detach().cpu().half().contiguous() for key, tensor in own_weights(tagger).items()}
    tensors["vectors"] = (tagger.networks[0].vectors.cpu() * _VECTOR_SCALE).round().clamp(-127, 127).to(torch.int8)
    tensors["vocabulary"] = torch.as_tensor(tagger.vocabulary.hashes.view(np.int64))
    shape = {
        "networks": [asdict(network.config) for network in tagger.networks],
        "encoder": asdict(tagger.encoder.config) if tagger.encoder else None,
    }
    write_model(folder, tensors, {"name": name, "terms": terms, **shape})


def write_model(folder: Path, tensors: dict[str, Tensor], description: Mapping[str, Any]) -> None:
    weights = save(tensors)
    digest = hashlib.sha256(weights).hexdigest()
    whole = {"format": FORMAT_VERSION, "labels": list(Label), **description, "sha256": digest}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(weights)
    (folder / DESCRIPTION_FILE).write_text(json.dumps(whole, indent=2) + "\n", encoding="utf-8")


def read_checked(path: Path, sha256: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from error
    if hashlib.sha256(content).hexdigest() != sha256:
        raise SettingError(f"{path} is corrupt: its digest is not the one in {DESCRIPTION_FILE}")
    return content


def load_tagger(folder: Path) -> Tagger:
    description = read_description(folder)
    if "recipe" in description:
        raise SettingError(f"{folder} holds a model of the recipe {description['recipe']}, which cannot be a base")
    path = folder / WEIGHTS_FILE
    tensors = load(read_checked(path, description["sha256"]))
    vocabulary = Vocabulary(tensors.pop("vocabulary").numpy().view(np.uint64))
    vectors = tensors.pop("vectors") / _VECTOR_SCALE
    try:
        networks = [Network(NetworkConfig(**config), vectors) for config in description["networks"]]
        adapter, width = description["encoder"], networks[-1].config.token_width
        tagger = Tagger(vocabulary, networks, Encoder(EncoderConfig(**adapter), width) if adapter else None)
        tagger.load_state_dict(tagger.state_dict() | {key: tensors[key] for key in own_weights(tagger)})
    except (LookupError, TypeError, RuntimeError) as error:
        raise SettingError(f"{path} does not fit the networks that {DESCRIPTION_FILE} describes") from error
    if "non-commercial" in description["terms"]:
        _state_terms(description["name"], description["terms"])
    return tagger.eval()


@cache
def _state_terms(name: str, terms: str) -> None:
    """Once in a process. Where a program has set up no logging, Python writes a warning to standard error."""
    logging.getLogger("ticketseg.model").warning(
        "The model `%s` has the terms %s. The default model, `%s`, allows commercial use.", name, terms, DEFAULT_MODEL
    )


def own_weights(tagger: Tagger) -> dict[str, Tensor]:
    """All but the encoder's base, which the hub has."""
    weights = tagger.state_dict().items()
    return {key: tensor for key, tensor in weights if not key.startswith("encoder.base.") or ".lora_" in key}
