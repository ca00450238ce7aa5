"""PyTorch's threads, TF32 and cuDNN."""

from __future__ import annotations

import gc
import os
from typing import Any

from ..imports import Layer
from ..precision import Precision, probe_tf32
from ..settings import Api, Settings
from ..techniques import Use
from . import Framework, require_gpu, transformers_variables

_WITHOUT_CUDA = "PYTORCH_NVML_BASED_CUDA_CHECK"  # A process that has started CUDA cannot fork.
LAYER = Layer(
    ["torch"],
    {
        **transformers_variables(Framework.TORCH),
        _WITHOUT_CUDA: "1",
        # Only GPU kernels use Inductor's pool of processes, so it starts only on demand.
        "TORCH_WARM_POOL": "0",
    },
)


def start(settings: Settings) -> None:
    import torch

    torch.set_num_threads(settings.threads)
    if settings.on_gpu:
        os.environ.pop(_WITHOUT_CUDA, None)  # Only CUDA itself knows if the driver will do.
        require_gpu(f"PyTorch {torch.__version__}", torch.cuda.is_available())
        cuda_settings(settings)()


def cuda_settings(settings: Settings) -> Use:
    from ..techniques.torch_cuda import configure_cuda

    tf32 = None if settings.precision is Precision.DEFAULT else settings.precision is Precision.TF32
    # cuDNN then tries its convolutions for each shape, as it does in TensorFlow and JAX.
    return Use(configure_cuda, tf32=tf32, tries_convolutions=settings.api is Api.LOW)


def release() -> None:
    """Gives back to the card what PyTorch has kept of it for later use."""
    import torch

    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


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
