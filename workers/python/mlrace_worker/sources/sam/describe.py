"""The inputs of Segment Anything."""

from __future__ import annotations

from typing import Any

from ...errors import InputError
from ...models import ModelPart
from ...models.torch_model import count_parameters
from ..description import Description, InputSpec
from ..transformers.describe import config_fields


def describe(config: Any, model: Any) -> Description:
    """`model` is transformers' SamModel of that config, which needs no weights."""
    vision = config.vision_config
    size, patch = vision.image_size, vision.patch_size
    if size % patch:
        raise InputError(
            f"SAM cuts images into patches of {patch}; give a multiple of that as --image-size"
        )
    image = {"pixel_values": InputSpec((vision.num_channels, size, size))}
    prompt = {
        "input_points": InputSpec((1, 2, 2), pattern=[size / 4, size / 2, size * 0.75, size / 8]),
        "input_labels": InputSpec((1, 2), pattern=[1, 0]),  # On the object, and off it.
    }
    targets = {"targets": InputSpec((vision.output_channels, size // patch, size // patch))}
    return Description(
        parameters=count_parameters(model),
        config={**config_fields(config), "image_size": size},
        own_inputs={
            ModelPart.BACKBONE: {**image, **prompt},
            ModelPart.TRAINING: {**image, **targets},
        },
        trained_parameters=count_parameters(model.vision_encoder),
    )
