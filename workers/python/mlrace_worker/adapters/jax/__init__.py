"""JAX: the Flax model under jax.jit."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Callable, ContextManager, Iterator, Mapping

from ... import frameworks, precision, signatures, sources
from ...frameworks import Framework, jax_runtime
from ...imports import Layer
from ...messages import unsupported_choice
from ...models import Postprocess
from ...passes import Predictor
from ...primitives import Generation, Training, TrainingRecipe
from ...profiling import Note, Profile
from ...settings import Api, Settings
from ...step import Call, Case, Step, shapes_of
from ...techniques.greedy import generate_in_flax
from ...tensors import to_arrays
from ..common.generation import prompt_inputs, text_inputs
from ..model_adapter import ModelAdapter

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter


class JaxAdapter(ModelAdapter):
    """Weights and inputs are arguments of each compiled step, so none is folded into it."""

    packages = ("jax", "jaxlib", "flax", "optax", "transformers")

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        return [jax_runtime.layer(settings), *sources.imports(settings.model_dir, Framework.JAX)]

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import JaxRecipe

        return JaxRecipe(settings)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.mode != "jit":
            raise unsupported_choice("mode", settings.mode, ["jit"])
        if settings.api is not Api.LOW:
            raise unsupported_choice("api", settings.api.value, [Api.LOW.value])
        self._model, self._params = self._load()
        import jax

        self._weight_dtype = jax.tree.leaves(self._params)[0].dtype
        self._traces = 0

    def prepare(self, case: Case) -> Step:
        step = super().prepare(case)
        self._traces = 0
        jax_runtime.begin_case()
        return step

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        import jax

        def forward_pass(params: Any, inputs: dict[str, Any]) -> Any:
            output = self._call_model(params, inputs)
            return output if postprocess is None else postprocess(output, inputs, jax.numpy)

        inputs = self._place(case.arrays())
        return Step(self._build_call(forward_pass, inputs), shapes_of(inputs))

    def predictor(self, case: Case) -> Predictor:
        jitted, params = self._jit(self._call_model), self._params
        return Predictor(
            place=lambda batch: self._place(to_arrays(batch)),
            call=lambda inputs: jitted(params, inputs).block_until_ready(),
        )

    def train(self, recipe: TrainingRecipe) -> Training:
        import jax

        from ...techniques import jax_steps
        from . import training

        params, batch_stats = jax_steps.split_variables(self._params)
        self._params = None  # Each step takes over the buffers of the last.
        weights = (params, jax.device_put(recipe.classifier))
        optimizer, update = jax_steps.adamw_update(
            jax_steps.cross_entropy(self._call_model, batch_stats),
            **training.adamw_settings(recipe.optimizer, self.settings.precision),
        )
        jitted = self._jit(update, donate_argnums=(0, 1))
        batches = [
            (self._place(to_arrays(inputs)), *jax.device_put(targets))
            for inputs, targets in recipe.batches
        ]
        moments = optimizer.init(weights)
        if self.settings.replicas > 1:
            replicated, sharded = training.data_parallel_shardings()
            weights, moments = jax.device_put((weights, moments), replicated)
            batches = jax.device_put(batches, sharded)
        jax.block_until_ready((weights, moments, batches))
        self.step_facts.update(
            trainable_parameters=sum(weight.size for weight in jax.tree.leaves(weights)),
            replicas=training.count_shards(batches[0][1]),
        )

        def call(batch: Any) -> Any:
            nonlocal weights, moments
            weights, moments, loss = jitted(weights, moments, *batch)
            return loss.block_until_ready()  # All of a program's outputs become ready together.

        def named_weights() -> Iterator[tuple[str, Any]]:
            # Copies, since a buffer that NumPy has seen cannot be donated.
            leaves = jax.tree.leaves_with_path(weights)
            return ((str(path), weight.copy()) for path, weight in leaves)

        calls: list[Call] = [functools.partial(call, batch) for batch in batches]
        return Training(calls, shapes_of(batches[0][0]), named_weights)

    def generate(self, case: Case) -> Generation:
        import jax

        inputs = self._place(case.arrays())

        def build_call(new_tokens: int) -> Call:
            call = functools.partial(generate_in_flax, self._model, new_tokens=new_tokens)
            return self._build_call(call, inputs)

        def first_logits(_tokens: Any) -> dict[str, Any]:
            prompt = self._place(prompt_inputs(case, self.settings))
            last_logits = jax.jit(lambda *arguments: self._call_model(*arguments)[:, -1])
            return {"logits": last_logits(self._params, prompt)}

        all_logits = jax.jit(self._call_model)

        def score(tokens: Any, kept: int) -> Any:
            return all_logits(self._params, self._place(text_inputs(tokens)))[0, -kept:]

        return Generation(build_call, first_logits, score)

    def profile(self, call: Call) -> Profile:
        from ...profiling import jax_profile

        return jax_profile.record(call, self.settings.profile_dir)

    def watching(self, note: Note) -> ContextManager[None]:
        from ...profiling import jax_profile

        return jax_profile.watching_flax(note)

    def seal(self, outputs: Any) -> dict[str, Any]:
        import jax

        return {
            "precision": precision.read_back(self._weight_dtype, self._model.dtype),
            "compiled_graphs": self._traces,
            **jax_runtime.read_back(next(iter(jax.tree.leaves(outputs)[0].devices()))),
            **self.step_facts,
        }

    def release(self) -> None:
        import jax

        jax.clear_caches()

    def _load(self) -> tuple[Any, Any]:
        """Starts JAX, and gives the model and its weights."""
        frameworks.require_packages("jax", "flax", "transformers")
        self.source.check(Framework.JAX, self.model_spec())
        jax_runtime.start(self.settings)
        model, params = self.source.load_flax(self.model_spec())
        if fusion := jax_runtime.attention_fusion(self.settings):
            whole = getattr(model, "__wrapped__", None)  # A model with its head is a function.
            fusion(model if whole is None else whole.__self__)
            self.step_facts["attention"] = "fused"
        return model, params

    def _inputs_among(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        return {name: arrays[name] for name in signatures.accepted(self._model, arrays)}

    def _place(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `arrays` that the model takes, on the device."""
        import jax

        placed: dict[str, Any] = jax.device_put(self._inputs_among(arrays))
        jax.block_until_ready(placed)
        return placed

    def _call_model(self, params: Any, inputs: dict[str, Any]) -> Any:
        return self._model(**inputs, params=params, train=False)[0]

    def _jit(self, function: Callable[..., Any], **options: Any) -> Any:
        """jax.jit, counting its traces, of which there should be one for each shape."""
        import jax

        def counted(*arguments: Any) -> Any:
            self._traces += 1
            return function(*arguments)

        return jax.jit(counted, **options)

    def _build_call(self, function: Callable[..., Any], inputs: dict[str, Any]) -> Call:
        """Calls `function(params, inputs)` compiled, and waits for its output."""
        jitted, params = self._jit(function), self._params
        return lambda: jitted(params, inputs).block_until_ready()


ADAPTER = JaxAdapter
