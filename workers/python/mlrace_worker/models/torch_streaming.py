"""Runs a model in a wider type than memory could hold it in, straight from its stored weights."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from .. import memory

_ATEN = torch.ops.aten
_BLOCK_VALUES = {"cpu": 1 << 20, "cuda": 1 << 26}  # Within a CPU's cache; few copies to a card.


class StreamedWeight(torch.Tensor):  # type: ignore[misc]
    """Poses as a wide tensor on the device, but is widened only for the operator that reads it.

    A view of it is another such weight, so autograd keeps no wide copy for the backward pass.
    """

    stored: Any  # On the host, and mapped from the checkpoint.
    files: memory.MappedFiles

    @staticmethod
    def __new__(cls: Any, stored: Any, files: memory.MappedFiles, dtype: Any, device: Any) -> Any:
        weight = torch.Tensor._make_wrapper_subclass(
            cls, stored.shape, stored.stride(), dtype=dtype, device=device
        )
        weight.stored, weight.files = stored, files
        return weight

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, operator: Any, _types: Any, args: Any, kwargs: Any = None) -> Any:
        first, kwargs = args[0], kwargs or {}
        if operator.is_view and isinstance(first, cls):
            # Inference mode would refuse a view of a tensor that was made outside it.
            with torch.inference_mode(first.is_inference()):
                views = operator(first.stored, *args[1:], **kwargs)
                return tree_map_only(torch.Tensor, first._like, views)

        if operator is _ATEN.embedding.default and isinstance(first, cls):
            rows = operator(first.stored, args[1].cpu(), *args[2:], **kwargs)
            return rows.to(first.device, first.dtype)
        if operator is _ATEN.mm.default and isinstance(args[1], cls):
            return args[1]._multiply(tree_map_only(cls, cls._widened, first))
        # Inference mode hands these over whole. Their parts come back here, as views and products.
        parts = operator.decompose(*args, **kwargs)
        if parts is not NotImplemented:
            return parts

        args, kwargs = tree_map_only(cls, cls._widened, (args, kwargs))
        return operator(*args, **kwargs)

    def _like(self, stored: Any) -> Any:
        return StreamedWeight(stored, self.files, self.dtype, self.device)

    def _widened(self) -> Any:
        wide = self.stored.to(self.device, self.dtype, copy=True)
        self._evict()
        return wide

    def _multiply(self, left: Any) -> Any:
        """`left @ self`, a block at a time. Fresh memory for all of it would take far longer."""
        is_transposed = not self.stored.is_contiguous()
        matrix = self.stored.T if is_transposed else self.stored
        rows = max(1, _BLOCK_VALUES[self.device.type] // matrix.shape[1])
        buffer = left.new_empty(min(rows, len(matrix)), matrix.shape[1])
        product = left.new_zeros(len(left), self.shape[1])

        for start in range(0, len(matrix), rows):
            part = slice(start, start + rows)
            block = buffer[: len(matrix[part])].copy_(matrix[part])
            if is_transposed:
                product[:, part] = left @ block.T
            else:
                product.addmm_(left[:, part], block)
        self._evict()
        return product

    def _evict(self) -> None:
        self.files.evict(self.stored.data_ptr(), self.stored.numel() * self.stored.element_size())


def stream_into(model: Any, stored: dict[str, Any], dtype: Any, device: Any) -> None:
    """Gives a model without weights the `stored` ones, by name, and moves its buffers."""
    files = memory.MappedFiles()
    for path, module in model.named_modules(remove_duplicate=False):
        prefix = f"{path}." if path else ""
        for name in [name for name, weight in module._parameters.items() if weight is not None]:
            weight = StreamedWeight(stored[prefix + name], files, dtype, device)
            module._parameters[name] = torch.nn.Parameter(weight, requires_grad=False)
        for name, buffer in module.named_buffers(recurse=False, remove_duplicate=False):
            module._buffers[name] = stored.get(prefix + name, buffer).to(device, buffer.dtype)
