"""What differs between the frameworks under Keras."""

from __future__ import annotations

import contextlib
import functools
from abc import ABC, abstractmethod
from typing import Any, ClassVar, ContextManager, cast

from ...errors import UnsupportedError
from ...frameworks import Framework, inductor, jax_runtime, tf_runtime, torch_runtime
from ...imports import Layer
from ...messages import unsupported_choice
from ...profiling import Profile
from ...settings import Api, Settings
from ...step import Call
from ...techniques import Use, keras_calls, keras_steps


class Backend(ABC):
    """One framework under Keras. `jit` is what `compile` is told; None leaves it to Keras."""

    framework: ClassVar[Framework]
    is_keras_2: ClassVar[bool] = False
    forward_function: ClassVar[Use]
    step_function: ClassVar[Use]
    has_sparse_gradients: ClassVar[bool] = False  # Which its AdamW gets wrong.

    def __init__(self, settings: Settings, asked_jit: bool | None) -> None:
        self.settings = settings
        self.jit = asked_jit
        if asked_jit is None and settings.api is Api.LOW:
            self.jit = self.compiles_by_default()

    def compiles_by_default(self) -> bool:
        return True

    @staticmethod
    @abstractmethod
    def layer(settings: Settings) -> Layer:
        """The import of the framework."""

    @abstractmethod
    def start(self) -> None:
        """Call before Keras computes anything."""

    def start_replicas(self) -> None:  # noqa: B027
        """Call after importing keras, and before building a model."""

    def scope(self) -> ContextManager[Any]:
        """Within which models and optimizers are made."""
        return contextlib.nullcontext()

    def compile_options(self) -> dict[str, Any]:
        return {} if self.jit is None else {"jit_compile": self.jit}

    def place(self, arrays: Any) -> Any:
        """A nest of NumPy arrays as tensors on the device."""
        import keras

        return keras.tree.map_structure(keras.ops.convert_to_tensor, arrays)

    def array_functions(self) -> Any:
        """The NumPy-like functions that work on its tensors."""
        import keras

        return keras.ops

    def train_calls(self, model: Any, batches: list[Any]) -> list[Call]:
        """For each batch, one `train_step` of a compiled model, which returns the loss."""
        step = self.step_function(model)
        return [functools.partial(step, batch) for batch in batches]

    @abstractmethod
    def named_scope(self, name: str) -> ContextManager[Any]:
        """The operators that are made within it have this name among their scopes."""

    @abstractmethod
    def profile(self, call: Call) -> Profile:
        """Makes one call under the framework's own profiler."""

    def weight_values(self, model: Any, weights: list[Any]) -> Any:
        """Yields the present value of each of the model's `weights`."""
        return (weight.numpy() for weight in weights)

    def count_replicas(self, weight: Any) -> int:
        return 1

    def require_generation(self) -> None:  # noqa: B027
        """Refuses a generation that would not run as asked."""

    def begin_case(self) -> None:  # noqa: B027
        """Call once the step is built."""

    @abstractmethod
    def seal(self, weight: Any, is_compiled: bool) -> dict[str, Any]:
        """The framework's keys of `effective`, for a model that has this weight."""

    def release(self) -> None:  # noqa: B027
        """Drops the case's compiled code."""


class JaxBackend(Backend):
    """Its replicas are keras.distribution's."""

    framework = Framework.JAX
    forward_function = Use(keras_calls.forward_on_jax)
    step_function = Use(keras_steps.StepOnJax)
    _step: keras_steps.StepOnJax | None = None

    @staticmethod
    def layer(settings: Settings) -> Layer:
        return jax_runtime.layer(settings)

    def start(self) -> None:
        jax_runtime.start(self.settings)

    def start_replicas(self) -> None:
        import keras

        keras.distribution.set_distribution(keras.distribution.DataParallel())

    def compile_options(self) -> dict[str, Any]:
        # Generation ignores jit_compile=False, and heeds only this.
        eagerly = {"run_eagerly": True} if self.jit is False else {}
        return {**super().compile_options(), **eagerly}

    def train_calls(self, model: Any, batches: list[Any]) -> list[Call]:
        import keras

        if distribution := keras.distribution.distribution():
            batches = keras.tree.map_structure(functools.partial(_shard, distribution), batches)
        self._step = step = self.step_function(model)
        return [functools.partial(step, batch) for batch in batches]

    def named_scope(self, name: str) -> ContextManager[Any]:
        import jax

        return cast("ContextManager[Any]", jax.named_scope(name))

    def profile(self, call: Call) -> Profile:
        from ...profiling import jax_profile

        return jax_profile.record(call, self.settings.profile_dir)

    def weight_values(self, model: Any, weights: list[Any]) -> Any:
        if self._step is not None:
            self._step.sync()
        model.jax_state_sync()  # While it runs, `fit` holds the weights apart from the model.
        # Copies, since a buffer that NumPy has seen cannot be donated.
        return (weight.value.copy() for weight in weights)

    def count_replicas(self, weight: Any) -> int:
        return len(weight.value.devices())

    def begin_case(self) -> None:
        jax_runtime.begin_case()

    def seal(self, weight: Any, is_compiled: bool) -> dict[str, Any]:
        import jax

        return jax_runtime.read_back(jax.devices()[0])

    def release(self) -> None:
        import jax

        jax.clear_caches()


def _shard(distribution: Any, array: Any) -> Any:
    import keras

    return keras.distribution.distribute_tensor(array, distribution.get_data_layout(array.shape))


class TorchBackend(Backend):
    """It is eager unless asked, as Keras itself keeps it, and has no replicas."""

    framework = Framework.TORCH
    forward_function = Use(keras_calls.forward_on_torch)
    step_function = Use(keras_steps.step_on_torch)

    def __init__(self, settings: Settings, asked_jit: bool | None) -> None:
        super().__init__(settings, asked_jit)
        if settings.replicas > 1:
            raise UnsupportedError("Keras's own training has replicas only on JAX and TensorFlow")

    def compiles_by_default(self) -> bool:
        return False

    @staticmethod
    def layer(settings: Settings) -> Layer:
        return torch_runtime.LAYER

    def start(self) -> None:
        if self.jit:
            inductor.start(self.settings)
        torch_runtime.start(self.settings)

    def named_scope(self, name: str) -> ContextManager[Any]:
        from ...profiling import torch_profile

        # A mark would break the compiled graph.
        return contextlib.nullcontext() if self.jit else torch_profile.scope(name)

    def profile(self, call: Call) -> Profile:
        from ...profiling import torch_profile

        return torch_profile.record(call)

    def require_generation(self) -> None:
        if self.jit:
            raise UnsupportedError("keras-hub always generates eagerly on PyTorch")

    def seal(self, weight: Any, is_compiled: bool) -> dict[str, Any]:
        effective = torch_runtime.read_back(weight.value.device)
        return {**effective, **inductor.seal()} if is_compiled else effective

    def release(self) -> None:
        if self.jit:
            inductor.reset()


class TensorFlowBackend(Backend):
    """Its replicas are MirroredStrategy's."""

    framework = Framework.TENSORFLOW
    forward_function = Use(keras_calls.forward_on_tensorflow)
    step_function = Use(keras_steps.step_on_tensorflow)
    has_sparse_gradients = True
    _strategy: Any = None

    def compiles_by_default(self) -> bool:
        return self.settings.replicas == 1  # XLA cannot compile across replicas.

    @staticmethod
    def layer(settings: Settings) -> Layer:
        # It imports Keras itself.
        return tf_runtime.layer(settings).with_variables(KERAS_BACKEND="tensorflow")

    def start(self) -> None:
        tf_runtime.start(self.settings)

    def start_replicas(self) -> None:
        self._strategy = tf_runtime.distribution_strategy(self.settings)

    def scope(self) -> ContextManager[Any]:
        return super().scope() if self._strategy is None else self._strategy.scope()

    def train_calls(self, model: Any, batches: list[Any]) -> list[Call]:
        strategy = self._strategy
        if strategy is not None:
            batches = [tf_runtime.distribute_batch(strategy, batch) for batch in batches]
        step = self.step_function(model, strategy)
        return [functools.partial(step, batch) for batch in batches]

    def named_scope(self, name: str) -> ContextManager[Any]:
        import tensorflow as tf

        return cast("ContextManager[Any]", tf.name_scope(name))

    def profile(self, call: Call) -> Profile:
        from ...profiling import tf_profile

        return tf_profile.record(call, self.settings.profile_dir)

    def count_replicas(self, weight: Any) -> int:
        return tf_runtime.count_replicas(self._variable(weight))

    def seal(self, weight: Any, is_compiled: bool) -> dict[str, Any]:
        return tf_runtime.read_back(self._variable(weight).device)

    def _variable(self, weight: Any) -> Any:
        """The tf.Variable, which Keras 3 wraps."""
        return weight if self.is_keras_2 else weight.value


class Keras2Backend(TensorFlowBackend):
    """Keras 2 is part of TensorFlow 2.15, and has neither keras.ops nor keras.tree."""

    is_keras_2 = True
    has_sparse_gradients = False

    def place(self, arrays: Any) -> Any:
        import tensorflow as tf

        return tf.nest.map_structure(tf.constant, arrays)

    def array_functions(self) -> Any:
        import tensorflow as tf

        return tf.experimental.numpy


# By the catalogue's `mode`.
_BACKENDS: dict[str, type[Backend]] = {
    "jax": JaxBackend,
    "tensorflow": TensorFlowBackend,
    "torch": TorchBackend,
    "keras2": Keras2Backend,
}


def find_backend(mode: str) -> type[Backend]:
    if mode not in _BACKENDS:
        raise unsupported_choice("mode", mode, _BACKENDS)
    return _BACKENDS[mode]
