"""Makes weights for a transformers config: random ones, or trained ones at another image size."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers

from ...errors import UnsupportedError
from ...models import Family, ModelSpec
from ..base import Source
from ..deferred_draws import DeferredDraws
from ..random_weights import perturb
from . import head_kinds
from .auto_classes import with_language_head
from .describe import family_of
from .seeded_file import save
from .torch_loader import from_config

_SEEING_MODELS = getattr(transformers, "MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING", ())


def save_random(source: Source, output: Path) -> None:
    """Includes the model's head, so that one checkpoint serves every task."""
    config = source.transformers_config()
    # A model that is published in bf16 may not fit in memory in fp32.
    published_dtype = source.config.get("dtype", source.config.get("torch_dtype"))
    dtype = torch.bfloat16 if published_dtype == "bfloat16" else torch.float32
    with DeferredDraws() as draws:
        model = from_config(config, source.trust_remote_code, _with_head(source, config), dtype)
    save(perturb(model, draws), draws, output)


def _with_head(source: Source, config: Any) -> ModelSpec:
    family = family_of(config)
    # The causal class of Qwen 3.5, for one, leaves out the vision tower that the backbone has.
    if family is Family.DECODER and type(config) in _SEEING_MODELS:
        return ModelSpec(auto_class="AutoModelForImageTextToText")
    if family is Family.OTHER:
        with suppress(UnsupportedError):
            return ModelSpec(auto_class=head_kinds.find(source).auto_class)
    return with_language_head(family)


def resize_position_embeddings(weights: dict[str, Any], config: Any) -> None:
    """Interpolates each square grid of them, as in ViT, to the config's image size."""
    for name, weight in weights.items():
        if not name.endswith("position_embeddings") or weight.ndim != 3:
            continue
        old_side = math.isqrt(weight.shape[1])
        new_side = config.image_size // config.patch_size
        # The positions of the class token and its like come before the grid.
        extra_tokens = weight.shape[1] - old_side**2
        leading, grid = weight.float().split([extra_tokens, old_side**2], dim=1)
        grid = grid.unflatten(1, (old_side, old_side)).permute(0, 3, 1, 2)
        grid = torch.nn.functional.interpolate(grid, (new_side, new_side), mode="bicubic")
        weights[name] = torch.cat([leading, grid.flatten(2).transpose(1, 2)], dim=1)
