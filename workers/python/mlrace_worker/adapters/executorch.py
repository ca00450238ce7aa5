"""ExecuTorch: the PyTorch model, lowered to XNNPACK, on ExecuTorch's runtime."""

from __future__ import annotations

from typing import Any

from .. import frameworks, precision, sources
from ..errors import UnsupportedError, summarize
from ..frameworks import Framework, torch_runtime
from ..imports import Layer
from ..models import Postprocess
from ..passes import Predictor
from ..settings import Settings
from ..step import Case, Step, shapes_of
from .model_adapter import ModelAdapter


class ExecuTorchAdapter(ModelAdapter):
    """It lowers the model in the first call on each shape, which so counts as compilation."""

    packages = ("executorch", "torch", "transformers")

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        return [torch_runtime.LAYER, *sources.imports(settings.model_dir, Framework.TORCH)]

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        frameworks.require_packages("torch", "executorch", "transformers")
        self.source.check(Framework.TORCH, self.model_spec())
        import torch
        from executorch.extension.pybindings import portable_lib

        from ..models import torch_model

        torch.set_grad_enabled(False)
        torch.set_num_threads(settings.threads)
        portable_lib._unsafe_reset_threadpool(settings.threads)  # Safe while no program is loaded.
        self._runtime = portable_lib
        self._model = torch_model.with_batched_experts(self.source.load_torch(self.model_spec()))
        self._programs: dict[tuple[Any, ...], Any] = {}  # By the shapes of their inputs.

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        from ..models import torch_model

        inputs = torch_model.place_inputs(self._model, case.inputs)
        model = torch_model.PositionalModel(self._model, list(inputs), postprocess)
        return Step(lambda: self._run(model, inputs), shapes_of(inputs))

    def constant(self, array: Any) -> Any:
        from ..models import torch_model

        return torch_model.place(self._model, array)

    def predictor(self, case: Case) -> Predictor:
        from ..models import torch_model

        model = torch_model.PositionalModel(self._model, list(case.inputs))
        return Predictor(
            place=lambda batch: torch_model.place_inputs(self._model, batch),
            call=lambda inputs: self._run(model, inputs),
        )

    def seal(self, outputs: Any) -> dict[str, Any]:
        return {
            "precision": precision.read_back(self._model.dtype, self._model.dtype),
            "device": "cpu",
            "threads": self._runtime._threadpool_get_thread_count(),
            "compiled_graphs": len(self._programs),
        }

    def release(self) -> None:
        self._programs.clear()

    def _run(self, model: Any, inputs: dict[str, Any]) -> Any:
        arguments = tuple(inputs.values())
        shapes = tuple(tensor.shape for tensor in arguments)
        if shapes not in self._programs:
            self._programs[shapes] = _Program(model, arguments)
        return self._programs[shapes].method.execute(arguments)[0]


class _Program:
    """Holds what its method points into."""

    def __init__(self, model: Any, arguments: tuple[Any, ...]) -> None:
        import torch
        from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
        from executorch.exir import to_edge_transform_and_lower
        from executorch.runtime import Runtime

        try:
            exported = torch.export.export(model, arguments)
            lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
            self._program = Runtime.get().load_program(lowered.to_executorch().buffer)
            (only_method,) = self._program.method_names
            self.method = self._program.load_method(only_method)
        except MemoryError:
            raise
        except Exception as error:
            raise UnsupportedError(f"ExecuTorch cannot lower it: {summarize(error)}") from error


ADAPTER = ExecuTorchAdapter
