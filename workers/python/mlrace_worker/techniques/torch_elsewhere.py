"""One pass of a PyTorch model on another runtime. `output(model, inputs)` makes that pass."""

from __future__ import annotations

from typing import Any, Callable

import torch


class Pass(torch.nn.Module):  # type: ignore[misc]
    """A module whose one argument is a dict of inputs, and whose result is one tensor."""

    def __init__(self, model: Any, output: Callable[[Any, Any], Any]) -> None:
        super().__init__()
        self.model, self.output = model, output
        self.eval().requires_grad_(False)

    def forward(self, inputs: dict[str, Any]) -> Any:
        return self.output(self.model, inputs)


def on_jax(model: Any, output: Callable[[Any, Any], Any]) -> tuple[Any, Callable[..., Any]]:
    """The weights, and a function of them and of the inputs that `jax.jit` can trace."""
    import torchax

    weights, function = torchax.extract_jax(Pass(model, output))
    return weights, lambda weights, inputs: function(weights, (inputs,))


def use_executorch_threads(count: int) -> None:
    """Call it before any program is loaded."""
    from executorch.extension.pybindings import portable_lib

    if portable_lib._threadpool_get_thread_count() != count:
        portable_lib._unsafe_reset_threadpool(count)


class OnExecuTorch:
    """It lowers the model to XNNPACK in the first call on each shape."""

    def __init__(self, model: Any, output: Callable[[Any, Any], Any]) -> None:
        self._module = Pass(model, output)
        self.programs: dict[tuple[Any, ...], tuple[Any, Any]] = {}

    def __call__(self, inputs: dict[str, Any]) -> Any:
        shapes = tuple((name, tensor.shape) for name, tensor in inputs.items())
        if shapes not in self.programs:
            self.programs[shapes] = self._lower(inputs)
        return self.programs[shapes][1].execute(tuple(inputs.values()))[0]

    def _lower(self, inputs: dict[str, Any]) -> tuple[Any, Any]:
        """A program, and its method, which points into it."""
        from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
        from executorch.exir import to_edge_transform_and_lower
        from executorch.runtime import Runtime

        with torch.no_grad():
            exported = torch.export.export(self._module, (inputs,))
            lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
        program = Runtime.get().load_program(lowered.to_executorch().buffer)
        (only_method,) = program.method_names
        return program, program.load_method(only_method)
