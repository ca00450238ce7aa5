"""Makes the one safetensors checkpoint that every stack loads."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from .. import checkpoint, sources
from ..errors import ErrorKind, InputError, classify
from ..messages import Message, handles
from .requests import ModelRequest


@dataclass(frozen=True)
class SeedRequest(ModelRequest):
    """Random weights for the config in `model_dir`."""

    seed: int = 0
    output: str = ""


@dataclass(frozen=True)
class ConvertRequest(ModelRequest):
    """The weights in `model_dir`, as one safetensors file."""

    stem: str = "pytorch_model"  # Of the .bin file.
    output: str = ""
    resize_for: str = ""  # A folder whose config has another image size.


@handles(SeedRequest)
def seed(request: SeedRequest) -> Message:
    torch.manual_seed(request.seed)
    request.source().save_random_weights(Path(request.output))
    return {}


@handles(ConvertRequest)
def convert(request: ConvertRequest) -> Message:
    weights = _unwrapped(_read(request.model_dir, request.stem))
    if request.resize_for:
        resized = sources.find(request.resize_for, request.trust_remote_code)
        resized.resize_position_embeddings(weights)
    _save(weights, request.output)
    return {}


def _read(model_dir: str, stem: str) -> dict[str, Any]:
    """From safetensors if the folder has them, or else from pickles that hold only weights."""
    weights: dict[str, Any] = {}
    if any(Path(model_dir).glob(f"{checkpoint.WEIGHTS_FILE}*")):
        for path in checkpoint.weight_files(model_dir, checkpoint.WEIGHTS_FILE):
            weights.update(load_file(path))
        return weights
    for path in checkpoint.weight_files(model_dir, f"{stem}.bin"):
        try:
            weights.update(torch.load(path, map_location="cpu", weights_only=True))
        except Exception as error:
            if classify(error) is ErrorKind.OUT_OF_MEMORY:
                raise
            raise InputError(
                f"{path} is truncated, or holds more than plain weights; "
                "fetch it again, or pass --weights random"
            ) from error
    return weights


def _unwrapped(weights: dict[str, Any]) -> dict[str, Any]:
    """Without what torch.compile and DistributedDataParallel add to the names."""
    weights = {name.replace("_orig_mod.", ""): weight for name, weight in weights.items()}
    while weights and all(name.startswith("module.") for name in weights):
        weights = {name.partition(".")[2]: weight for name, weight in weights.items()}
    return weights


def _save(weights: dict[str, Any], path: str) -> None:
    """Tied weights are written under each of their names, since loaders differ on which to read."""
    seen = set()
    unshared = {}
    for name, weight in weights.items():
        storage = weight.untyped_storage().data_ptr()
        unshared[name] = (weight.clone() if storage in seen else weight).contiguous()
        seen.add(storage)
    save_file(unshared, path, metadata={"format": "pt"})
