"""PyTorch's threads, TF32 and cuDNN."""

from __future__ import annotations

from typing import Any

from ..precision import Precision, probe_tf32
from ..settings import Api, Settings
from . import require_gpu


def start(settings: Settings) -> None:
    import torch

    torch.set_num_threads(settings.threads)
    if settings.on_gpu:
        require_gpu(f"PyTorch {torch.__version__}", torch.cuda.is_available())
        # By default cuDNN has TF32 on, and matrix products have it off.
        for backend in (torch.backends.cuda.matmul, torch.backends.cudnn):
            backend.allow_tf32 = settings.precision is Precision.TF32
        # cuDNN then tries its convolutions for each shape, as it does in TensorFlow and JAX.
        torch.backends.cudnn.benchmark = settings.api is Api.LOW


def read_back(device: Any) -> dict[str, Any]:
    """The keys of `effective` for a model on this torch.device."""
    import torch

    effective = {"device": device.type, "threads": torch.get_num_threads()}
    if device.type == "cpu":
        return {**effective, "cpu_capability": torch.backends.cpu.get_cpu_capability()}

    def multiply(*arrays: Any) -> Any:
        return torch.matmul(*(torch.tensor(array, device=device) for array in arrays)).cpu()

    return {
        **effective,
        "tf32": torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32,
        "cudnn_benchmark": torch.backends.cudnn.benchmark,
        "tf32_probe": probe_tf32(multiply),
    }
