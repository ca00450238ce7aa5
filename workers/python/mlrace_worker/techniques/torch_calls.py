"""Each of these takes a function that runs a PyTorch model, and returns a faster one."""

from __future__ import annotations

import functools
import os
from typing import Any, Callable

import torch
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten

from ..models.torch_tracing import trace


def mixed_precision(
    function: Callable[..., Any], device: str, dtype: str, keeps_casts: bool = False
) -> Any:
    """Multiplies in `dtype`, and leaves the weights in fp32."""
    return torch.autocast(device, getattr(torch, dtype), cache_enabled=keeps_casts)(function)


def with_inputs_in(function: Callable[..., Any], dtype: str) -> Any:
    """Rounds the inputs that hold floats, for a model whose weights are in `dtype`."""

    def rounded(tensor: Any) -> Any:
        return tensor.to(getattr(torch, dtype)) if tensor.is_floating_point() else tensor

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = tree_map_only(torch.Tensor, rounded, (args, kwargs))
        return function(*args, **kwargs)

    return call


def with_attention_kernel(function: Callable[..., Any], kernel: str) -> Any:
    """Lets scaled_dot_product_attention use that kernel alone."""
    from torch.nn.attention import SDPBackend, sdpa_kernel

    return sdpa_kernel(getattr(SDPBackend, kernel))(function)


def compiled(function: Callable[..., Any], mode: str, any_shape: bool) -> Any:
    """Compiles in the first call, and without `any_shape` again for each new shape."""
    return torch.compile(function, mode=mode, dynamic=any_shape)


def configure_inductor(cache: str, freezing: bool = False) -> None:
    """Keeps compiled code in the folder `cache`. Freezing makes constants of the weights."""
    import torch._inductor.config

    # Inductor does not quote this path for the compiler; its own default is in the temp folder.
    if os.access(os.path.dirname(cache), os.W_OK) and not set(cache) & set(" '\""):
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
    torch._inductor.config.freezing = freezing
    # Past its limit of eight shapes, Dynamo would run the others eagerly.
    torch._dynamo.config.cache_size_limit = 64


def traced(method: Any) -> Any:
    """Traces and freezes a module's method with TorchScript, in its first call."""
    from torch.jit._freeze import freeze  # torch.jit stopped exporting it in 2.16.

    traces: dict[Any, Any] = {}

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        leaves, layout = tree_flatten((args, kwargs))
        tensors = [leaf for leaf in leaves if torch.is_tensor(leaf)]
        key = (*kwargs, *(torch.is_tensor(leaf) or repr(leaf) for leaf in leaves))
        if key not in traces:
            flat = _FlatCall(method, leaves, layout).eval()
            traces[key] = freeze(trace(flat, tensors)), flat.output_layout
        frozen, output_layout = traces[key]
        return tree_unflatten(frozen(*tensors), output_layout)

    return call


class _FlatCall(torch.nn.Module):  # type: ignore[misc]
    """Tensors in and tensors out, as the tracer needs."""

    def __init__(self, method: Any, leaves: list[Any], layout: Any) -> None:
        super().__init__()
        self.owner, self.method, self.leaves, self.layout = method.__self__, method, leaves, layout
        self.output_layout = None

    def forward(self, *tensors: Any) -> Any:
        given = iter(tensors)
        leaves = [next(given) if torch.is_tensor(leaf) else leaf for leaf in self.leaves]
        args, kwargs = tree_unflatten(leaves, self.layout)
        outputs, self.output_layout = tree_flatten(self.method(*args, **kwargs))
        return tuple(outputs)
