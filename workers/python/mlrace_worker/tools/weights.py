"""Makes the one safetensors checkpoint that every stack loads."""

from __future__ import annotations

from typing import Any

import torch
from safetensors.torch import save_file

from .. import checkpoint, library, torch_model
from ..errors import InputError, classify

_PERTURBATION = 0.02  # The spread with which transformers initialises most matrices.


def seed(request: dict[str, Any]) -> dict[str, Any]:
    trust_remote_code = bool(request.get("trust_remote_code"))
    config = library.load_config(request["model_dir"], trust_remote_code)
    torch.manual_seed(request["seed"])
    model = torch_model.from_config(config, trust_remote_code)

    # Biases start at 0 and norms at 1, where a loader that dropped them would still agree.
    for weight in model.parameters():
        if weight.ndim == 1 or weight.min() == weight.max():
            weight.data.add_(torch.randn_like(weight), alpha=_PERTURBATION)
    _save(model.state_dict(), request["output"])
    return {}


def convert(request: dict[str, Any]) -> dict[str, Any]:
    weights = {}
    for path in checkpoint.weight_files(request["model_dir"], "pytorch_model.bin"):
        try:
            weights.update(torch.load(path, map_location="cpu", weights_only=True))
        except Exception as error:
            if classify(error) == "out_of_memory":
                raise
            raise InputError(
                f"{path} is truncated, or holds more than plain weights; "
                "fetch it again, or pass --weights random"
            ) from error
    _save(weights, request["output"])
    return {}


def _save(weights: dict[str, Any], path: str) -> None:
    """Tied weights are written under each of their names, since loaders differ on which to read."""
    seen = set()
    unshared = {}
    for name, weight in weights.items():
        storage = weight.untyped_storage().data_ptr()
        unshared[name] = (weight.clone() if storage in seen else weight).contiguous()
        seen.add(storage)
    save_file(unshared, path, metadata={"format": "pt"})
