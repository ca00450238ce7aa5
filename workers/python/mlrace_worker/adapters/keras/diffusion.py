"""Stable Diffusion 1 and 2 from keras-cv's layers.

keras-cv's own models have fixed sizes, so the same layers are put together here, in the same order,
at the sizes of the config.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
import types
from pathlib import Path
from typing import Any, Mapping

import keras
import numpy as np

from ...errors import UnsupportedError
from .. import Settings
from .tables import Config, Rows, Weights

# What keras-cv's layers take for granted.
_FIXED = {"act_fn": "silu", "norm_num_groups": 32}
_FIXED_IN_UNET = {
    **_FIXED,
    "_class_name": "UNet2DConditionModel",
    "transformer_layers_per_block": 1,
    "mid_block_type": "UNetMidBlock2DCrossAttn",
    **dict.fromkeys(["addition_embed_type", "time_cond_proj_dim", "encoder_hid_dim"]),
}
_SMALL_EPSILON = 1e-6  # diffusers', in the VAE and before attention; keras-cv has 1e-5 throughout.


def build(settings: Settings, weights: Weights) -> tuple[Any, Rows]:
    config = settings.config
    if settings.task == "train":
        _require(config["vae"], {**_FIXED, "use_quant_conv": True})
        builder: _Builder = _Encoder(config["vae"], weights)
    else:
        _require(config.get("unet", {}), _FIXED_IN_UNET)
        builder = _UNet(config["unet"], weights)
    return builder.model(config), builder.rows()


def to_inputs(arrays: Mapping[str, Any], config: Config) -> Any:
    def channels_last(name: str) -> Any:
        return np.ascontiguousarray(np.moveaxis(arrays[name], 1, -1))

    if "pixel_values" in arrays:
        return channels_last("pixel_values")
    # keras-cv takes the timestep as its sines, which its pipeline works out beforehand.
    half = config["unet"]["block_out_channels"][0] // 2
    angles = arrays["timestep"][:, None] * 10000.0 ** (-np.arange(half) / half)
    return {
        "latent": channels_last("sample"),
        "time": np.concatenate([np.cos(angles), np.sin(angles)], axis=1).astype("float32"),
        "context": np.array(arrays["encoder_hidden_states"]),
    }


def _require(config: Config, fixed: Config) -> None:
    for key, value in fixed.items():
        if config.get(key) != value:
            raise UnsupportedError(
                f"keras-cv has only Stable Diffusion 1 and 2, whose {key} is {value}"
            )


def _import(name: str) -> Any:
    """In Keras 3, past keras-cv's __init__ files: they would load TensorFlow into every backend."""
    package = "keras_cv.src.models.stable_diffusion"
    if "keras_cv" not in sys.modules and not keras.__version__.startswith("2."):
        spec: Any = importlib.util.find_spec("keras_cv")
        parts = package.split(".")
        for depth in range(1, len(parts) + 1):
            module = sys.modules[".".join(parts[:depth])] = types.ModuleType(
                ".".join(parts[:depth])
            )
            module.__path__ = [str(Path(spec.origin).parents[1].joinpath(*parts[:depth]))]
        backend: Any = types.SimpleNamespace(keras=keras, ops=keras.ops)
        sys.modules["keras_cv.src.backend"] = backend
    return importlib.import_module(f"{package}.{name}")


class _Builder:
    """Applies layers, and notes the name that each has in the checkpoint."""

    def __init__(self, config: Config, weights: Weights) -> None:
        self.config, self.weights = config, weights
        self.blocks = _import("diffusion_model")
        self._rows: list[tuple[Any, str]] = []

    def model(self, pipeline: Config) -> Any:
        raise NotImplementedError

    def rows(self) -> Rows:
        for layer, name in self._rows:
            if isinstance(layer, keras.layers.Layer):  # A shortcut may be the identity.
                yield getattr(layer, "conv2d", layer), name

    def note(self, at: str, layers: Mapping[str, Any]) -> None:
        self._rows.extend((layer, f"{at}.{name}") for name, layer in layers.items())

    def apply(self, layer: Any, at: str, x: Any) -> Any:
        self._rows.append((layer, at))
        return layer(x)

    def convolve(self, at: str, x: Any, width: int, **options: Any) -> Any:
        options = {"kernel_size": 3, "padding": 1, **options}
        return self.apply(self.blocks.PaddedConv2D(width, **options), at, x)

    def leave(self, start: str, x: Any, width: int, epsilon: float) -> Any:
        x = self.apply(keras.layers.GroupNormalization(epsilon=epsilon), f"{start}conv_norm_out", x)
        return self.convolve(f"{start}conv_out", keras.layers.Activation("swish")(x), width)


class _UNet(_Builder):
    def model(self, pipeline: Config) -> Any:
        config = self.config
        widths, depth = config["block_out_channels"], config["layers_per_block"]
        side = pipeline["image_size"] >> (len(pipeline["vae"]["block_out_channels"]) - 1)
        if side % 2 ** (len(widths) - 1):
            raise UnsupportedError(f"keras-cv's UNet cannot halve a latent of {side} at each level")
        inputs = {
            "latent": keras.Input((side, side, config["in_channels"]), name="latent"),
            "time": keras.Input((widths[0],), name="time"),
            "context": keras.Input((77, config["cross_attention_dim"]), name="context"),
        }
        self.blocks.GEGLU.call = _exact_geglu
        time = self.apply(
            keras.layers.Dense(4 * widths[0], "swish"), "time_embedding.linear_1", inputs["time"]
        )
        self._time = self.apply(keras.layers.Dense(4 * widths[0]), "time_embedding.linear_2", time)
        self._context = inputs["context"]

        last = len(widths) - 1
        skips = [self.convolve("conv_in", inputs["latent"], widths[0])]
        for level, width in enumerate(widths):
            at = f"down_blocks.{level}"
            for index in range(depth):
                skips.append(self._layer(at, index, skips[-1], level))
            if level < last:
                skips.append(
                    self.convolve(f"{at}.downsamplers.0.conv", skips[-1], width, strides=2)
                )
        x = self._layer("mid_block", 1, self._layer("mid_block", 0, skips[-1], last), last)
        for level in reversed(range(len(widths))):
            at = f"up_blocks.{last - level}"
            for index in range(depth + 1):
                x = self._layer(at, index, keras.layers.Concatenate()([x, skips.pop()]), level)
            if level > 0:
                upsample = self.blocks.Upsample(widths[level])
                self.note(at, {"upsamplers.0.conv": upsample.conv})
                x = upsample(x)
        return keras.Model(inputs, self.leave("", x, config["out_channels"], config["norm_eps"]))

    def _layer(self, at: str, index: int, x: Any, level: int) -> Any:
        width = self.config["block_out_channels"][level]
        block = self.blocks.ResBlock(width)
        x = block([x, self._time])
        self.note(
            f"{at}.resnets.{index}",
            {
                "norm1": block.entry_flow[0],
                "conv1": block.entry_flow[2],
                "time_emb_proj": block.embedding_flow[1],
                "norm2": block.exit_flow[0],
                "conv2": block.exit_flow[2],
                "conv_shortcut": block.residual_projection,
            },
        )
        at = f"{at}.attentions.{index}"
        return self._attend(at, x, level) if f"{at}.norm.weight" in self.weights else x

    def _attend(self, at: str, x: Any, level: int) -> Any:
        heads = self.config["attention_head_dim"]  # diffusers' name for the number of heads.
        heads = heads if isinstance(heads, int) else heads[level]
        block = self.blocks.SpatialTransformer(
            heads, x.shape[-1] // heads, self.config["use_linear_projection"]
        )
        block.norm.epsilon = _SMALL_EPSILON
        self.note(at, {"norm": block.norm, "proj_in": block.proj1, "proj_out": block.proj2})
        inner, at = block.transformer_block, f"{at}.transformer_blocks.0"
        self.note(at, {name: getattr(inner, name) for name in ("norm1", "norm2", "norm3")})
        self.note(at, {"ff.net.0.proj": inner.geglu.dense, "ff.net.2": inner.dense})
        for name in ("attn1", "attn2"):
            attention = getattr(inner, name)
            self.note(
                f"{at}.{name}",
                {part: getattr(attention, part) for part in ("to_q", "to_k", "to_v")},
            )
            self.note(f"{at}.{name}", {"to_out.0": attention.out_proj})
        return block([x, self._context])


def _exact_geglu(layer: Any, inputs: Any) -> Any:
    """keras-cv fixes the tanh GELU, where the checkpoint has the exact one."""
    x = layer.dense(inputs)
    return x[..., : layer.output_dim] * keras.activations.gelu(x[..., layer.output_dim :])


class _Encoder(_Builder):
    def model(self, pipeline: Config) -> Any:
        config, size = self.config, pipeline["image_size"]
        widths, moments = config["block_out_channels"], 2 * config["latent_channels"]
        images = keras.Input((size, size, config["in_channels"]))
        x = self.convolve("encoder.conv_in", images, widths[0])
        for level, width in enumerate(widths):
            at = f"encoder.down_blocks.{level}"
            for index in range(config["layers_per_block"]):
                x = self._residual(f"{at}.resnets.{index}", x, width)
            if level < len(widths) - 1:
                x = self.convolve(
                    f"{at}.downsamplers.0.conv", x, width, strides=2, padding=((0, 1), (0, 1))
                )
        x = self._residual("encoder.mid_block.resnets.0", x, widths[-1])
        x = self._attend("encoder.mid_block.attentions.0", x)
        x = self._residual("encoder.mid_block.resnets.1", x, widths[-1])
        x = self.leave("encoder.", x, moments, _SMALL_EPSILON)
        return keras.Model(
            images, self.convolve("quant_conv", x, moments, kernel_size=1, padding=0)
        )

    def _residual(self, at: str, x: Any, width: int) -> Any:
        block = _import("resnet_block").ResnetBlock(width)
        block.norm1.epsilon = block.norm2.epsilon = _SMALL_EPSILON
        x = block(x)
        self.note(at, {name: getattr(block, name) for name in ("norm1", "conv1", "norm2", "conv2")})
        self.note(at, {"conv_shortcut": block.residual_projection})
        return x

    def _attend(self, at: str, x: Any) -> Any:
        block = _import("attention_block").AttentionBlock(x.shape[-1])
        block.norm.epsilon = _SMALL_EPSILON
        is_old = f"{at}.query.weight" in self.weights  # As Stable Diffusion 1.4 was published.
        names = (
            ("query", "key", "value", "proj_attn")
            if is_old
            else ("to_q", "to_k", "to_v", "to_out.0")
        )
        self.note(
            at,
            {
                "group_norm": block.norm,
                **dict(zip(names, (block.q, block.k, block.v, block.proj_out))),
            },
        )
        return block(x)
