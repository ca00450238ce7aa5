"""TensorFlow: eager, as a tf.function graph, or compiled with XLA."""

from __future__ import annotations

import functools
import math
import os
from typing import Any, Callable, Mapping

from ... import generation, library, mirrors, precision, runtimes, stepwise, training
from ...errors import UnsupportedError
from .. import Case, ModelAdapter, Settings, Step, shapes_of


class TensorFlowAdapter(ModelAdapter):
    packages = ("tensorflow", "tf_keras", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(
            mode=("eager", "function", "xla", "autocluster"),
            task=("forward", "train", "generate"),
        )
        if settings.regresses and settings.task == "train":
            raise UnsupportedError("TensorFlow trains an image encoder only in keras-tf and keras2")
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
        library.select_framework("tensorflow", "tf_keras")
        library.require_port(settings.model_dir, "TF")
        runtimes.start_tensorflow(settings)
        from .loader import load_model

        self._strategy = mirrors.tensorflow_strategy(settings)
        with self._strategy.scope():
            self._model = load_model(settings)
        switches = library.accepted(self._model.call, ("use_cache", "use_mems"))
        self._switches = dict.fromkeys([*switches, "training"], False)
        self._functions: list[Any] = []
        self._training: dict[str, Any] = {}

    def prepare(self, case: Case) -> Step:
        with self._strategy.scope():
            step = super().prepare(case)
        if self.settings.mode == "autocluster":
            runtimes.begin_clustered_case()
        return step

    def forward(self, case: Case) -> Step:
        inputs = self.place(case.arrays())
        if self.settings.api == "low":
            return Step(self._bind(self.call_model, inputs), shapes_of(inputs))
        model = self._as_keras_model(self.call_model)
        return Step(
            functools.partial(model.predict, inputs, case.batch, verbose=0), shapes_of(inputs)
        )

    def train(self, case: Case) -> Step:
        import tensorflow as tf
        import tf_keras

        own, targets, head_arrays = training.split(case.arrays())
        inputs = self.place(own)
        head = [tf.Variable(array) for array in head_arrays]
        weights = [*self._model.trainable_variables, *head]
        self._training = {
            "trainable_parameters": sum(math.prod(w.shape) for w in weights),
            "replicas": mirrors.count_mirrors(weights[0]),
        }
        optimizer = training.keras_optimizer(tf_keras, self.settings)

        def logits(inputs: dict[str, Any]) -> Any:
            outputs = tf.cast(self.call_model(inputs), tf.float32)
            return training.pool(outputs, tf.reduce_mean) @ head[0] + head[1] if head else outputs

        def differentiate(inputs: dict[str, Any], labels: Any, label_weights: Any) -> Any:
            is_scaled = hasattr(optimizer, "get_scaled_loss")
            with tf.GradientTape() as tape:
                losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits(inputs))
                loss = tf.reduce_sum(losses * label_weights)
                scaled = optimizer.get_scaled_loss(loss) if is_scaled else loss
            gradients = tape.gradient(scaled, weights, unconnected_gradients="zero")
            # AdamW updates every row anyway, and XLA cannot size an embedding's sparse gradient.
            gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
            return loss, optimizer.get_unscaled_gradients(gradients) if is_scaled else gradients

        def update(*batch: Any, differentiate: Callable[..., Any] = differentiate) -> Any:
            loss, gradients = differentiate(*batch)
            optimizer.apply_gradients(zip(gradients, weights))
            return loss

        batch = (inputs, *map(tf.constant, targets))
        call: Callable[[], Any]
        if self.settings.api == "high":
            model = self._as_keras_model(logits, head)
            loss = tf_keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="sum")
            model.compile(optimizer, loss, weighted_metrics=[])
            call = stepwise.keras_fit(tf_keras, model, batch)
        else:
            getattr(optimizer, "inner_optimizer", optimizer).build(weights)  # Or it traces twice.
            if self.settings.replicas > 1:
                call = self._bind_mirrored(update, differentiate, batch)
            else:
                call = self._bind(update, *batch)
        named = [(weight.name, weight) for weight in weights]
        return training.step(call, lambda: named, shapes_of(inputs), self.settings)

    def generate(self, case: Case) -> Step:
        import tensorflow as tf
        from transformers import TFGenerationMixin

        model = self._model
        if self.settings.mode != "eager" and not model.supports_xla_generation:
            raise UnsupportedError(f"{model.config.model_type} generates only in tf-eager")
        inputs = self.place(case.arrays())
        model.generation_config = generation.greedy(self.settings, 1)

        prompt = self.place(generation.prompt_inputs(case, self.settings))

        def first_token(prompt: dict[str, Any]) -> Any:
            return tf.argmax(self.call_model(prompt)[:, -1:], axis=-1)

        def bind(new_tokens: int) -> Callable[[], Any]:
            if new_tokens == 1 and self.settings.mode != "eager":
                return self._bind(first_token, prompt)  # In a graph, generate fails on one token.
            config = generation.greedy(self.settings, new_tokens)

            # The base class's, since Whisper's own adds forced tokens.
            def call(inputs: dict[str, Any]) -> Any:
                return TFGenerationMixin.generate(model, generation_config=config, **inputs)

            return self._bind(call, inputs)

        def judge_by(_tokens: Any) -> dict[str, Any]:
            return {"logits": self.call_model(prompt)[:, -1]}

        return generation.step(case, bind, judge_by)

    def seal(self, outputs: Any) -> dict[str, Any]:
        weight = self._model.weights[0]
        return {
            "precision": precision.read_back(weight.dtype, self._model.compute_dtype),
            **runtimes.read_tensorflow(weight.device),
            **self._training,
            **(runtimes.read_tf_function(self._functions[-1]) if self._functions else {}),
            **(runtimes.read_clusters() if self.settings.mode == "autocluster" else {}),
        }

    def release(self) -> None:
        self._functions.clear()

    @property
    def weights(self) -> Any:
        return self._model.weights

    def place(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        import tensorflow as tf

        def cast(array: Any) -> Any:
            return tf.cast(array, self._model.compute_dtype if array.dtype.kind == "f" else "int32")

        return {name: cast(arrays[name]) for name in library.accepted(self._model.call, arrays)}

    def call_model(self, inputs: dict[str, Any]) -> Any:
        outputs = self._model(**inputs, **self._switches)
        return outputs["pred_masks"] if self.settings.family == "segmenter" else outputs[0]

    def _bind(self, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        """A call returns once its outputs are ready on the CPU, or queued on a GPU."""
        import tensorflow as tf

        if self.settings.mode != "eager":
            function = tf.function(
                function,
                # A fixed signature makes another trace impossible.
                input_signature=tf.nest.map_structure(tf.TensorSpec.from_tensor, arguments),
                jit_compile=self.settings.mode == "xla",
            )
            self._functions.append(function)
        return functools.partial(function, *arguments)

    def _bind_mirrored(
        self, update: Callable[..., Any], differentiate: Callable[..., Any], batch: Any
    ) -> Callable[[], Any]:
        """XLA cannot compile across replicas, so it gets each one's passes without the update."""
        import tensorflow as tf

        strategy, mode = self._strategy, self.settings.mode
        if mode == "xla":
            differentiate = tf.function(differentiate, jit_compile=True)

        def step(*shares: Any) -> Any:
            losses = strategy.run(lambda *own: update(*own, differentiate=differentiate), shares)
            return strategy.reduce("sum", losses, axis=None)

        whole = step if mode == "eager" else tf.function(step)
        if mode != "eager":
            self._functions.append(differentiate if mode == "xla" else whole)
        return functools.partial(whole, *mirrors.split_for(strategy, batch))

    def _as_keras_model(self, function: Callable[..., Any], head: Any = ()) -> Any:
        import tf_keras

        class Model(tf_keras.Model):  # type: ignore[misc]
            def call(self, inputs: dict[str, Any]) -> Any:
                return function(inputs)

        model = Model()
        model.parts = [self._model, *head]
        return model


ADAPTER = TensorFlowAdapter
