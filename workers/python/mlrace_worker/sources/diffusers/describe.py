"""Works out a denoiser's inputs from its signature and its config."""

from __future__ import annotations

import inspect
from typing import Any, Mapping

import diffusers
import torch

from ... import signatures
from ...errors import InputError, UnsupportedError
from ...models import ModelPart
from ...models.torch_model import count_parameters
from ..description import Description, InputSpec
from .torch_loader import denoiser_name, parts_from_config, vae_encoder

_PROMPT_TOKENS = 77
_USUAL_IMAGE_SIZE = 1024  # Of the models whose configs give none.
_USUAL_VAE_LEVELS = 4
# The keys under which configs have the width of the text embeddings, and the levels of the VAE.
_TEXT_WIDTHS = (
    *("encoder_hid_dim", "caption_channels", "joint_attention_dim"),
    *("cap_feat_dim", "text_embed_dim", "cross_attention_dim"),
)
_VAE_LEVELS = ("block_out_channels", "encoder_block_out_channels", "dim_mult")


def describe(config: Mapping[str, Any]) -> Description:
    with torch.device("meta"):
        parts = parts_from_config(config)
    denoiser, vae = parts[denoiser_name(config)], parts.get("vae")
    scale_factor = _vae_scale_factor(vae)
    size = _image_size(config, denoiser, scale_factor)
    latent_side = size // scale_factor

    own_inputs = {ModelPart.BACKBONE: _denoiser_inputs(denoiser, latent_side, size)}
    trained_parameters = None
    if isinstance(vae, diffusers.AutoencoderKL):
        trained_parameters = count_parameters(vae_encoder(vae))
        own_inputs[ModelPart.TRAINING] = {
            "pixel_values": InputSpec((vae.config.in_channels, size, size)),
            # A mean and a log-variance for each channel.
            "targets": InputSpec((2 * vae.config.latent_channels, latent_side, latent_side)),
        }
    part_configs = {name: dict(part.config) for name, part in parts.items()}
    return Description(
        parameters=count_parameters(denoiser),
        config={**config, **part_configs, "image_size": size},
        own_inputs=own_inputs,
        trained_parameters=trained_parameters,
    )


def _image_size(config: Mapping[str, Any], denoiser: Any, scale_factor: int) -> int:
    """The one that was asked for, or else the one that the denoiser was trained at."""
    latent_side = denoiser.config.get("sample_size")
    trained_at = latent_side * scale_factor if isinstance(latent_side, int) else _USUAL_IMAGE_SIZE
    size: int = config.get("image_size") or trained_at
    patch = 2 if _is_packed(denoiser) else (denoiser.config.get("patch_size") or 1)
    if size % (scale_factor * patch):
        raise InputError(f"give this model a multiple of {scale_factor * patch} as --image-size")
    return size


def _denoiser_inputs(denoiser: Any, latent_side: int, size: int) -> dict[str, InputSpec]:
    """In the order of its parameters."""
    known = _known_inputs(denoiser, latent_side, size)
    parameters = inspect.signature(denoiser.forward).parameters
    for name, parameter in parameters.items():
        # A second text encoder's states have a default, but the model fails without them.
        is_second_text = name.startswith("encoder_hidden_states_t")
        if (parameter.default is parameter.empty or is_second_text) and name not in known:
            raise UnsupportedError(
                f"mlrace cannot make the input {name} of {type(denoiser).__name__}"
            )
    inputs = {name: known[name] for name in parameters if name in known}
    return {**inputs, **_added_conditions(denoiser, size)}


def _known_inputs(denoiser: Any, latent_side: int, size: int) -> dict[str, InputSpec]:
    """All that mlrace can make for this config, under each name that denoisers have for it."""
    config = denoiser.config
    widths = [config.get(key) for key in _TEXT_WIDTHS]
    text_width = next((width for width in widths if isinstance(width, int)), None)
    if text_width is None or config.get("class_embed_type") or config.get("num_class_embeds"):
        raise UnsupportedError(f"this {type(denoiser).__name__} is not conditioned on text alone")

    is_packed = _is_packed(denoiser)
    patches, channels = (latent_side // 2) ** 2, config["in_channels"]
    latent = InputSpec((patches, channels) if is_packed else (channels, latent_side, latent_side))
    rotary_axes = len(config.get("axes_dims_rope", ()))
    image_size = InputSpec((2,), pattern=[float(size)])
    known = {
        "sample": latent,
        "hidden_states": latent,
        # A small one: the sines of a large timestep differ in fp32 from library to library.
        "timestep": InputSpec((), pattern=[0.02] if is_packed else [21]),
        "encoder_hidden_states": InputSpec((_PROMPT_TOKENS, text_width)),
        "img_ids": InputSpec((patches, rotary_axes), pattern=[0.0, 1.0, 2.0, 3.0, 5.0]),
        "txt_ids": InputSpec((_PROMPT_TOKENS, rotary_axes), pattern=[0.0]),
        "original_size": image_size,
        "target_size": image_size,
        "crop_coords": InputSpec((2,), pattern=[0.0]),
    }
    if "cap_feat_dim" in config:
        known["encoder_attention_mask"] = InputSpec((_PROMPT_TOKENS,), pattern=[1])
    if config.get("pooled_projection_dim"):
        known["pooled_projections"] = InputSpec((config["pooled_projection_dim"],))
    if config.get("guidance_embeds"):
        known["guidance"] = InputSpec((), pattern=[3.5])
    if config.get("time_cond_proj_dim"):
        known["timestep_cond"] = InputSpec((config["time_cond_proj_dim"],))
    return known


def _added_conditions(denoiser: Any, size: int) -> dict[str, InputSpec]:
    """What goes into `added_cond_kwargs`."""
    config = denoiser.config
    kind = config.get("addition_embed_type")
    if kind == "text_time":  # Stable Diffusion XL
        # The original size, the corner of the crop, and the target size.
        time_ids = [float(size), float(size), 0.0, 0.0, float(size), float(size)]
        time_width = len(time_ids) * config.addition_time_embed_dim
        return {
            "text_embeds": InputSpec((config.projection_class_embeddings_input_dim - time_width,)),
            "time_ids": InputSpec((len(time_ids),), pattern=time_ids),
        }
    if kind in ("image", "text_image"):  # Kandinsky
        width = config.encoder_hid_dim if kind == "image" else config.cross_attention_dim
        return {"image_embeds": InputSpec((width,))}
    if getattr(denoiser, "use_additional_conditions", False):  # PixArt
        return {
            "resolution": InputSpec((2,), pattern=[float(size)]),
            "aspect_ratio": InputSpec((1,), pattern=[1.0]),
        }
    return {}


def _is_packed(denoiser: Any) -> bool:
    """Flux and its kin take the latent as a sequence of 2x2 patches."""
    return bool(signatures.accepted(denoiser.forward, ("img_ids", "img_shapes")))


def _vae_scale_factor(vae: Any) -> int:
    """How many pixels make one side of a latent's cell. Each level but the last halves them."""
    if vae is None:
        return 1
    counts = (len(vae.config[key]) for key in _VAE_LEVELS if key in vae.config)
    return int(2 ** (next(counts, _USUAL_VAE_LEVELS) - 1))
