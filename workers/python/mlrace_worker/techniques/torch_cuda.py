"""What only a card gains from."""

from __future__ import annotations

import functools
from typing import Any, Callable

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

captured: set[str] = set()  # The functions that have been recorded.


def configure_cuda(tf32: bool | None, tries_convolutions: bool = True) -> None:
    """With None, TF32 stays on for cuDNN and off for matrix products."""
    if tf32 is not None:
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = tf32
    torch.backends.cudnn.benchmark = tries_convolutions


def graphed(function: Callable[..., Any], has_effects: bool = False) -> Any:
    """Records the kernels of a call as a CUDA graph, once for each shape, and replays them.

    A function that `has_effects` on tensors, as a training step has, is never run an extra time.
    """
    graphs: dict[Any, Any] = {}
    warm = set()
    pool, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def warm_up(args: Any, kwargs: Any) -> Any:
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            outputs = function(*args, **kwargs)
        torch.cuda.current_stream().wait_stream(stream)
        return outputs

    def capture(leaves: list[Any], layout: Any) -> Any:
        inputs = tree_map_only(torch.Tensor, torch.clone, leaves)
        args, kwargs = tree_unflatten(inputs, layout)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool, stream=stream):
            return graph, inputs, function(*args, **kwargs)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        leaves, layout = tree_flatten((args, kwargs))
        if not has_effects and not _are_plain(leaves):  # Such as a cache, which grows.
            return function(*args, **kwargs)
        kinds = ((one.shape, one.dtype) if torch.is_tensor(one) else one for one in leaves)
        key = (torch.is_inference_mode_enabled(), *kwargs, *kinds)
        if key not in graphs:
            if key not in warm:
                outputs = warm_up(args, kwargs)
                if not has_effects and not _are_plain(tree_leaves(outputs)):
                    return outputs
                warm.add(key)
                if has_effects:
                    return outputs
            graphs[key] = capture(leaves, layout)
            captured.add(function.__name__)
        graph, inputs, outputs = graphs[key]
        for place, leaf in zip(inputs, leaves):
            if torch.is_tensor(leaf):
                place.copy_(leaf)
        graph.replay()
        return tree_map_only(torch.Tensor, torch.clone, outputs)  # A replay writes over them.

    return call


def _are_plain(leaves: list[Any]) -> bool:
    return all(one is None or isinstance(one, (torch.Tensor, int, float, str)) for one in leaves)
