"""Stable Diffusion's UNet and VAE encoder from keras-cv's layers.

keras-cv's own models have fixed sizes, so the same layers are put together here, in the same order,
at the sizes of the config.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
import types
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Mapping

import keras

from ...errors import UnsupportedError
from ...models.keras_model import IS_KERAS_2
from ...models.keras_weights import WeightMap, Weights

Config = Mapping[str, Any]

_LAYERS_PACKAGE = "keras_cv.src.models.stable_diffusion"
_SMALL_EPSILON = 1e-6  # diffusers', in the VAE and before attention; keras-cv has 1e-5 throughout.


def _import_layers(module: str) -> Any:
    if "keras_cv" not in sys.modules and not IS_KERAS_2:
        _stub_keras_cv_packages()
    return importlib.import_module(f"{_LAYERS_PACKAGE}.{module}")


def _stub_keras_cv_packages() -> None:
    """Puts empty packages in place of keras-cv's, whose __init__ files would load TensorFlow."""
    spec: Any = importlib.util.find_spec("keras_cv")
    site_packages = Path(spec.origin).parents[1]
    parts = _LAYERS_PACKAGE.split(".")
    for depth in range(1, len(parts) + 1):
        package = types.ModuleType(".".join(parts[:depth]))
        package.__path__ = [str(site_packages.joinpath(*parts[:depth]))]
        sys.modules[package.__name__] = package
    backend: Any = types.SimpleNamespace(keras=keras, ops=keras.ops)
    sys.modules["keras_cv.src.backend"] = backend


class Builder(ABC):
    """Applies layers, and records the name that each has in the checkpoint."""

    def __init__(self, config: Config, weights: Weights) -> None:
        self.config, self.weights = config, weights
        self.blocks = _import_layers("diffusion_model")
        self._named_layers: list[tuple[Any, str]] = []

    @abstractmethod
    def build(self, pipeline: Config) -> Any:
        """The keras.Model, for the pipeline's image size."""

    def weight_map(self) -> WeightMap:
        for layer, name in self._named_layers:
            if isinstance(layer, keras.layers.Layer):  # A shortcut may be the identity.
                yield getattr(layer, "conv2d", layer), name

    def name_layers(self, path: str, layers: Mapping[str, Any]) -> None:
        """Records layers by their names below the checkpoint's module `path`."""
        self._named_layers.extend((layer, f"{path}.{name}") for name, layer in layers.items())

    def apply(self, layer: Any, path: str, x: Any) -> Any:
        self._named_layers.append((layer, path))
        return layer(x)

    def convolve(self, path: str, x: Any, width: int, **options: Any) -> Any:
        options = {"kernel_size": 3, "padding": 1, **options}
        return self.apply(self.blocks.PaddedConv2D(width, **options), path, x)

    def output_block(self, prefix: str, x: Any, width: int, epsilon: float) -> Any:
        """The last norm, activation and convolution."""
        x = self.apply(
            keras.layers.GroupNormalization(epsilon=epsilon), f"{prefix}conv_norm_out", x
        )
        return self.convolve(f"{prefix}conv_out", keras.layers.Activation("swish")(x), width)


class UNetBuilder(Builder):
    """diffusers' UNet2DConditionModel."""

    def build(self, pipeline: Config) -> Any:
        config = self.config
        widths, depth = config["block_out_channels"], config["layers_per_block"]
        vae_scale_factor = 2 ** (len(pipeline["vae"]["block_out_channels"]) - 1)
        side = pipeline["image_size"] // vae_scale_factor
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
            path = f"down_blocks.{level}"
            for index in range(depth):
                skips.append(self._block(path, index, skips[-1], level))
            if level < last:
                skips.append(
                    self.convolve(f"{path}.downsamplers.0.conv", skips[-1], width, strides=2)
                )
        x = self._block("mid_block", 0, skips[-1], last)
        x = self._block("mid_block", 1, x, last)
        for level in reversed(range(len(widths))):
            path = f"up_blocks.{last - level}"
            for index in range(depth + 1):
                x = self._block(path, index, keras.layers.Concatenate()([x, skips.pop()]), level)
            if level > 0:
                upsample = self.blocks.Upsample(widths[level])
                self.name_layers(path, {"upsamplers.0.conv": upsample.conv})
                x = upsample(x)
        return keras.Model(
            inputs, self.output_block("", x, config["out_channels"], config["norm_eps"])
        )

    def _block(self, path: str, index: int, x: Any, level: int) -> Any:
        """A residual block, and attention if the checkpoint has it there."""
        width = self.config["block_out_channels"][level]
        block = self.blocks.ResBlock(width)
        x = block([x, self._time])
        self.name_layers(
            f"{path}.resnets.{index}",
            {
                "norm1": block.entry_flow[0],
                "conv1": block.entry_flow[2],
                "time_emb_proj": block.embedding_flow[1],
                "norm2": block.exit_flow[0],
                "conv2": block.exit_flow[2],
                "conv_shortcut": block.residual_projection,
            },
        )
        path = f"{path}.attentions.{index}"
        return self._attention(path, x, level) if f"{path}.norm.weight" in self.weights else x

    def _attention(self, path: str, x: Any, level: int) -> Any:
        heads = self.config["attention_head_dim"]  # diffusers' name for the number of heads.
        heads = heads if isinstance(heads, int) else heads[level]
        block = self.blocks.SpatialTransformer(
            heads, x.shape[-1] // heads, self.config["use_linear_projection"]
        )
        block.norm.epsilon = _SMALL_EPSILON
        self.name_layers(
            path, {"norm": block.norm, "proj_in": block.proj1, "proj_out": block.proj2}
        )
        inner, path = block.transformer_block, f"{path}.transformer_blocks.0"
        self.name_layers(path, {name: getattr(inner, name) for name in ("norm1", "norm2", "norm3")})
        self.name_layers(path, {"ff.net.0.proj": inner.geglu.dense, "ff.net.2": inner.dense})
        for name in ("attn1", "attn2"):
            attention = getattr(inner, name)
            self.name_layers(
                f"{path}.{name}",
                {part: getattr(attention, part) for part in ("to_q", "to_k", "to_v")},
            )
            self.name_layers(f"{path}.{name}", {"to_out.0": attention.out_proj})
        return block([x, self._context])


def _exact_geglu(layer: Any, inputs: Any) -> Any:
    """keras-cv hard-codes the tanh GELU, where the checkpoint has the exact one."""
    x = layer.dense(inputs)
    return x[..., : layer.output_dim] * keras.activations.gelu(x[..., layer.output_dim :])


class VaeEncoderBuilder(Builder):
    """The encoder of diffusers' AutoencoderKL, with its `quant_conv`."""

    def build(self, pipeline: Config) -> Any:
        config, size = self.config, pipeline["image_size"]
        widths, moments = config["block_out_channels"], 2 * config["latent_channels"]
        images = keras.Input((size, size, config["in_channels"]))
        x = self.convolve("encoder.conv_in", images, widths[0])
        for level, width in enumerate(widths):
            path = f"encoder.down_blocks.{level}"
            for index in range(config["layers_per_block"]):
                x = self._residual(f"{path}.resnets.{index}", x, width)
            if level < len(widths) - 1:
                x = self.convolve(
                    f"{path}.downsamplers.0.conv", x, width, strides=2, padding=((0, 1), (0, 1))
                )
        x = self._residual("encoder.mid_block.resnets.0", x, widths[-1])
        x = self._attention("encoder.mid_block.attentions.0", x)
        x = self._residual("encoder.mid_block.resnets.1", x, widths[-1])
        x = self.output_block("encoder.", x, moments, _SMALL_EPSILON)
        return keras.Model(
            images, self.convolve("quant_conv", x, moments, kernel_size=1, padding=0)
        )

    def _residual(self, path: str, x: Any, width: int) -> Any:
        block = _import_layers("resnet_block").ResnetBlock(width)
        block.norm1.epsilon = block.norm2.epsilon = _SMALL_EPSILON
        x = block(x)
        self.name_layers(
            path, {name: getattr(block, name) for name in ("norm1", "conv1", "norm2", "conv2")}
        )
        self.name_layers(path, {"conv_shortcut": block.residual_projection})
        return x

    def _attention(self, path: str, x: Any) -> Any:
        block = _import_layers("attention_block").AttentionBlock(x.shape[-1])
        block.norm.epsilon = _SMALL_EPSILON
        is_old = f"{path}.query.weight" in self.weights  # As Stable Diffusion 1.4 was published.
        names = (
            ("query", "key", "value", "proj_attn")
            if is_old
            else ("to_q", "to_k", "to_v", "to_out.0")
        )
        self.name_layers(
            path,
            {
                "group_norm": block.norm,
                **dict(zip(names, (block.q, block.k, block.v, block.proj_out))),
            },
        )
        return block(x)
