"""ExecuTorch: the PyTorch model, lowered to XNNPACK, on ExecuTorch's runtime."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable

from ... import frameworks, precision, sources
from ...errors import UnsupportedError, summarize
from ...frameworks import Framework, torch_runtime
from ...imports import Layer
from ...models import Postprocess
from ...passes import Predictor
from ...settings import Settings
from ...step import Case, Step, shapes_of
from ..model_adapter import ModelAdapter

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter


class ExecuTorchAdapter(ModelAdapter):
    """It lowers the model in the first call on each shape, which so counts as compilation."""

    packages = ("executorch", "torch", "transformers")

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        return [torch_runtime.LAYER, *sources.imports(settings.model_dir, Framework.TORCH)]

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import ExecuTorchRecipe

        return ExecuTorchRecipe(settings)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        frameworks.require_packages("torch", "executorch", "transformers")
        self.source.check(Framework.TORCH, self.model_spec())
        import torch

        from ...models import torch_model
        from ...techniques.torch_elsewhere import use_executorch_threads

        torch.set_grad_enabled(False)
        torch.set_num_threads(settings.threads)
        use_executorch_threads(settings.threads)
        self._model = torch_model.with_batched_experts(self.source.load_torch(self.model_spec()))
        self._programs: dict[tuple[Any, ...], Any] = {}  # The case's, by their inputs' shapes.

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        from ...models import torch_model

        inputs = torch_model.place_inputs(self._model, case.inputs)
        run = self._lowered(postprocess)
        return Step(lambda: run(inputs), shapes_of(inputs))

    def constant(self, array: Any) -> Any:
        from ...models import torch_model

        return torch_model.place(self._model, array)

    def predictor(self, case: Case) -> Predictor:
        from ...models import torch_model

        return Predictor(
            lambda batch: torch_model.place_inputs(self._model, batch), self._lowered()
        )

    def seal(self, outputs: Any) -> dict[str, Any]:
        from executorch.extension.pybindings import portable_lib

        return {
            "precision": precision.read_back(self._model.dtype, self._model.dtype),
            "device": "cpu",
            "threads": portable_lib._threadpool_get_thread_count(),
            "compiled_graphs": len(self._programs),
        }

    def release(self) -> None:
        self._programs.clear()

    def _lowered(self, postprocess: Postprocess | None = None) -> Callable[[Any], Any]:
        import torch

        from ...models import torch_model
        from ...techniques.torch_elsewhere import OnExecuTorch

        switches = torch_model.cache_off(self._model)

        def output(model: Any, inputs: dict[str, Any]) -> Any:
            result = model(**inputs, **switches)[0]
            return result if postprocess is None else postprocess(result, inputs, torch)

        lowered = OnExecuTorch(self._model, output)
        self._programs = lowered.programs

        def run(inputs: dict[str, Any]) -> Any:
            try:
                return lowered(inputs)
            except MemoryError:
                raise
            except Exception as error:
                raise UnsupportedError(f"ExecuTorch cannot lower it: {summarize(error)}") from error

        return run


ADAPTER = ExecuTorchAdapter
