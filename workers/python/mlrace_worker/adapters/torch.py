"""PyTorch: eager, traced with TorchScript, or compiled with Inductor."""

from __future__ import annotations

import functools
import os
from typing import Any, Callable

from .. import library, memory
from . import Adapter, Case, Settings, Step, precision_of, shapes_of


class _Eager:
    """An execution mode. The others change how the backbone is called."""

    precisions: tuple[str, ...] = ("fp32", "fp64")

    def __init__(self, settings: Settings) -> None:
        pass

    def bind(self, backbone: Any, inputs: tuple[Any, ...]) -> Callable[[], Any]:
        import torch

        return functools.partial(torch.inference_mode()(backbone.forward), *inputs)

    def seal(self) -> dict[str, Any]:
        return {}

    def release(self) -> None:
        pass


class _Script(_Eager):
    precisions = ("fp32",)

    def __init__(self, settings: Settings) -> None:
        import transformers

        # Version 4.57 builds causal masks with vmap, which the tracer cannot follow.
        if transformers.__version__.startswith("4.57."):
            from transformers.integrations.executorch import sdpa_mask_without_vmap

            transformers.AttentionMaskInterface.register("sdpa", sdpa_mask_without_vmap)

    def bind(self, backbone: Any, inputs: tuple[Any, ...]) -> Callable[[], Any]:
        # torch.jit stopped exporting these two in 2.16.
        from torch.jit._freeze import freeze
        from torch.jit._trace import trace

        frozen = None

        def step() -> Any:
            nonlocal frozen
            if frozen is None:
                frozen = freeze(trace(backbone, inputs, check_trace=False))
            return frozen(*inputs)

        return step

    def seal(self) -> dict[str, Any]:
        return {"compiled_graphs": 1, "freezing": True}


class _Compile(_Eager):
    precisions = ("fp32",)

    def __init__(self, settings: Settings) -> None:
        # Inductor does not quote this path for the compiler; its own default is in the temp folder.
        if settings.compile_cache and set(settings.compile_cache).isdisjoint(" '\""):
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = settings.compile_cache
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = str(settings.threads)
        # Only GPU kernels use the pool of compiler processes, which would outlive the request.
        os.environ["TORCH_WARM_POOL"] = "0"
        # Imported now so that they count as load time and memory, not as the first case's.
        import torch._dynamo
        import torch._inductor.compile_fx

        self._mode = settings.options.get("mode", "default")
        # Off by default: in fp32 it was no faster, and its repacked weights outlive the case.
        torch._inductor.config.freezing = settings.options.get("freezing") == "true"

    def bind(self, backbone: Any, inputs: tuple[Any, ...]) -> Callable[[], Any]:
        import torch

        return functools.partial(torch.compile(backbone, mode=self._mode, dynamic=False), *inputs)

    def seal(self) -> dict[str, Any]:
        import torch

        torch._dynamo.config.error_on_recompile = True
        counters = torch._dynamo.utils.counters
        inductor = counters["inductor"]
        compiled_afresh = inductor["fxgraph_cache_miss"] or not inductor["fxgraph_cache_hit"]
        return {
            "compiled_graphs": counters["stats"]["unique_graphs"],
            "graph_breaks": sum(counters["graph_break"].values()),
            "compile_cache": "cold" if compiled_afresh else "warm",
            "mode": self._mode,
            "freezing": torch._inductor.config.freezing,
        }

    def release(self) -> None:
        import torch

        # Without a reset, the ninth shape would silently run eagerly.
        torch._dynamo.config.error_on_recompile = False
        torch.compiler.reset()
        torch._dynamo.utils.counters.clear()


_MODES = {"eager": _Eager, "script": _Script, "compile": _Compile}


class TorchAdapter(Adapter):
    packages = ("torch", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(mode=tuple(_MODES), task=("forward",), device=("cpu",))
        settings.require(precision=_MODES[settings.mode].precisions)
        library.select_framework("torch")
        self._mode = _MODES[settings.mode](settings)
        import torch

        from .. import torch_model

        torch.set_num_threads(settings.threads)
        torch.set_grad_enabled(False)
        self._model = torch_model.from_checkpoint(
            settings.model_dir,
            settings.trust_remote_code,
            dtype=torch.float64 if settings.precision == "fp64" else torch.float32,
            attention=settings.options.get("attention"),
        )
        # The loader leaves weights mapped from the file, unaligned for vector loads.
        mapped = memory.MappedFiles()
        for weight in self._model.parameters():
            original, weight.data = weight.data, weight.data.clone()
            mapped.evict(original.data_ptr(), original.numel() * original.element_size())

    def prepare(self, case: Case) -> Step:
        from .. import torch_model

        inputs = torch_model.accepted_inputs(self._model, case.inputs)
        backbone = torch_model.Backbone(self._model, list(inputs))
        return Step(self._mode.bind(backbone, tuple(inputs.values())), shapes_of(inputs))

    def seal(self, outputs: Any) -> dict[str, Any]:
        import torch

        return {
            "precision": precision_of(outputs),
            "device": outputs.device.type,
            "threads": torch.get_num_threads(),
            "attention": self._model.config._attn_implementation,
            "cpu_capability": torch.backends.cpu.get_cpu_capability(),
            **self._mode.seal(),
        }

    def release(self) -> None:
        self._mode.release()


ADAPTER = TorchAdapter
