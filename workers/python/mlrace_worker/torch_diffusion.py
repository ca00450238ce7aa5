"""A diffusers pipeline in PyTorch: its denoiser, or its VAE's encoder for training."""

from __future__ import annotations

import inspect
import math
import types
from pathlib import Path
from typing import Any, Mapping

import diffusers
import torch

from . import checkpoint, library
from .errors import InputError, UnsupportedError, summarize
from .torch_part import Part, count_parameters, described

_PROMPT_TOKENS = 77
_TEXT_WIDTHS = (
    *("encoder_hid_dim", "caption_channels", "joint_attention_dim"),
    *("cap_feat_dim", "text_embed_dim", "cross_attention_dim"),
)
_ADDED_CONDITIONS = ("text_embeds", "time_ids", "image_embeds", "resolution", "aspect_ratio")


def load(model_dir: str, dtype: Any, trains: bool) -> Part:
    config = library.read_config(model_dir)
    name = "vae" if trains else _denoiser_in(config)
    checkpoint.index(str(Path(model_dir, name)))  # Names a damaged file more clearly.
    model, report = _class_of(config[name]).from_pretrained(
        Path(model_dir, name), torch_dtype=dtype, use_safetensors=True, output_loading_info=True
    )
    library.require_weights(report["missing_keys"])
    face = types.SimpleNamespace(model_type="diffusion", _attn_implementation="sdpa")
    if trains:
        return Part(_encoder_of(model), lambda encoder, pixel_values: encoder(pixel_values), face)
    return Part(model, _denoise, face)


def from_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Each part by its name, with fresh weights."""
    names = [name for name in (_denoiser_in(config), "vae") if name in config]
    try:
        return {name: _class_of(config[name]).from_config(config[name]) for name in names}
    except (ValueError, TypeError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"config.json describes no valid model: {summarize(error)}") from error


def describe(config: Mapping[str, Any]) -> dict[str, Any]:
    with torch.device("meta"):
        parts = from_config(config)
    denoiser, vae = parts[_denoiser_in(config)], parts.get("vae")
    reduction = _reduction(vae)
    usual = denoiser.config.get("sample_size")
    size = config.get("image_size") or (usual * reduction if isinstance(usual, int) else 1024)
    patch = 2 if _is_packed(denoiser) else denoiser.config.get("patch_size") or 1
    if size % (reduction * patch):
        raise InputError(f"give this model a multiple of {reduction * patch} as --image-size")

    side = size // reduction
    facts: dict[str, Any] = {
        "family": "diffusion",
        "tasks": {"forward": _denoiser_inputs(denoiser, side, size)},
        "parameters": count_parameters(denoiser),
        "config": {**config, **{n: dict(p.config) for n, p in parts.items()}, "image_size": size},
    }
    if isinstance(vae, diffusers.AutoencoderKL):
        facts["trained_parameters"] = count_parameters(_encoder_of(vae))
        facts["tasks"]["train"] = {
            "pixel_values": described(vae.config.in_channels, size, size),
            "targets": described(2 * vae.config.latent_channels, side, side),
        }
    return facts


def _denoiser_inputs(denoiser: Any, side: int, size: int) -> dict[str, Any]:
    config = denoiser.config
    widths = [config.get(key) for key in _TEXT_WIDTHS]
    text_width = next((width for width in widths if isinstance(width, int)), None)
    if text_width is None or config.get("class_embed_type") or config.get("num_class_embeds"):
        raise UnsupportedError(f"this {type(denoiser).__name__} is not conditioned on text alone")

    is_packed, patches = _is_packed(denoiser), (side // 2) ** 2
    channels, axes = config["in_channels"], len(config.get("axes_dims_rope", ()))
    latent = described(patches, channels) if is_packed else described(channels, side, side)
    known = {
        **dict.fromkeys(("sample", "hidden_states"), latent),
        # A late step: at an early one, the sines of fp32 differ from library to library.
        "timestep": described(pattern=[0.02] if is_packed else [21]),
        "encoder_hidden_states": described(_PROMPT_TOKENS, text_width),
        "img_ids": described(patches, axes, pattern=[0.0, 1.0, 2.0, 3.0, 5.0]),
        "txt_ids": described(_PROMPT_TOKENS, axes, pattern=[0.0]),
        **dict.fromkeys(("original_size", "target_size"), described(2, pattern=[float(size)])),
        "crop_coords": described(2, pattern=[0.0]),
    }
    if "cap_feat_dim" in config:
        known["encoder_attention_mask"] = described(_PROMPT_TOKENS, pattern=[1])
    if config.get("pooled_projection_dim"):
        known["pooled_projections"] = described(config["pooled_projection_dim"])
    if config.get("guidance_embeds"):
        known["guidance"] = described(pattern=[3.5])
    if config.get("time_cond_proj_dim"):
        known["timestep_cond"] = described(config["time_cond_proj_dim"])

    parameters = inspect.signature(denoiser.forward).parameters
    for name, parameter in parameters.items():
        is_needed = parameter.default is parameter.empty or name.startswith(
            "encoder_hidden_states_t"
        )
        if is_needed and name not in known:
            raise UnsupportedError(
                f"mlrace cannot make the input {name} of {type(denoiser).__name__}"
            )
    return {**{n: known[n] for n in parameters if n in known}, **_added_conditions(denoiser, size)}


def _added_conditions(denoiser: Any, size: int) -> dict[str, Any]:
    config = denoiser.config
    kind = config.get("addition_embed_type")
    if kind == "text_time":  # Stable Diffusion XL
        times = [float(size), float(size), 0.0, 0.0, float(size), float(size)]
        rest = config.projection_class_embeddings_input_dim - 6 * config.addition_time_embed_dim
        return {"text_embeds": described(rest), "time_ids": described(6, pattern=times)}
    if kind in ("image", "text_image"):  # Kandinsky
        width = config.encoder_hid_dim if kind == "image" else config.cross_attention_dim
        return {"image_embeds": described(width)}
    if getattr(denoiser, "use_additional_conditions", False):  # PixArt
        return {
            "resolution": described(2, pattern=[float(size)]),
            "aspect_ratio": described(1, pattern=[1.0]),
        }
    return {}


def _denoise(denoiser: Any, **inputs: Any) -> Any:
    added = {name: inputs.pop(name) for name in _ADDED_CONDITIONS if name in inputs}
    if added:
        inputs["added_cond_kwargs"] = added
    for name in ("img_ids", "txt_ids"):
        if name in inputs:
            inputs[name] = inputs[name][0]  # The batch shares its positions.
    if "QwenImage" in type(denoiser).__name__:
        batch, patches, _ = inputs["hidden_states"].shape
        inputs["img_shapes"] = [[(1, math.isqrt(patches), math.isqrt(patches))]] * batch
    return denoiser(**inputs, return_dict=False)[0]


def _is_packed(denoiser: Any) -> bool:
    """Flux and its kin take the latent as a sequence of 2x2 patches."""
    return bool(library.accepted(denoiser.forward, ("img_ids", "img_shapes")))


def _reduction(vae: Any) -> int:
    if vae is None:
        return 1
    levels = ("block_out_channels", "encoder_block_out_channels", "dim_mult")
    return int(2 ** (next((len(vae.config[key]) for key in levels if key in vae.config), 4) - 1))


def _encoder_of(vae: Any) -> Any:
    return torch.nn.Sequential(
        *(part for part in (vae.encoder, vae.quant_conv) if part is not None)
    )


def _denoiser_in(config: Mapping[str, Any]) -> str:
    if "unet" not in config and "transformer" not in config:
        raise InputError("the config has no unet or transformer; give a text-to-image pipeline")
    return "unet" if "unet" in config else "transformer"


def _class_of(config: Mapping[str, Any]) -> Any:
    name = str(config.get("_class_name"))
    found = getattr(diffusers, name, None)
    if not (isinstance(found, type) and issubclass(found, diffusers.ModelMixin)):
        raise UnsupportedError(f"diffusers {diffusers.__version__} has no model {name}")
    return found
