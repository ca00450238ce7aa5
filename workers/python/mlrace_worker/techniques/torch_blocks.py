"""Techniques for the blocks that a model repeats. Each returns how many it has changed."""

from __future__ import annotations

import functools
from collections import Counter
from typing import Any

import torch

from .torch_calls import compiled


def repeated_blocks(model: Any) -> list[Any]:
    """The outermost layers of a class that the model stacks, with weights of the same shapes."""
    lists = (torch.nn.ModuleList, torch.nn.Sequential)
    stacked = [one for row in model.modules() if isinstance(row, lists) for one in row]
    kinds = Counter((type(one), *(weight.shape for weight in one.parameters())) for one in stacked)
    classes = {kind[0] for kind, count in kinds.items() if count > 1 and len(kind) > 1}

    def within(module: Any) -> list[Any]:
        if type(module) in classes and not isinstance(module, lists) and any(module.children()):
            return [module]
        return [block for child in module.children() for block in within(child)]

    if blocks := list(dict.fromkeys(within(model))):
        return blocks
    raise NotImplementedError("the model repeats no block")


def compile_blocks(model: Any, mode: str, any_shape: bool) -> int:
    """Equal blocks share their code, so this compiles in a fraction of the whole model's time."""
    blocks = repeated_blocks(model)
    for block in blocks:
        block.forward = compiled(block.forward, mode, any_shape)
    return len(blocks)


def checkpoint_blocks(model: Any) -> int:
    """Computes each block again in the backward pass, in place of keeping its activations."""
    from torch.utils.checkpoint import checkpoint

    def checkpointed(forward: Any) -> Any:
        @functools.wraps(forward)
        def call(*args: Any, **kwargs: Any) -> Any:
            return checkpoint(forward, *args, use_reentrant=False, **kwargs)

        return call

    blocks = repeated_blocks(model)
    for block in blocks:
        block.forward = checkpointed(block.forward)
    for module in model.modules():
        if getattr(getattr(module, "config", None), "use_cache", False):
            module.config.use_cache = False  # The second pass would add to a cache again.
    return len(blocks)
