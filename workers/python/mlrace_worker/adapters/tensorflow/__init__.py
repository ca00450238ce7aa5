"""TensorFlow: eager, as a tf.function graph, or compiled with XLA."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable, ContextManager, Sequence

from ... import frameworks, precision, sources
from ...errors import UnsupportedError
from ...frameworks import Framework, tf_runtime
from ...imports import Layer
from ...messages import parse, parse_choice, switch
from ...models import ModelPart, Objective, Postprocess
from ...passes import Predictor
from ...primitives import Generation, Training, TrainingRecipe
from ...profiling import Note, Profile, keras_layers
from ...settings import Api, Settings
from ...step import Call, Case, Step, shapes_of
from ...techniques.greedy import generate_in_tensorflow
from ...techniques.keras_optimizer import make_adamw, summed_cross_entropy
from ...tensors import to_arrays
from ..common import keras_training
from ..common.generation import prompt_inputs, text_inputs
from ..model_adapter import ModelAdapter
from .modes import Compiler, Mode

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter


@dataclass(frozen=True)
class Options:
    """The catalogue's options of the TensorFlow stacks."""

    onednn: bool | None = switch()


class TensorFlowAdapter(ModelAdapter):
    """It runs tf-keras models, which is what transformers' TensorFlow classes are."""

    packages = ("tensorflow", "tf_keras", "transformers")

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        onednn = parse(Options, settings.options).onednn
        framework = tf_runtime.layer(settings, onednn, settings.mode == Mode.AUTOCLUSTER.value)
        variables = frameworks.transformers_variables(Framework.TENSORFLOW)
        return [
            framework.with_variables(TF_USE_LEGACY_KERAS="1", **variables),
            *sources.imports(settings.model_dir, Framework.TENSORFLOW),
        ]

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import TensorFlowRecipe

        return TensorFlowRecipe(settings)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        mode = parse_choice(Mode, "mode", settings.mode)
        frameworks.require_packages("tensorflow", "tf_keras", "transformers")
        spec = self.model_spec()
        if spec.part is ModelPart.TRAINING and self.source.objective is not Objective.CROSS_ENTROPY:
            raise UnsupportedError("TensorFlow trains an image encoder only in keras-tf and keras2")
        self.source.check(Framework.TENSORFLOW, spec)
        tf_runtime.start(settings, autocluster=mode is Mode.AUTOCLUSTER)
        self._compiler = Compiler(mode)
        self._strategy = tf_runtime.distribution_strategy(settings)
        with self._strategy.scope():
            self.model = self.source.load_tensorflow(spec)

    def prepare(self, case: Case) -> Step:
        with self._strategy.scope():
            step = super().prepare(case)
        self._compiler.begin_case()
        return step

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        import tensorflow as tf

        def forward_pass(inputs: dict[str, Any]) -> Any:
            output = self.model.call(inputs)
            if postprocess is None:
                return output
            return postprocess(output, inputs, tf.experimental.numpy)

        inputs = self.model.place_inputs(case.arrays())
        if self.settings.api is Api.LOW:
            call = self._compiler.build_call(forward_pass, inputs)
        else:
            model = self._as_keras_model(forward_pass)
            call = functools.partial(model.predict, inputs, case.batch, verbose=0)
        return Step(call, shapes_of(inputs))

    def predictor(self, case: Case) -> Predictor:
        call = self._compiler.compile(
            self.model.call,
            input_signature=[self.model.signature_like(case.arrays())],
            jit_compile=self._compiler.mode is Mode.XLA,
        )
        return Predictor(lambda batch: self.model.place_inputs(to_arrays(batch)), call)

    def train(self, recipe: TrainingRecipe) -> Training:
        import tensorflow as tf
        import tf_keras

        from ...techniques.tf_steps import TapeStep, logits_of, weighted_loss
        from .training import mirrored_call

        batches = [
            (self.model.place_inputs(to_arrays(inputs)), *map(tf.constant, targets))
            for inputs, targets in recipe.batches
        ]
        classifier = [tf.Variable(array) for array in recipe.classifier]
        weights = [*self.model.network.trainable_variables, *classifier]
        self.step_facts.update(
            trainable_parameters=sum(math.prod(weight.shape) for weight in weights),
            replicas=tf_runtime.count_replicas(weights[0]),
        )
        adamw = keras_training.adamw_settings(recipe.optimizer, self.settings.precision)
        optimizer = make_adamw(tf_keras, **adamw)

        def logits(inputs: dict[str, Any]) -> Any:
            return logits_of(self.model.call(inputs), classifier)

        def loss_of(inputs: dict[str, Any], *targets: Any) -> Any:
            return weighted_loss(logits(inputs), *targets)

        calls: list[Call]
        if self.settings.api is Api.HIGH:
            model = self._as_keras_model(logits, classifier)
            model.compile(optimizer, summed_cross_entropy(tf_keras), weighted_metrics=[])
            calls = [keras_training.fit_stepwise(tf_keras, model, batches)] * len(batches)
        elif self.settings.replicas > 1:
            tape = TapeStep(loss_of, weights, optimizer)
            calls = [mirrored_call(tape, self._compiler, one, self._strategy) for one in batches]
        else:
            tape = TapeStep(loss_of, weights, optimizer)
            calls = [self._compiler.build_call(tape.update, *batch) for batch in batches]
        named_weights = [(weight.name, weight) for weight in weights]
        return Training(calls, shapes_of(batches[0][0]), lambda: named_weights)

    def generate(self, case: Case) -> Generation:
        network, in_graph = self.model.network, self._compiler.mode is not Mode.EAGER
        if in_graph and not network.supports_xla_generation:
            raise UnsupportedError(f"{network.config.model_type} generates only in tf-eager")
        inputs = self.model.place_inputs(case.arrays())
        prompt = self.model.place_inputs(prompt_inputs(case, self.settings))

        def build_call(new_tokens: int) -> Call:
            def call(inputs: dict[str, Any]) -> Any:
                return generate_in_tensorflow(network, inputs, new_tokens)

            return self._compiler.build_call(call, inputs)

        def score(tokens: Any, kept: int) -> Any:
            return self.model.call(self.model.place_inputs(text_inputs(tokens)))[0, -kept:]

        return Generation(
            build_call, lambda _tokens: {"logits": self.model.call(prompt)[:, -1]}, score
        )

    def profile(self, call: Call) -> Profile:
        from ...profiling import tf_profile

        return tf_profile.record(call, self.settings.profile_dir)

    def watching(self, note: Note) -> ContextManager[None]:
        return keras_layers.watching(self.model.network, note)

    def seal(self, outputs: Any) -> dict[str, Any]:
        network = self.model.network
        weight = network.weights[0]
        return {
            "precision": precision.read_back(weight.dtype, network.compute_dtype),
            **tf_runtime.read_back(weight.device),
            **self.step_facts,
            **self._compiler.read_back(),
        }

    def release(self) -> None:
        self._compiler.release()

    def _as_keras_model(self, function: Callable[..., Any], own_weights: Sequence[Any] = ()) -> Any:
        """For `fit` and `predict`."""
        import tf_keras

        class Model(tf_keras.Model):  # type: ignore[misc]
            """Subclassed, since `function` need not work on symbolic tensors."""

            def call(self, inputs: dict[str, Any]) -> Any:
                return function(inputs)

        model = Model()
        model.parts = [self.model.network, *own_weights]  # Keras finds weights among attributes.
        return model


ADAPTER = TensorFlowAdapter
