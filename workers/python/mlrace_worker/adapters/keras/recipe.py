"""The recipe of a Keras contender."""

from __future__ import annotations

from ...frameworks import Framework, jax_runtime, tf_runtime, torch_runtime
from ...messages import parse
from ...models import Objective
from ...models.keras_model import as_model, use_policy
from ...precision import Precision
from ...primitives import TrainingRecipe
from ...recipes.writer import RecipeWriter
from ...settings import Settings
from ...techniques import Use
from ...techniques.keras_optimizer import make_adamw, summed_cross_entropy
from ..common.keras_training import adamw_settings
from . import Options, heads
from .backends import find_backend

_OPTIMIZE = '''\
def optimize(model):
    """From a keras.Model to a function that makes one pass of it."""
    {policy}model.compile(jit_compile={jit})
    return {forward}
'''
_OPTIMIZE_GENERATION = '''\
def optimize(model, sampler="greedy"):
    """Compiles a CausalLM for its `generate`, and returns it."""
    {policy}model.compile(sampler=sampler, {options})
    return model
'''
_OPTIMIZE_TRAINING = '''\
def optimize(model, **arguments):
    """Compiles a keras.Model for `fit`. Give it what else `compile` needs, such as `loss`."""
    {policy}own = {{"optimizer": make_adamw(keras, **ADAMW), "jit_compile": {jit}}}
    model.compile(**{{**own, **arguments}})
    return model


def optimize_step(model):
    """For your own loop: from an optimized model to a function from batch to loss.{sync}"""
    {build}return {step}
'''
_SYNC = "\n\n    Call its `sync()` before you use or save the model.\n    "
_INFERENCE = """\
def place(arrays):
    inputs = {arranged}
    return {to_tensors}, inputs)


def prepare(case):
    model, own = load_plain(case.model_dir or MODEL), place(case.inputs)
    run = optimize(as_model(lambda inputs: output(model, inputs), [model]))

    def step(inputs=own):
        result = run(inputs)
        # mlrace compares feature maps with their channels first.
        return {transpose}(result, (0, 3, 1, 2)) if len(result.shape) == 4 else result

    step.place = place
    return step
"""
_GENERATION = """\
def arrange(arrays):
    return {arranged}


def prepare(case):
    model = load(case.model_dir or MODEL)

    @functools.lru_cache(None)
    def with_room_for(new_tokens):  # Keras generates into the padding after the prompt.
        padding = ((0, 0), (0, new_tokens))
        inputs = arrange({{name: np.pad(one, padding) for name, one in case.inputs.items()}})
        return {to_tensors}, inputs)

    def step(new_tokens={new_tokens}):
        generated = model.generate(with_room_for(new_tokens), stop_token_ids=None)
        return generated["token_ids"][:, -new_tokens:]

    def score(tokens, kept):
        inputs = arrange({{"input_ids": tokens, "attention_mask": np.ones_like(tokens)}})
        return model.predict_on_batch(inputs)[0, -kept:]

    step.score = score
    return step
"""
_TRAINING = """\
def place(given):
    arrays = {{name: given[name] for name in {names!r}}}
    inputs = {arranged}
    return {to_tensors}, (inputs, {targets}))


def prepare(case):
    body, own = load_plain(case.model_dir or MODEL), place(case.inputs)
    model = as_model(lambda inputs: output(body, inputs), [body]){head}
    update = optimize_step(optimize(model, loss={loss}, weighted_metrics=[]))

    def step(batch=own):
        return update(batch)

    step.place = place
    return step
"""
_HEAD = """
    head = [one for name, one in case.inputs.items() if name.startswith("head_")]
    model = with_classifier(model, head, trainable={})"""

_IN_KERAS_3 = {
    "to_tensors": "keras.tree.map_structure(keras.ops.convert_to_tensor",
    "transpose": "keras.ops.transpose",
    "build": "model.optimizer.build(model.trainable_variables)\n    ",
    "wait": "keras.ops.convert_to_numpy(step())",
}
_IN_KERAS_2 = {
    "to_tensors": "tf.nest.map_structure(tf.constant",
    "transpose": "tf.transpose",
    "build": "",
    "wait": "np.asarray(step())",
}


class KerasRecipe(RecipeWriter):
    """It chooses the backend, unless Keras has been imported before it."""

    framework = None
    title = "Keras"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        asked = parse(Options, settings.options).jit_compile
        self._backend = find_backend(settings.mode)(settings, asked)
        self._words = _IN_KERAS_2 if self._backend.is_keras_2 else _IN_KERAS_3
        self.wait = self._words["wait"]

    def interface(self) -> str:
        self.variables = {"KERAS_BACKEND": self._backend.framework.value}
        if self._backend.framework is Framework.TORCH:
            self.variables["KERAS_TORCH_DEVICE"] = self.settings.device.value
        self.before_loading = "".join(f"{line}\n" for line in self._configuration())
        precision, policy = self.settings.precision, ""
        if precision.is_mixed:
            policy = self.written(Use(use_policy, precision.keras_policy), "model") + "\n    "
        if precision is Precision.INT8:
            policy = 'model.quantize("int8")\n    '
        text = _OPTIMIZE_GENERATION if self.generates else _OPTIMIZE
        options = self._backend.compile_options()
        return (_OPTIMIZE_TRAINING if "ADAMW" in self.constants else text).format(
            **self._words,
            options=", ".join(f"{name}={value}" for name, value in options.items()),
            policy=policy,
            sync=_SYNC * (self._backend.framework is Framework.JAX),
            jit=self._backend.jit,
            forward=self.written(self._backend.forward_function, "model"),
            step=self.written(self._backend.step_function, "model"),
        )

    def forward(self) -> str:
        self.holds(as_model)
        step = _INFERENCE.format(**self._words, arranged=self.code.arranged)
        return self.output_function() + step

    def predictor(self) -> str:
        return self.forward()

    def generate(self) -> str:
        return _GENERATION.format(
            **self._words, arranged=self.code.arranged, new_tokens=self.case.new_tokens
        )

    def train(self, recipe: TrainingRecipe) -> str:
        adamw = adamw_settings(recipe.optimizer, self.settings.precision)
        self.constants["ADAMW"] = {**adamw, "dense": self._backend.has_sparse_gradients}
        self.holds(as_model, make_adamw, summed_cross_entropy, heads.with_classifier)
        loss, targets = "summed_cross_entropy(keras)", 'given["labels"], given["label_weights"]'
        if recipe.objective is Objective.MEAN_SQUARED_ERROR:
            is_map = recipe.batches[0].targets[0].ndim == 4
            targets = 'np.moveaxis(given["targets"], 1, -1)' if is_map else 'given["targets"]'
            loss = "keras.losses.MeanSquaredError()"
        return self.output_function() + _TRAINING.format(
            **self._words,
            names=list(recipe.batches[0].inputs),
            arranged=self.code.arranged,
            targets=targets,
            head=_HEAD.format(recipe.trains_all_weights) if recipe.classifier else "",
            loss=loss,
        )

    def add_lora(self) -> None:
        from ...techniques.keras_lora import enable_lora

        use = Use(enable_lora, self.settings.rank or 1)
        self.after_loading = "\n" + self.written(use, "backbone")

    def _configuration(self) -> list[str]:
        settings, cache = self.settings, 'str(HERE / "compile-cache")'
        if self._backend.framework is Framework.TENSORFLOW:
            return [self.written(tf_runtime.configuration(settings))]
        if self._backend.framework is Framework.JAX:
            from ...techniques.jax_steps import configure_jax

            return [self.written(Use(configure_jax, jax_runtime.matmul_precision(settings)), cache)]
        from ...techniques.torch_calls import configure_inductor

        lines = [self.written(Use(configure_inductor), cache)] if self._backend.jit else []
        return lines + [self.written(torch_runtime.cuda_settings(settings))] * settings.on_gpu
