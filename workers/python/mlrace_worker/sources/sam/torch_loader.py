"""Segment Anything in PyTorch."""

from __future__ import annotations

from typing import Any

from torch.nn.functional import interpolate

from ...models import ModelPart
from ...models.torch_model import WrappedModule


def select_part(model: Any, part: ModelPart) -> WrappedModule:
    """`model` is transformers' SamModel."""
    model_type, attention = model.config.model_type, model.config._attn_implementation
    if part is ModelPart.TRAINING:
        return WrappedModule(model.vision_encoder, _image_embeddings, model_type, attention)
    return WrappedModule(model, _masks, model_type, attention)


def resize_position_embeddings(weights: dict[str, Any], vision_config: Any) -> None:
    """Interpolates the absolute ones, and the relative ones of the layers that see all patches."""
    side = vision_config.image_size // vision_config.patch_size
    name = "vision_encoder.pos_embed"
    grid = weights[name].float().permute(0, 3, 1, 2)
    weights[name] = interpolate(grid, side, mode="bicubic").permute(0, 2, 3, 1)

    offsets = 2 * side - 1  # From one patch to another, along an axis.
    for layer in vision_config.global_attn_indexes:
        for axis in "hw":
            name = f"vision_encoder.layers.{layer}.attn.rel_pos_{axis}"
            table = weights[name].float().T.unsqueeze(0)
            weights[name] = interpolate(table, offsets, mode="linear")[0].T


def _image_embeddings(encoder: Any, **inputs: Any) -> Any:
    return encoder(**inputs)[0]


def _masks(model: Any, **inputs: Any) -> Any:
    return model(**inputs).pred_masks
