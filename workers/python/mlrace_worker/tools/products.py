"""Measures how fast PyTorch multiplies large matrices below fp32."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Sequence

import torch

from ..messages import Message, handles
from ..precision import Precision


@dataclass(frozen=True)
class ProductsRequest:
    """See `time_products` in docs/protocol.md."""

    device: str = "cpu"
    precisions: Sequence[str] = ()
    size: int = 2048


@handles(ProductsRequest)
def time_products(request: ProductsRequest) -> Message:
    return {"flop_per_s": {one: _best_rate(Precision(one), request) for one in request.precisions}}


def _best_rate(precision: Precision, request: ProductsRequest) -> float:
    """Of the trials in one second, after a first that picks the kernel."""
    torch.backends.cuda.matmul.allow_tf32 = precision is Precision.TF32
    dtype = getattr(torch, precision.compute_dtype)
    left, right, product = torch.randn(3, request.size, request.size, device=request.device).to(
        dtype
    )

    def trial() -> float:
        start = time.perf_counter()
        torch.mm(left, right, out=product)
        product[0, 0].item()  # Which waits for a card.
        return time.perf_counter() - start

    trial()
    times = [trial()]
    while sum(times) < 1:
        times.append(trial())
    return 2 * request.size**3 / min(times)
