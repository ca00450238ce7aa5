"""Keras 3 with keras-hub on any of its backends, and Keras 2 with keras-nlp; keras-cv in both."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ContextManager, Iterable

from ... import frameworks, precision, sources
from ...errors import UnsupportedError
from ...imports import Layer
from ...messages import parse, parsed_with, switch
from ...models import ModelPart, Objective, Postprocess
from ...passes import Predictor
from ...precision import Precision
from ...primitives import Generation, Training, TrainingRecipe
from ...profiling import Note, Profile, keras_layers
from ...settings import Api, Settings
from ...step import Call, Case, Step, shapes_of
from ...techniques.keras_optimizer import make_adamw, summed_cross_entropy
from ...tensors import to_arrays
from ..common import keras_training
from ..common.generation import text_inputs
from ..model_adapter import ModelAdapter
from .backends import find_backend

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter


@dataclass(frozen=True)
class Options:
    """The catalogue's options of the Keras stacks."""

    jit_compile: bool | None = switch()
    steps_per_execution: int = parsed_with(int, 1)


class KerasAdapter(ModelAdapter):
    """It calls the model or its `train_step` itself; under --api high, `predict` or `fit`."""

    packages = ("keras", "keras_hub", "keras_nlp", "keras_cv", "jax", "tensorflow", "torch")

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        backend = find_backend(settings.mode)
        variables = {
            "KERAS_BACKEND": backend.framework.value,
            "KERAS_TORCH_DEVICE": settings.device.value,
        }
        keras = Layer(["keras"], variables)
        return [backend.layer(settings), keras, *sources.imports(settings.model_dir, None)]

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import KerasRecipe

        return KerasRecipe(settings)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._options = parse(Options, settings.options)
        is_fit = settings.api is Api.HIGH and settings.task.part is ModelPart.TRAINING
        if self._options.steps_per_execution > 1 and not (is_fit and settings.replicas == 1):
            raise UnsupportedError(
                "steps_per_execution is for `fit`, so it needs training with --api high, "
                "on one replica"
            )
        self._backend = backend = find_backend(settings.mode)(settings, self._options.jit_compile)
        frameworks.require_packages(backend.framework.value, "keras")
        backend.start()
        import keras

        from ...models.keras_model import IS_KERAS_2

        if backend.is_keras_2 != IS_KERAS_2:
            raise UnsupportedError(f"this Python has Keras {keras.__version__}")
        keras.utils.set_random_seed(settings.seed)
        keras.mixed_precision.set_global_policy(settings.precision.keras_policy)
        if settings.replicas > 1:
            backend.start_replicas()
        with backend.scope():
            self._model = self.source.load_keras(self.model_spec())
        if settings.precision is Precision.INT8:
            self._model.backbone.quantize("int8")
            self.step_facts["quantized_share"] = _quantized_share(self._model.backbone.weights)
        if settings.profile_dir:
            keras_layers.add_scopes(self._model.backbone, backend.named_scope)
        self._compiled: Any = None  # The keras.Model that the case's step runs.

    def prepare(self, case: Case) -> Step:
        with self._backend.scope():
            step = super().prepare(case)
        self._backend.begin_case()
        return step

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        from . import heads

        xp = self._backend.array_functions()
        inputs = self._model.to_inputs(case.arrays())
        if postprocess is None:
            model = self._model.hidden_state_model()
        else:
            model = heads.with_postprocess(self._model, postprocess, xp)
            inputs = [inputs, case.arrays()]
        inputs = self._place(inputs)
        self._compile(model)
        call: Call
        if self.settings.api is Api.HIGH:
            call = functools.partial(model.predict, inputs, case.batch, verbose=0)
        else:
            call = functools.partial(self._backend.forward_function(model), inputs)
        shapes = shapes_of(case.inputs)
        if postprocess is not None:
            return Step(call, shapes)
        # Untimed, since a Keras user would keep the channels last.
        return Step(call, shapes, to_compare=lambda out: heads.channels_first(out, xp.transpose))

    def predictor(self, case: Case) -> Predictor:
        model = self._model.hidden_state_model()
        self._compile(model)
        return Predictor(
            place=lambda batch: self._place(self._model.to_inputs(to_arrays(batch))),
            call=self._backend.forward_function(model),
        )

    def train(self, recipe: TrainingRecipe) -> Training:
        import keras

        from ...models.keras_model import channels_last
        from . import heads

        targets = [batch.targets for batch in recipe.batches]
        if recipe.objective is Objective.MEAN_SQUARED_ERROR:
            model, loss = self._model.hidden_state_model(), keras.losses.MeanSquaredError()
            targets = [[channels_last(one) if one.ndim == 4 else one] for (one,) in targets]
        else:
            loss = summed_cross_entropy(keras)
            if recipe.classifier:
                body = self._model.hidden_state_model()
                model = heads.with_classifier(body, recipe.classifier, recipe.trains_all_weights)
            else:
                model = heads.with_language_head(self._model)
        batches = [
            self._place((self._model.to_inputs(to_arrays(batch.inputs)), *own))
            for batch, own in zip(recipe.batches, targets)
        ]
        adamw = keras_training.adamw_settings(recipe.optimizer, self.settings.precision)
        optimizer = make_adamw(keras, dense=self._backend.has_sparse_gradients, **adamw)
        repeats, metrics = self._options.steps_per_execution, []
        if repeats > 1:
            from .executions import FirstLosses, fit_in_executions

            metrics.append(FirstLosses(loss, len(batches), repeats))
        self._compile(
            model,
            optimizer=optimizer,
            loss=loss,
            weighted_metrics=metrics,
            steps_per_execution=repeats,
        )
        trainable = sum(math.prod(weight.shape) for weight in model.trainable_weights)
        # Batch norm's statistics never train, so they are listed only among other frozen weights.
        weights = model.trainable_weights if recipe.trains_all_weights else model.weights

        def named_weights() -> Iterable[tuple[str, Any]]:
            values = self._backend.weight_values(model, weights)
            return zip((weight.name for weight in weights), values)

        calls: list[Call]
        if repeats > 1:
            calls = [fit_in_executions(model, batches)]
            self.step_facts["steps_per_execution"] = model.steps_per_execution
        elif self.settings.api is Api.HIGH:
            calls = [keras_training.fit_stepwise(keras, model, batches)] * len(batches)
        else:
            if not self._backend.is_keras_2:  # Keras 3 cannot mirror what it makes while tracing.
                optimizer.build(model.trainable_variables)
            calls = self._backend.train_calls(model, batches)
        self.step_facts.update(
            trainable_parameters=trainable, replicas=self._backend.count_replicas(weights[0])
        )
        return Training(calls, shapes_of(recipe.batches[0].inputs), named_weights, repeats)

    def add_lora(self, rank: int) -> None:
        self._model.enable_lora(rank)
        self.step_facts["lora_layers"] = "query and value"

    def generate(self, case: Case) -> Generation:
        import numpy as np

        from . import heads

        self._backend.require_generation()
        model = self._model.causal_lm()
        self._compile(model, sampler="greedy")
        arrays = case.arrays()

        def build_call(new_tokens: int) -> Call:
            # Keras generates into the padding after the prompt.
            padding = ((0, 0), (0, new_tokens))
            padded = {name: np.pad(array, padding) for name, array in arrays.items()}
            inputs = self._place(self._model.to_inputs(padded))
            return lambda: model.generate(inputs, stop_token_ids=None)["token_ids"]

        uncached = functools.lru_cache(None)(lambda: heads.with_language_head(self._model))

        def all_logits(inputs: dict[str, Any]) -> Any:
            return uncached().predict_on_batch(self._model.to_inputs(inputs))

        return Generation(
            build_call,
            lambda _tokens: {"logits": all_logits(arrays)[:, -1].copy()},
            lambda tokens, kept: all_logits(text_inputs(tokens))[0, -kept:],
        )

    def profile(self, call: Call) -> Profile:
        return keras_layers.innermost_scopes(self._backend.profile(call))

    def watching(self, note: Note) -> ContextManager[None]:
        return keras_layers.watching(self._model.backbone, note)

    def seal(self, outputs: Any) -> dict[str, Any]:
        backbone = self._model.backbone
        if any("int8" in str(weight.dtype) for weight in backbone.weights):
            ran_in = Precision.INT8.value
        else:
            ran_in = precision.read_back(backbone.variable_dtype, backbone.compute_dtype)
        is_compiled = bool(self._compiled.jit_compile) and not self._compiled.run_eagerly
        effective = {
            "precision": ran_in,
            "jit_compile": is_compiled,
            **self._backend.seal(backbone.weights[-1], is_compiled),
            **self.step_facts,
        }
        if self._options.jit_compile and not is_compiled:
            effective["compiled_graphs"] = 0  # Keras turns it off by itself, and only warns.
        return effective

    def release(self) -> None:
        self._compiled = None
        self._backend.release()

    def _compile(self, model: Any, **arguments: Any) -> None:
        model.compile(**arguments, **self._backend.compile_options())
        self._compiled = model

    def _place(self, arrays: Any) -> Any:
        """Under --api high they stay NumPy arrays, which is what a newcomer passes."""
        return arrays if self.settings.api is Api.HIGH else self._backend.place(arrays)


def _quantized_share(weights: list[Any]) -> float:
    """Of all the weights but the scales that quantizing has added."""
    own = [weight for weight in weights if not weight.name.endswith("_scale")]
    quantized: int = sum(math.prod(one.shape) for one in own if "int8" in str(one.dtype))
    total: int = sum(math.prod(one.shape) for one in own)
    return round(quantized / total, 3)


ADAPTER = KerasAdapter
