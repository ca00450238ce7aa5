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
_NEGLIGIBLE, _HUGE = 1e-6, 20


def seed(request: dict[str, Any]) -> dict[str, Any]:
    model_dir, output = request["model_dir"], Path(request["output"])
    torch.manual_seed(request["seed"])
    if library.is_pipeline(model_dir):
        from .. import torch_diffusion

        for name, part in torch_diffusion.from_config(library.read_config(model_dir)).items():
            _perturb(part).save_pretrained(output.parent / name)
        return {}

    trust_remote_code = bool(request.get("trust_remote_code"))
    config = library.load_config(model_dir, trust_remote_code)
    family = torch_model.family_of(config)
    language_head = None if family == "encoder" else family
    model = torch_model.from_config(
        config, trust_remote_code, language_head, _stored_type(model_dir)
    )
    # Only save_pretrained gives the weights the names that they have in published checkpoints.
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        _perturb(model).save_pretrained(folder, max_shard_size=2**60)
        Path(folder, "model.safetensors").rename(output)
    return {}


def _stored_type(model_dir: str) -> Any:
    """A model that is published in bf16 may not fit in memory in fp32."""
    config = library.read_config(model_dir)
    return (
        torch.bfloat16
        if config.get("dtype", config.get("torch_dtype")) == "bfloat16"
        else torch.float32
    )


def _perturb(model: Any) -> Any:
    """Biases start at 0 and norms at 1, where a loader that dropped them would still agree."""
    for weight in model.parameters():
        least, most = weight.data.aminmax()
        if weight.ndim == 1 or most - least < _NEGLIGIBLE:
            weight.data.add_(torch.randn_like(weight), alpha=_PERTURBATION)
        elif most > _HUGE:  # SAM's frequencies, whose sines would be all rounding error.
            weight.data.div_(weight.std())
    for name, statistic in model.named_buffers():
        if name.endswith(("running_mean", "running_var")):
            statistic.add_(torch.randn_like(statistic), alpha=_PERTURBATION)
    return model


def convert(request: dict[str, Any]) -> dict[str, Any]:
    weights = _read(request["model_dir"], request.get("stem", "pytorch_model"))
    if request.get("resize_for"):
        _resize_positions(weights, request["resize_for"], bool(request.get("trust_remote_code")))
    _save(weights, request["output"])
    return {}


def _resize_positions(weights: dict[str, Any], model_dir: str, trust_remote_code: bool) -> None:
    """Interpolates a grid of position embeddings to the image size of the config there."""
    config = library.load_config(model_dir, trust_remote_code)
    if config.model_type == "sam":
        _resize_sam_positions(weights, config.vision_config)
    for name, weight in weights.items():
        if not name.endswith("position_embeddings") or weight.ndim != 3:
            continue
        old, new = math.isqrt(weight.shape[1]), config.image_size // config.patch_size
        leading, grid = weight.float().split([weight.shape[1] - old * old, old * old], dim=1)
        grid = grid.unflatten(1, (old, old)).permute(0, 3, 1, 2)
        grid = torch.nn.functional.interpolate(grid, (new, new), mode="bicubic")
        weights[name] = torch.cat([leading, grid.flatten(2).transpose(1, 2)], dim=1)


def _resize_sam_positions(weights: dict[str, Any], config: Any) -> None:
    side = config.image_size // config.patch_size
    resize = torch.nn.functional.interpolate
    grid = weights["vision_encoder.pos_embed"].float().permute(0, 3, 1, 2)
    weights["vision_encoder.pos_embed"] = resize(grid, side, mode="bicubic").permute(0, 2, 3, 1)
    for layer in config.global_attn_indexes:
        for name in (f"vision_encoder.layers.{layer}.attn.rel_pos_{axis}" for axis in "hw"):
            weights[name] = resize(weights[name].float().T[None], 2 * side - 1, mode="linear")[0].T


def _read(model_dir: str, stem: str) -> dict[str, Any]:
    weights: dict[str, Any] = {}
    if any(Path(model_dir).glob("model.safetensors*")):
        for path in checkpoint.weight_files(model_dir, "model.safetensors"):
            weights.update(load_file(path))
        return weights
    for path in checkpoint.weight_files(model_dir, f"{stem}.bin"):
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
