"""Segment Anything in PyTorch: masks from two points, or the image encoder alone for training."""

from __future__ import annotations

from typing import Any

from .errors import InputError
from .torch_part import Part, count_parameters, described


def part(model: Any, trains: bool) -> Part:
    if trains:
        return Part(
            model.vision_encoder, lambda encoder, **inputs: encoder(**inputs)[0], model.config
        )
    return Part(model, lambda sam, **inputs: sam(**inputs).pred_masks, model.config)


def describe(model: Any) -> dict[str, Any]:
    vision = model.config.vision_config
    size, patch = vision.image_size, vision.patch_size
    if size % patch:
        raise InputError(
            f"SAM cuts images into patches of {patch}; give a multiple of that as --image-size"
        )
    image = {"pixel_values": described(vision.num_channels, size, size)}
    prompt = {
        "input_points": described(1, 2, 2, pattern=[size / 4, size / 2, size * 0.75, size / 8]),
        "input_labels": described(1, 2, pattern=[1, 0]),  # On the object, and off it.
    }
    targets = {"targets": described(vision.output_channels, size // patch, size // patch)}
    return {
        "family": "segmenter",
        "tasks": {"forward": {**image, **prompt}, "train": {**image, **targets}},
        "trained_parameters": count_parameters(model.vision_encoder),
    }
