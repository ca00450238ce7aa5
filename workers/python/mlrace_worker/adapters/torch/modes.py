"""The execution modes of PyTorch, which change how a model is called."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

from ...errors import UnsupportedError
from ...frameworks import inductor
from ...imports import Layer
from ...messages import switch, unsupported_choice
from ...settings import Settings

Wrapper = Callable[[Callable[..., Any]], Callable[..., Any]]


@dataclass(frozen=True)
class Options:
    """The catalogue's options of the PyTorch stacks. The words go to the libraries as they are."""

    attention: str | None = None  # transformers' attn_implementation.
    mode: str | None = None  # torch.compile's; None for the library's own choice.
    # Off by default: in fp32 it was no faster, and its repacked weights outlive the case.
    freezing: bool = switch(default=False)
    weights: str = (
        ""  # "streamed" for a reference that may not fit in memory; mlrace alone sets it.
    )


class Eager:
    """Calls the model as it is. The other modes override what they do otherwise."""

    imports: tuple[Layer, ...] = ()
    fuses_optimizer = False  # If not, PyTorch's fused AdamW is used.
    caches_casts = True  # Whether autocast may keep its copies of the weights.
    runs_hooks = True  # Whether a hook that is added after the first call takes effect.

    def __init__(self, settings: Settings, options: Options) -> None:
        """Call before loading the model."""

    def forward_function(self, model: Any) -> Callable[..., Any]:
        return self.without_autograd(model.forward)

    def without_autograd(self, function: Callable[..., Any]) -> Callable[..., Any]:
        import torch

        wrapped: Callable[..., Any] = torch.inference_mode()(function)
        return wrapped

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def begin_training(self) -> None:
        """Call before building a training step."""

    def begin_step(self) -> None:
        """Call before each training step."""

    def generation_options(self) -> dict[str, Any]:
        """Additions to the GenerationConfig."""
        return {"disable_compile": True}

    def seal(self) -> dict[str, Any]:
        """Forbids recompilation, and gives the mode's keys of `effective`."""
        return {}

    def release(self) -> None:
        """Drops the case's compiled code."""


class Script(Eager):
    """Traces and freezes the model in the first call, which so counts as compilation."""

    caches_casts = False
    runs_hooks = False

    def __init__(self, settings: Settings, options: Options) -> None:
        import transformers

        # Version 4.57 builds causal masks with vmap, which the tracer cannot follow.
        if transformers.__version__.startswith("4.57."):
            from transformers.integrations.executorch import sdpa_mask_without_vmap

            transformers.AttentionMaskInterface.register("sdpa", sdpa_mask_without_vmap)

    def forward_function(self, model: Any) -> Callable[..., Any]:
        from torch.jit._freeze import freeze  # torch.jit stopped exporting it in 2.16.

        from ...models.torch_tracing import trace

        frozen = None

        def step(*inputs: Any) -> Any:
            nonlocal frozen
            if frozen is None:
                frozen = freeze(trace(model, inputs))
            return frozen(*inputs)

        return step

    def begin_training(self) -> None:
        raise UnsupportedError("TorchScript cannot trace an optimizer")

    def generation_options(self) -> dict[str, Any]:
        raise UnsupportedError("TorchScript cannot trace a generation")

    def seal(self) -> dict[str, Any]:
        return {"compiled_graphs": 1, "freezing": True}


class Compile(Eager):
    """torch.compile, for fixed shapes."""

    imports = (inductor.LAYER,)
    fuses_optimizer = True
    caches_casts = False  # The casts are part of the compiled graph.
    runs_hooks = False

    def __init__(self, settings: Settings, options: Options) -> None:
        inductor.start(settings)
        import torch

        self._asked_mode = options.mode
        self._mode = options.mode or "default"
        torch._inductor.config.freezing = options.freezing

    def forward_function(self, model: Any) -> Callable[..., Any]:
        return self.compile(model)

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

    def generation_options(self) -> dict[str, Any]:
        """transformers then compiles the decode step itself, on a cache of fixed size."""
        from transformers import CompileConfig

        config = CompileConfig(dynamic=False)
        self._mode = config.mode = self._asked_mode or config.mode
        config._compile_all_devices = True  # Otherwise it compiles only on accelerators.
        return {"cache_implementation": "static", "compile_config": config}

    def seal(self) -> dict[str, Any]:
        import torch

        freezing = torch._inductor.config.freezing
        return {**inductor.seal(), "mode": self._mode, "freezing": freezing}

    def release(self) -> None:
        inductor.reset()


# By the catalogue's `mode`.
_MODES = {"eager": Eager, "script": Script, "compile": Compile}


def find_mode(name: str) -> type[Eager]:
    if name not in _MODES:
        raise unsupported_choice("mode", name, _MODES)
    return _MODES[name]
