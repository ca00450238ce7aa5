"""This process as one of DistributedDataParallel's replicas."""

from __future__ import annotations

import os
from typing import Any, Callable

import torch
import torch.distributed as distributed

from .. import Settings


def join(settings: Settings) -> None:
    # The replicas share one machine, so nothing need listen to the network.
    os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
    distributed.init_process_group(
        "nccl" if settings.on_gpu else "gloo",
        store=distributed.FileStore(settings.meeting_place, settings.replicas),
        rank=settings.replica,
        world_size=settings.replicas,
    )


def count() -> int:
    is_joined = distributed.is_available() and distributed.is_initialized()
    return int(distributed.get_world_size()) if is_joined else 1


def share_of(batch: dict[str, Any], settings: Settings) -> dict[str, Any]:
    return {name: rows.chunk(settings.replicas)[settings.replica] for name, rows in batch.items()}


def wrap(loss: Any) -> Any:
    # A static graph lets it do without the weights that have no part in the loss.
    return torch.nn.parallel.DistributedDataParallel(
        loss, broadcast_buffers=False, gradient_as_bucket_view=True, static_graph=True
    )


def averaged(step: Callable[[], Any]) -> Callable[[], Any]:
    """The whole batch's loss. Fetching it also keeps the clock running for the last replica."""

    def call() -> Any:
        loss = step() / count()
        distributed.all_reduce(loss)
        return loss

    return call
