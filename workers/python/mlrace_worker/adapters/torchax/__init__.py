"""torchax: the PyTorch model, whose operators are traced into JAX's, under jax.jit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ContextManager, Mapping

from ... import frameworks, sources
from ...errors import UnsupportedError, summarize
from ...frameworks import Framework, jax_runtime, torch_runtime
from ...imports import Layer
from ...profiling import Note
from ...settings import Settings
from ..jax import JaxAdapter

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter


class TorchaxAdapter(JaxAdapter):
    """Only inference. The PyTorch module stays loaded, since each new shape traces it again."""

    packages = ("torchax", "jax", "jaxlib", "torch", "transformers")

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        jax = jax_runtime.layer(settings).with_variables(**torch_runtime.LAYER.variables)
        return [torch_runtime.LAYER, *sources.imports(settings.model_dir, Framework.TORCH), jax]

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import TorchaxRecipe

        return TorchaxRecipe(settings)

    def watching(self, note: Note) -> ContextManager[None]:
        raise self._lacks("view of its modules' outputs")

    def seal(self, outputs: Any) -> dict[str, Any]:
        return {**super().seal(outputs), "attention": "unfused"}

    def _load(self) -> tuple[Any, Any]:
        frameworks.require_packages("torch", "jax", "torchax", "transformers")
        spec = self.model_spec("eager")
        self.source.check(Framework.TORCH, spec)
        jax_runtime.start(self.settings)
        from ...models import torch_model
        from ...techniques.torch_elsewhere import on_jax

        model = torch_model.with_batched_experts(self.source.load_torch(spec))
        switches = torch_model.cache_off(model)
        weights, self._function = on_jax(model, lambda own, inputs: own(**inputs, **switches)[0])
        return model, weights

    def _inputs_among(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        from ...models import torch_model

        return {name: arrays[name] for name in torch_model.input_names(self._model, arrays)}

    def _call_model(self, params: Any, inputs: dict[str, Any]) -> Any:
        try:
            return self._function(params, inputs)
        except Exception as error:  # It lacks an operator, or the model branches on its data.
            raise UnsupportedError(f"torchax cannot trace the model: {summarize(error)}") from error


ADAPTER = TorchaxAdapter
