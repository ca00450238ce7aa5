"""Builds the parts of a diffusers pipeline in PyTorch, and calls them."""

from __future__ import annotations

import math
from typing import Any, Mapping

import diffusers
import torch

from ... import checkpoint
from ...errors import InputError, UnsupportedError, summarize
from ...models import ModelPart, ModelSpec
from ...models.model_code import ModelCode
from ...models.torch_model import WrappedModule
from ..base import Source
from . import WEIGHTS_FILE

# The inputs that a denoiser takes together, as `added_cond_kwargs`.
_ADDED_CONDITIONS = ("text_embeds", "time_ids", "image_embeds", "resolution", "aspect_ratio")


def load(source: Source, spec: ModelSpec) -> WrappedModule:
    """The VAE's encoder for training, and otherwise the denoiser."""
    is_training = spec.part is ModelPart.TRAINING
    name = "vae" if is_training else denoiser_name(source.config)
    folder = source.path / name
    checkpoint.index(folder, WEIGHTS_FILE)  # Names a damaged file more clearly than the loader.
    model, report = _class_of(source.config[name]).from_pretrained(
        folder,
        torch_dtype=getattr(torch, spec.precision.weight_dtype),
        use_safetensors=True,
        output_loading_info=True,
    )
    checkpoint.require_none_missing(report["missing_keys"])
    module, call = (vae_encoder(model), _encode) if is_training else (model, _denoise)
    return WrappedModule(module, call, source.model_type, attention="sdpa")


def write_loader(source: Source, spec: ModelSpec, pinned: bool) -> ModelCode:
    is_training = spec.part is ModelPart.TRAINING
    name = "vae" if is_training else denoiser_name(source.config)
    loading = (
        f"model = diffusers.{_class_of(source.config[name]).__name__}.from_pretrained(\n"
        f"    path, subfolder={name!r}, torch_dtype=torch.{spec.precision.weight_dtype}"
        f"{', revision=revision' if pinned else ''}\n)"
    )
    if is_training:
        loading += "\nmodel = vae_encoder(model)"
    call = _encode if is_training else _denoise
    return ModelCode(loading, f"return {call.__name__}(model, **inputs)", [call, vae_encoder])


def parts_from_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """The denoiser and the VAE, if there is one, by their names and with fresh weights."""
    names = [name for name in (denoiser_name(config), "vae") if name in config]
    try:
        return {name: _class_of(config[name]).from_config(config[name]) for name in names}
    except (ValueError, TypeError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"config.json describes no valid model: {summarize(error)}") from error


def denoiser_name(config: Mapping[str, Any]) -> str:
    for name in ("unet", "transformer"):
        if name in config:
            return name
    raise InputError("the config has no unet or transformer; give a text-to-image pipeline")


def vae_encoder(vae: Any) -> Any:
    """From an image to the mean and log-variance of its latent."""
    layers = [layer for layer in (vae.encoder, vae.quant_conv) if layer is not None]
    return torch.nn.Sequential(*layers)


def _encode(encoder: Any, **inputs: Any) -> Any:
    return encoder(inputs["pixel_values"])


def _denoise(denoiser: Any, **inputs: Any) -> Any:
    """Regroups mlrace's flat, batched inputs as the denoiser takes them."""
    added = {name: inputs.pop(name) for name in _ADDED_CONDITIONS if name in inputs}
    if added:
        inputs["added_cond_kwargs"] = added
    for name in ("img_ids", "txt_ids"):
        if name in inputs:
            inputs[name] = inputs[name][0]  # The batch shares its positions.
    if "QwenImage" in type(denoiser).__name__:
        batch, patches, _ = inputs["hidden_states"].shape
        side = math.isqrt(patches)
        inputs["img_shapes"] = [[(1, side, side)]] * batch
    return denoiser(**inputs, return_dict=False)[0]


def _class_of(config: Mapping[str, Any]) -> Any:
    name = str(config.get("_class_name"))
    found = getattr(diffusers, name, None)
    if not (isinstance(found, type) and issubclass(found, diffusers.ModelMixin)):
        raise UnsupportedError(f"diffusers {diffusers.__version__} has no model {name}")
    return found
