"""Makes the one safetensors checkpoint that every stack loads."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from .. import checkpoint, library, torch_model
from ..errors import InputError, classify

_PERTURBATION = 0.02  # The spread with which transformers initialises most matrices.


def seed(request: dict[str, Any]) -> dict[str, Any]:
    trust_remote_code = bool(request.get("trust_remote_code"))
    config = library.load_config(request["model_dir"], trust_remote_code)
    torch.manual_seed(request["seed"])
    family = torch_model.family_of(config)
    language_head = None if family == "encoder" else family
    model = torch_model.from_config(config, trust_remote_code, language_head)

    # Biases start at 0 and norms at 1, where a loader that dropped them would still agree.
    for weight in model.parameters():
        if weight.ndim == 1 or weight.min() == weight.max():
            weight.data.add_(torch.randn_like(weight), alpha=_PERTURBATION)
    for name, statistic in model.named_buffers():
        if name.endswith(("running_mean", "running_var")):
            statistic.add_(torch.randn_like(statistic), alpha=_PERTURBATION)
    # Only save_pretrained gives the weights the names that they have in published checkpoints.
    output = Path(request["output"])
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        model.save_pretrained(folder, max_shard_size=2**60)
        Path(folder, "model.safetensors").rename(output)
    return {}


def convert(request: dict[str, Any]) -> dict[str, Any]:
    weights = _read(request["model_dir"])
    if request.get("resize_for"):
        _resize_positions(weights, request["resize_for"], bool(request.get("trust_remote_code")))
    _save(weights, request["output"])
    return {}


def _resize_positions(weights: dict[str, Any], model_dir: str, trust_remote_code: bool) -> None:
    """Interpolates a grid of position embeddings to the image size of the config there."""
    config = library.load_config(model_dir, trust_remote_code)
    for name, weight in weights.items():
        if not name.endswith("position_embeddings") or weight.ndim != 3:
            continue
        old, new = math.isqrt(weight.shape[1]), config.image_size // config.patch_size
        leading, grid = weight.float().split([weight.shape[1] - old * old, old * old], dim=1)
        grid = grid.unflatten(1, (old, old)).permute(0, 3, 1, 2)
        grid = torch.nn.functional.interpolate(grid, (new, new), mode="bicubic")
        weights[name] = torch.cat([leading, grid.flatten(2).transpose(1, 2)], dim=1)


def _read(model_dir: str) -> dict[str, Any]:
    weights: dict[str, Any] = {}
    if any(Path(model_dir).glob("model.safetensors*")):
        for path in checkpoint.weight_files(model_dir, "model.safetensors"):
            weights.update(load_file(path))
        return weights
    for path in checkpoint.weight_files(model_dir, "pytorch_model.bin"):
        try:
            weights.update(torch.load(path, map_location="cpu", weights_only=True))
        except Exception as error:
            if classify(error) == "out_of_memory":
                raise
            raise InputError(
                f"{path} is truncated, or holds more than plain weights; "
                "fetch it again, or pass --weights random"
            ) from error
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
