"""This process as one of DistributedDataParallel's replicas."""

from __future__ import annotations

import os
from typing import Any

import torch
import torch.distributed as distributed

from ...settings import Settings
from ...step import Call


def join(settings: Settings) -> None:
    """Returns once every replica has joined the process group."""
    # The replicas share one machine, so nothing need listen to the network.
    os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
    distributed.init_process_group(
        "nccl" if settings.on_gpu else "gloo",
        store=distributed.FileStore(settings.rendezvous_file, settings.replicas),
        rank=settings.replica_index,
        world_size=settings.replicas,
    )


def world_size() -> int:
    is_joined = distributed.is_available() and distributed.is_initialized()
    return int(distributed.get_world_size()) if is_joined else 1


def own_rows(batch: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """This replica's share of the batch."""
    index = settings.replica_index
    return {name: rows.chunk(settings.replicas)[index] for name, rows in batch.items()}


def wrap(loss: Any, is_mean: bool) -> Any:
    # A static graph lets DDP accept weights that get no gradient.
    shared = torch.nn.parallel.DistributedDataParallel(
        loss, broadcast_buffers=False, gradient_as_bucket_view=True, static_graph=True
    )
    # DDP averages the replicas' gradients, which is right only for a mean.
    return shared if is_mean else lambda **batch: shared(**batch) * world_size()


def with_mean_loss(step: Call) -> Call:
    """Returns the whole batch's loss. Waiting for it also times the slowest replica."""

    def call() -> Any:
        loss = step() / world_size()
        distributed.all_reduce(loss)
        return loss

    return call
