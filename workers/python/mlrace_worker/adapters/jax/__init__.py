"""JAX: the Flax model under jax.jit."""

from __future__ import annotations

from typing import Any, Callable, Iterator, Mapping

from ... import generation, library, mirrors, precision, runtimes, training
from .. import Case, ModelAdapter, Settings, Step, shapes_of


class JaxAdapter(ModelAdapter):
    packages = ("jax", "jaxlib", "flax", "optax", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(mode=("jit",), task=("forward", "train", "generate"), api=("low",))
        library.select_framework("jax", "flax")
        library.require_port(settings.model_dir, "Flax")
        runtimes.start_jax(settings)
        import jax

        from . import loader

        self._model = loader.build_model(settings)
        self._params = loader.load_params(self._model, settings)
        self._weight_type = jax.tree.leaves(self._params)[0].dtype
        self._traces = 0
        self._training: dict[str, Any] = {}

    def prepare(self, case: Case) -> Step:
        step = super().prepare(case)
        self._traces = 0
        runtimes.begin_jax_case()
        return step

    def forward(self, case: Case) -> Step:
        inputs = self._place(case.arrays())
        return Step(self._bind(self._call_model, inputs), shapes_of(inputs))

    def train(self, case: Case) -> Step:
        import jax
        import optax

        own, targets, head = training.split(case.arrays())
        inputs = self._place(own)
        statistics = self._params.get("batch_stats")
        weights = (self._params["params"] if statistics else self._params, jax.device_put(head))
        self._params = None  # Each step takes over the buffers of the last.
        self._training = {"trainable_parameters": sum(w.size for w in jax.tree.leaves(weights))}
        optimizer = optax.adamw(
            training.LEARNING_RATE,
            training.BETA_1,
            training.BETA_2,
            training.EPSILON,
            weight_decay=training.WEIGHT_DECAY,
        )
        scale = 1.0
        if self.settings.precision == "mixed-fp16":
            scale = training.LOSS_SCALE
            optimizer = optax.apply_if_finite(optax.chain(optax.scale(1 / scale), optimizer), 100)

        def scaled_loss(weights: Any, inputs: Any, labels: Any, label_weights: Any) -> Any:
            params, head = weights
            if statistics:
                params = {"params": params, "batch_stats": statistics}
            logits = self._call_model(params, inputs).astype("float32")
            if head:
                logits = training.pool(logits, jax.numpy.mean) @ head[0] + head[1]
            losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
            return scale * (losses * label_weights).sum()

        def update(weights: Any, moments: Any, *batch: Any) -> Any:
            loss, gradients = jax.value_and_grad(scaled_loss)(weights, *batch)
            changes, moments = optimizer.update(gradients, moments, weights)
            return optax.apply_updates(weights, changes), moments, loss / scale

        jitted = self._jit(update, donate_argnums=(0, 1))
        batch = (inputs, *jax.device_put(targets))
        moments = optimizer.init(weights)
        if self.settings.replicas > 1:
            copied, divided = mirrors.jax_shardings()
            weights, moments = jax.device_put((weights, moments), copied)
            batch = jax.device_put(batch, divided)
        self._training["replicas"] = mirrors.count_shards(batch[1])
        jax.block_until_ready((weights, moments, batch))

        def call() -> Any:
            nonlocal weights, moments
            weights, moments, loss = jitted(weights, moments, *batch)
            return loss.block_until_ready()  # All of a program's outputs become ready together.

        def named() -> Iterator[tuple[str, Any]]:
            # Copies, since a buffer that NumPy has seen cannot be donated.
            return ((str(path), w.copy()) for path, w in jax.tree.leaves_with_path(weights))

        return training.step(call, named, shapes_of(inputs), self.settings)

    def generate(self, case: Case) -> Step:
        import jax
        from transformers import FlaxGenerationMixin

        model = self._model
        inputs = self._place(case.arrays())

        def bind(new_tokens: int) -> Callable[[], Any]:
            # Flax insists on a stop token, so it gets one that no model has.
            config = generation.greedy(self.settings, new_tokens, eos_token_id=-1, min_length=None)

            # The base class's, since Whisper's own adds forced tokens.
            def call(params: Any, inputs: dict[str, Any]) -> Any:
                main, *others = sorted(inputs, key=lambda name: name != model.main_input_name)
                rest = {name: inputs[name] for name in others}
                return FlaxGenerationMixin.generate(
                    model, inputs[main], config, params=params, **rest
                ).sequences

            return self._bind(call, inputs)

        def judge_by(_tokens: Any) -> dict[str, Any]:
            prompt = self._place(generation.prompt_inputs(case, self.settings))
            last_logits = jax.jit(lambda *arguments: self._call_model(*arguments)[:, -1])
            return {"logits": last_logits(self._params, prompt)}

        return generation.step(case, bind, judge_by)

    def seal(self, outputs: Any) -> dict[str, Any]:
        return {
            "precision": precision.read_back(self._weight_type, self._model.dtype),
            "compiled_graphs": self._traces,
            **runtimes.read_jax(next(iter(outputs.devices()))),
            **self._training,
        }

    def release(self) -> None:
        import jax

        jax.clear_caches()

    def _place(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        import jax

        names = library.accepted(self._model.__call__, arrays)
        placed: dict[str, Any] = jax.device_put({name: arrays[name] for name in names})
        jax.block_until_ready(placed)
        return placed

    def _call_model(self, params: Any, inputs: dict[str, Any]) -> Any:
        return self._model(**inputs, params=params, train=False)[0]

    def _jit(self, function: Callable[..., Any], **options: Any) -> Any:
        """The arguments' shapes never change, so the first call's compilation is the only one."""
        import jax

        def counted(*arguments: Any) -> Any:
            self._traces += 1
            return function(*arguments)

        return jax.jit(counted, **options)

    def _bind(self, function: Callable[..., Any], inputs: dict[str, Any]) -> Callable[[], Any]:
        jitted, params = self._jit(function), self._params
        return lambda: jitted(params, inputs).block_until_ready()


ADAPTER = JaxAdapter
