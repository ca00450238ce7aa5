"""Loads Stable Diffusion 1 and 2 into Keras."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

import numpy as np

from ...checkpoint import Checkpoint
from ...errors import UnsupportedError
from ...models import ModelPart, ModelSpec
from ...models.keras_model import KerasModel, channels_last
from ...models.keras_weights import WeightMap, build_and_load
from . import WEIGHTS_FILE
from .keras_layers import Builder, Config, UNetBuilder, VaeEncoderBuilder

# What keras-cv's layers take for granted.
_FIXED = {"act_fn": "silu", "norm_num_groups": 32}
_FIXED_IN_VAE = {**_FIXED, "use_quant_conv": True}
_FIXED_IN_UNET = {
    **_FIXED,
    "_class_name": "UNet2DConditionModel",
    "transformer_layers_per_block": 1,
    "mid_block_type": "UNetMidBlock2DCrossAttn",
    **dict.fromkeys(["addition_embed_type", "time_cond_proj_dim", "encoder_hid_dim"]),
}
_MAX_PERIOD = 10000.0  # Of the timestep's sinusoidal embedding.


class _KerasVaeEncoder(KerasModel):
    """From an image to the mean and log-variance of its latent."""

    def to_inputs(self, arrays: Mapping[str, Any]) -> Any:
        return channels_last(arrays["pixel_values"])


class _KerasUNet(KerasModel):
    """keras-cv takes the timestep as its embedding, which its pipeline works out beforehand."""

    def __init__(self, backbone: Any, time_width: int) -> None:
        super().__init__(backbone)
        half = time_width // 2
        self._frequencies = _MAX_PERIOD ** (-np.arange(half) / half)

    def to_inputs(self, arrays: Mapping[str, Any]) -> Any:
        angles = arrays["timestep"][:, None] * self._frequencies
        return {
            "latent": channels_last(arrays["sample"]),
            "time": np.concatenate([np.cos(angles), np.sin(angles)], axis=1).astype("float32"),
            "context": np.array(arrays["encoder_hidden_states"]),
        }


def load(folder: Path, spec: ModelSpec) -> KerasModel:
    """The VAE's encoder for training, and otherwise the UNet."""
    pipeline = spec.config
    if "unet" not in pipeline:
        raise UnsupportedError("keras-cv has only Stable Diffusion 1 and 2")
    if spec.part is ModelPart.TRAINING:
        _require(pipeline["vae"], _FIXED_IN_VAE)
        return _KerasVaeEncoder(_load_part(VaeEncoderBuilder, folder, "vae", pipeline))
    _require(pipeline["unet"], _FIXED_IN_UNET)
    unet = _load_part(UNetBuilder, folder, "unet", pipeline)
    return _KerasUNet(unet, time_width=pipeline["unet"]["block_out_channels"][0])


def _load_part(builder_class: type[Builder], folder: Path, part: str, pipeline: Config) -> Any:
    weights = Checkpoint(folder / part, file_name=WEIGHTS_FILE)

    def build() -> tuple[Any, WeightMap]:
        builder = builder_class(pipeline[part], weights)
        return builder.build(pipeline), builder.weight_map()

    return build_and_load(build, weights)


def _require(config: Config, fixed: Config) -> None:
    for key, value in fixed.items():
        if config.get(key) != value:
            raise UnsupportedError(
                f"keras-cv has only Stable Diffusion 1 and 2, whose {key} is {value}"
            )
