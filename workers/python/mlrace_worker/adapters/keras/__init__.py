"""Keras 3 with keras-hub on any of its backends, and Keras 2 with keras-nlp; keras-cv in both."""

from __future__ import annotations

import contextlib
import functools
import math
import os
from typing import Any, Callable

from ... import generation, library, mirrors, precision, runtimes, stepwise, training
from ...errors import UnsupportedError
from .. import Case, ModelAdapter, Settings, Step, shapes_of

_STARTS = {
    "jax": runtimes.start_jax,
    "tensorflow": runtimes.start_tensorflow,
    "torch": runtimes.start_torch,
}


class KerasAdapter(ModelAdapter):
    packages = ("keras", "keras_hub", "keras_nlp", "keras_cv", "jax", "tensorflow", "torch")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(mode=(*_STARTS, "keras2"))
        self._is_keras_2 = settings.mode == "keras2"
        self._backend = "tensorflow" if self._is_keras_2 else settings.mode
        if self._backend == "torch" and settings.replicas > 1:
            raise UnsupportedError("Keras's own training has replicas only on JAX and TensorFlow")
        library.require_packages(self._backend, "keras")
        os.environ.update(KERAS_BACKEND=self._backend, KERAS_TORCH_DEVICE=settings.device)
        self._jit = self._choose_jit()
        if self._backend == "torch" and self._jit:
            runtimes.start_inductor(settings)
        _STARTS[self._backend](settings)
        import keras

        from .loader import load_backbone

        if self._is_keras_2 != keras.__version__.startswith("2."):
            raise UnsupportedError(f"this Python has Keras {keras.__version__}")
        keras.utils.set_random_seed(settings.seed)
        keras.mixed_precision.set_global_policy(precision.keras_policy(settings.precision))
        self._scope: Callable[[], Any] = contextlib.nullcontext
        if settings.replicas > 1 and self._backend == "jax":
            keras.distribution.set_distribution(keras.distribution.DataParallel())
        elif settings.replicas > 1:
            self._scope = mirrors.tensorflow_strategy(settings).scope
        with self._scope():
            self._backbone = load_backbone(settings)
        if settings.precision == "int8":
            self._backbone.quantize("int8")
        self._model: Any = None
        self._training: dict[str, Any] = {}

    def prepare(self, case: Case) -> Step:
        with self._scope():
            step = super().prepare(case)
        runtimes.begin_jax_case()
        return step

    def forward(self, case: Case) -> Step:
        from . import heads

        inputs = self._place(self._to_inputs(case.arrays()))
        model = self._compile(heads.hidden_state(self._backbone))
        if self.settings.api == "high":
            call = functools.partial(model.predict, inputs, case.batch, verbose=0)
        else:
            call = functools.partial(model.predict_on_batch, inputs)
        # transformers' feature maps have their channels first.
        return Step(
            call,
            shapes_of(case.inputs),
            evidence=lambda hidden: hidden.transpose(0, 3, 1, 2) if hidden.ndim == 4 else hidden,
        )

    def train(self, case: Case) -> Step:
        import keras

        from . import heads

        own, targets, head = training.split(case.arrays())
        if self.settings.regresses:
            targets = [targets[0].transpose(0, 2, 3, 1).copy()]
        batch = self._place((self._to_inputs(own), *targets))
        if self.settings.task == "lora":
            heads.enable_lora(self._backbone, self.settings.rank or 1)
            self._training["lora_layers"] = "query and value"
        model, loss = heads.trainee(self._backbone, head, self.settings)
        optimizer = training.keras_optimizer(keras, self.settings)
        self._compile(model, optimizer=optimizer, loss=loss, weighted_metrics=[])
        trainable = sum(math.prod(weight.shape) for weight in model.trainable_weights)
        self._training["trainable_parameters"] = trainable
        weights = model.weights if self.settings.task == "lora" else model.trainable_weights

        def named() -> Any:
            if self._backend == "jax":
                model.jax_state_sync()  # fit keeps the weights to itself.
            return ((weight.name, _copy_of(weight)) for weight in weights)

        call: Callable[[], Any] = functools.partial(model.train_on_batch, *batch)
        if self.settings.api == "high":
            call = stepwise.keras_fit(keras, model, batch)
        elif self.settings.replicas > 1 and self._backend == "tensorflow":
            if not self._is_keras_2:  # It cannot mirror the variables that it makes while tracing.
                optimizer.build(model.trainable_variables)
            call = _mirrored_step(model, batch)
        self._training["replicas"] = self._count_copies(weights[0])
        return training.step(call, named, shapes_of(own), self.settings)

    def generate(self, case: Case) -> Step:
        import numpy as np

        from . import heads
        from .loader import text_models

        if self._backend == "torch" and self._jit:
            raise UnsupportedError("keras-hub always generates eagerly on PyTorch")
        model = self._compile(
            heads.causal_lm(text_models(self.settings), self._backbone), sampler="greedy"
        )
        arrays = case.arrays()

        def bind(new_tokens: int) -> Callable[[], Any]:
            # It fills in whatever is padding.
            padded = {name: np.pad(a, ((0, 0), (0, new_tokens))) for name, a in arrays.items()}
            inputs = self._place(heads.to_inputs(self._backbone, padded))
            return lambda: model.generate(inputs, stop_token_ids=None)["token_ids"]

        def judge_by(_tokens: Any) -> dict[str, Any]:
            plain = heads.logits(self._backbone, (), self.settings)
            logits = plain.predict_on_batch(heads.to_inputs(self._backbone, arrays))
            return {"logits": logits[:, -1].copy()}

        return generation.step(case, bind, judge_by)

    def seal(self, outputs: Any) -> dict[str, Any]:
        weight = self._backbone.weights[-1]
        word = precision.read_back(self._backbone.variable_dtype, self._backbone.compute_dtype)
        is_quantized = any("int8" in str(weight.dtype) for weight in self._backbone.weights)
        jit = bool(self._model.jit_compile) and not self._model.run_eagerly
        effective = {"precision": "int8" if is_quantized else word, "jit_compile": jit}
        if self._backend == "torch":
            effective.update(runtimes.read_torch(weight.value.device))
            effective.update(runtimes.seal_inductor() if jit else {})
        elif self._backend == "jax":
            import jax

            effective.update(runtimes.read_jax(jax.devices()[0]))
        else:
            variable = weight if self._is_keras_2 else weight.value
            effective.update(runtimes.read_tensorflow(variable.device))
        if self.settings.on_gpu and (self.settings.task, self.settings.api) == ("forward", "low"):
            effective["copies_outputs"] = True  # predict_on_batch returns NumPy arrays.
        if self.settings.switch("jit_compile") and not jit:
            effective["compiled_graphs"] = 0  # Keras turns it off by itself, and only warns.
        return {**effective, **self._training}

    def release(self) -> None:
        self._model = None
        if self._backend == "torch" and self._jit:
            runtimes.reset_inductor()
        if self._backend == "jax":
            import jax

            jax.clear_caches()

    def _count_copies(self, weight: Any) -> int:
        if self._backend == "tensorflow":
            return mirrors.count_mirrors(weight if self._is_keras_2 else weight.value)
        return len(weight.value.devices()) if self._backend == "jax" else 1

    def _to_inputs(self, arrays: dict[str, Any]) -> Any:
        from . import heads
        from .loader import PICTURE_MODELS

        config = self.settings.config
        if config["model_type"] in PICTURE_MODELS:
            return PICTURE_MODELS[config["model_type"]].to_inputs(arrays, config)
        return heads.to_inputs(self._backbone, arrays)

    def _choose_jit(self) -> bool | None:
        """None leaves it to Keras, which keeps PyTorch eager too."""
        asked = self.settings.switch("jit_compile")
        if asked is not None or self.settings.api == "high":
            return asked
        # XLA cannot compile across TensorFlow's replicas.
        is_mirrored = self._backend == "tensorflow" and self.settings.replicas > 1
        return self._backend != "torch" and not is_mirrored

    def _compile(self, model: Any, **arguments: Any) -> Any:
        if self._jit is not None:
            arguments["jit_compile"] = self._jit
        if self._backend == "jax" and self._jit is False:
            arguments["run_eagerly"] = True  # Generation heeds only this.
        model.compile(**arguments)
        self._model = model
        return model

    def _place(self, arrays: Any) -> Any:
        """A newcomer passes NumPy arrays as they are."""
        import keras

        if self.settings.api == "high":
            return arrays
        if not self._is_keras_2:
            return keras.tree.map_structure(keras.ops.convert_to_tensor, arrays)
        import tensorflow as tf

        return tf.nest.map_structure(tf.constant, arrays)


def _mirrored_step(model: Any, batch: Any) -> Callable[[], Any]:
    """Keras 3's train_on_batch would give every replica the whole batch."""
    import tensorflow as tf

    strategy = model.distribute_strategy
    shares = mirrors.split_for(strategy, batch)

    def step(shares: Any) -> Any:
        model.reset_metrics()
        strategy.run(model.train_step, (shares,))
        return model.metrics[0].result()

    return functools.partial(tf.function(step), shares)


def _copy_of(weight: Any) -> Any:
    """JAX cannot donate a buffer that NumPy has seen."""
    value: Any = getattr(weight, "value", None)
    return value.copy() if hasattr(value, "sharding") else weight.numpy()


ADAPTER = KerasAdapter
