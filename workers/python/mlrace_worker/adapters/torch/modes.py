"""The execution modes of PyTorch, which change how a model is called."""

from __future__ import annotations

import functools
from typing import Any, Callable

from ... import runtimes
from .. import Settings


class Eager:
    fuses_optimizer = False

    def __init__(self, settings: Settings) -> None:
        pass

    def bind(self, backbone: Any, inputs: tuple[Any, ...]) -> Callable[[], Any]:
        """The forward step."""
        return functools.partial(self.without_autograd(backbone.forward), *inputs)

    def without_autograd(self, function: Callable[..., Any]) -> Callable[..., Any]:
        import torch

        wrapped: Callable[..., Any] = torch.inference_mode()(function)
        return wrapped

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def begin_step(self) -> None:
        pass

    def generation(self) -> dict[str, Any]:
        """Additions to the GenerationConfig."""
        return {"disable_compile": True}

    def seal(self) -> dict[str, Any]:
        return {}

    def release(self) -> None:
        pass


class Script(Eager):
    def __init__(self, settings: Settings) -> None:
        settings.require(task=("forward",))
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


class Compile(Eager):
    fuses_optimizer = True

    def __init__(self, settings: Settings) -> None:
        runtimes.start_inductor(settings)
        import torch

        self._mode = settings.options.get("mode", "default")
        # Off by default: in fp32 it was no faster, and its repacked weights outlive the case.
        torch._inductor.config.freezing = bool(settings.switch("freezing"))

    def bind(self, backbone: Any, inputs: tuple[Any, ...]) -> Callable[[], Any]:
        return functools.partial(self.compile(backbone), *inputs)

    def without_autograd(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function  # Autograd is off already, and inference mode would only add guards.

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        import torch

        compiled: Callable[..., Any] = torch.compile(function, mode=self._mode, dynamic=False)
        return compiled

    def begin_step(self) -> None:
        """Lets CUDA graphs reuse the memory of the last training step."""
        import torch

        torch.compiler.cudagraph_mark_step_begin()

    def generation(self) -> dict[str, Any]:
        """transformers then compiles the decode step itself, on a cache of fixed size."""
        from transformers import CompileConfig

        config = CompileConfig(mode=self._mode, dynamic=False)
        config._compile_all_devices = True  # Otherwise it compiles only on accelerators.
        return {"cache_implementation": "static", "compile_config": config}

    def seal(self) -> dict[str, Any]:
        import torch

        freezing = torch._inductor.config.freezing
        return {**runtimes.seal_inductor(), "mode": self._mode, "freezing": freezing}

    def release(self) -> None:
        runtimes.reset_inductor()


MODES = {"eager": Eager, "script": Script, "compile": Compile}
