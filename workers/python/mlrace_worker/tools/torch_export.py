"""Exports the model for LibTorch, with dynamic batch and sequence."""

from __future__ import annotations

import os
import tempfile
from typing import Any, Iterable

import torch
from torch.fx.experimental.symbolic_shapes import is_concrete_int

from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models import torch_model
from ..techniques.torch_calls import with_inputs_in
from ..techniques.torch_weights import place_weights
from .exporting import ONE_LENGTH, Exportable, first_that_works, load_exportable, trace
from .requests import ExportRequest


@handles(ExportRequest)
def to_torchscript(request: ExportRequest) -> Message:
    from torch.jit._freeze import freeze  # torch.jit stopped exporting it in 2.16.

    model = load_exportable(request, None)

    def export() -> None:
        freeze(trace(model)).save(request.output)

    return first_that_works("TorchScript", [export])


@handles(ExportRequest)
def to_aoti(request: ExportRequest) -> Message:
    """Compiles `graph`, an exported program, or else exports the model first."""
    import torch._inductor

    if request.graph:
        program = torch.export.load(request.graph)
        return first_that_works("AOTInductor", [lambda: _compile(program, request.output, ())])

    model = load_exportable(request, None, torch_model.with_batched_experts)
    dtype = request.settings.precision.weight_dtype
    if dtype != "float32":  # Its inputs stay in fp32, as any bundle's are.
        place_weights(model.module, request.settings.device.value, dtype)
        model.module.model.forward = with_inputs_in(model.module.model.forward, dtype)
    shapes = [dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in model.free_axes.values()]

    def export() -> None:
        program = torch.export.export(
            model.module, model.arguments, dynamic_shapes=(tuple(shapes),)
        )
        _require_free_length(program, model)
        _compile(program, request.output, model.inputs)

    return first_that_works("AOTInductor", [export])


def _require_free_length(program: Any, model: Exportable) -> None:
    """The exporter fixes an axis that the model loops over, and says nothing."""
    nodes = {node.name: node for node in program.graph.nodes}
    for name, axes in zip(program.graph_signature.user_inputs, model.free_axes.values()):
        if axes.get(1) == "seq" and is_concrete_int(nodes[name].meta["val"].shape[1]):
            raise UnsupportedError(ONE_LENGTH)


def _compile(program: Any, path: str, input_names: Iterable[str]) -> None:
    # Its work files hold the weights twice over, and nothing else would remove them.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = folder
        # Without this, the number of threads is compiled in.
        options: dict[str, Any] = {"cpp.dynamic_threads": True, "compile_threads": 1}
        options["aot_inductor.metadata"] = {"mlrace_inputs": ",".join(input_names)}
        try:
            torch._inductor.aoti_compile_and_package(
                program, package_path=path, inductor_configs=options
            )
        finally:
            torch._inductor.utils.clear_caches()
            del os.environ["TORCHINDUCTOR_CACHE_DIR"]
