"""OpenVINO graphs from one image's pixels, or one sound's samples, to a model's inputs."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import numpy as np
import openvino
from openvino import opset15 as ops

Steps = Mapping[str, Any]


def parameter(name: str, shape: Sequence[int], dtype: str) -> Any:
    node = ops.parameter(shape, np.dtype(dtype), name)
    node.output(0).set_names({name})
    return node


def encoder(recipe: Mapping[str, Any], inputs: Sequence[str]) -> Any:
    """It has an output for each of `inputs`, without a batch axis. The first is the main one."""
    if recipe["reads"] == "image":
        given = parameter("image", [-1, -1, 3], "uint8")
        main = _pixel_values(given, recipe["steps"])
        mask_shape = _part(ops.shape_of(main), 1, 3)
    else:
        given = parameter("samples", [-1], "float32")
        main = _sound_values(given, recipe["steps"], recipe["sound"]["most"])
        mask_shape = ops.gather(ops.shape_of(main), np.int64([-1]), 0)
    constants = recipe.get("constants", {})
    outputs = [main]
    for name in inputs[1:]:  # One example has no padding to mask.
        is_constant = name in constants
        one = ops.constant(np.int64(constants[name] if is_constant else 1))
        outputs.append(one if is_constant else ops.broadcast(one, mask_shape))
    for name, output in zip(inputs, outputs):
        output.output(0).set_names({name})
    return openvino.Model(outputs, [given])


def _part(values: Any, start: Any, stop: Any, axis: int = 0) -> Any:
    return ops.slice(values, np.int64([start]), np.int64([stop]), np.int64([1]), np.int64([axis]))


def _float(value: Any) -> Any:
    return ops.constant(np.float32(value))


def _pixel_values(image: Any, steps: Steps) -> Any:
    """Normalised, and with the colours first. The bundle has resized and cropped it."""
    image = ops.convert(ops.transpose(image, np.int64([2, 0, 1])), "f32")
    if steps["channels"] != [0, 1, 2]:
        image = ops.gather(image, np.int64(steps["channels"]), 0)
    scale, offset = (_float(np.reshape(steps[key], (-1, 1, 1))) for key in ("scale", "offset"))
    return image * scale + offset


def _sound_values(samples: Any, steps: Steps, length: int | None) -> Any:
    if "mel_filters" in steps:
        return _log_mel(samples, steps, length)
    if not steps["normalizes"]:
        return ops.multiply(samples, _float(1))
    return ops.mvn(
        samples, np.int64([0]), normalize_variance=True, eps=1e-7, eps_mode="inside_sqrt"
    )


def _log_mel(samples: Any, steps: Steps, length: int | None) -> Any:
    """Whisper's spectrogram. Its Fourier transform is a convolution with sines and cosines."""
    window, hop = steps["window"], steps["hop"]
    missing = ops.subtract(np.int64([length]), ops.shape_of(samples))
    samples = ops.pad(samples, np.int64([0]), missing, "constant", _float(0))
    samples = ops.reshape(samples, np.int64([length]), special_zero=False)
    # The last frame is dropped, so the end is mirrored a hop less far.
    samples = ops.pad(samples, np.int64([window // 2]), np.int64([window // 2 - hop]), "reflect")
    waves = np.fft.rfft(np.diag(np.hanning(window + 1)[:-1])).T
    kernels = _float(np.concatenate([waves.real, waves.imag])[:, None])
    parts = ops.convolution(ops.unsqueeze(samples, [0, 1]), kernels, [hop], [0], [0], [1])
    parts = ops.squeeze(parts, 0)
    mel = ops.matmul(_float(np.tile(steps["mel_filters"], 2)), parts * parts, False, False)
    level = ops.log(ops.maximum(mel, _float(1e-10))) * _float(1 / np.log(10))
    level = ops.maximum(level, ops.reduce_max(level, [0, 1]) - _float(8))
    return (level + _float(4)) * _float(0.25)
