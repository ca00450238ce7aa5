"""The recipe of a JAX contender."""

from __future__ import annotations

from ...frameworks import Framework, jax_runtime
from ...primitives import TrainingRecipe
from ...recipes.writer import RecipeWriter
from ...techniques import Use, jax_steps
from ...techniques.greedy import generate_in_flax
from .training import adamw_settings

_OPTIMIZE = '''\
def optimize(model, output=lambda model, inputs: model(**inputs)):
    """From a Flax model of transformers to a function of its inputs, by name.

    It compiles anew for each shape, so pad texts to a few lengths, such as the powers of two.
    """{check}
    {configure}{fusion}

    @jax.jit
    def run(params, inputs):
        return output(functools.partial(model, params=params), inputs)

    return lambda **inputs: run(model.params, inputs)
'''
_OPTIMIZE_GENERATION = '''\
def optimize(model, end=None):
    """From a Flax model of transformers to `generate(new_tokens, **inputs)`, which is greedy.

    That returns the new tokens, and stops at the token `end`. It compiles anew for each shape and
    each `new_tokens`, so pad prompts to a few lengths; a decoder's on the left.
    """{check}
    {configure}{fusion}

    @functools.partial(jax.jit, static_argnums=2)
    def run(params, inputs, new_tokens):
        return generate_in_flax(model, params, inputs, new_tokens, end)

    return lambda new_tokens, **inputs: run(model.params, inputs, new_tokens)
'''
_OPTIMIZE_STEP = '''

def optimize_step(loss_of, **adamw):
    """An optimizer, and `update(weights, moments, *batch) -> (weights, moments, loss)`."""
    {configure}
    optimizer, update = adamw_update(loss_of, **adamw)
    return optimizer, jax.jit(update, donate_argnums=(0, 1))
'''
_INFERENCE = """\
def place(arrays):
    return jax.device_put({{name: arrays[name] for name in {names!r}}})


def prepare(case):
    run, own = optimize(load_plain(case.model_dir or MODEL), output), place(case.inputs)

    def step(inputs=own):
        return run(**inputs).block_until_ready()

    step.place = place
    return step
"""
_GENERATION = """\
def prepare(case):
    model = load_plain(case.model_dir or MODEL)
    generate = optimize(model)
    inputs = jax.device_put({{name: case.inputs[name] for name in {names!r}}})
    all_logits = jax.jit(lambda params, tokens: model(tokens, params=params)[0])

    def step(new_tokens={new_tokens}):
        return generate(new_tokens, **inputs).block_until_ready()

    step.score = lambda tokens, kept: all_logits(model.params, tokens)[0, -kept:]
    return step
"""
_TRAINING = """\
def place(arrays):
    inputs = {{name: arrays[name] for name in {names!r}}}
    return jax.device_put((inputs, arrays["labels"], arrays["label_weights"]))


def prepare(case):
    model, own = load_plain(case.model_dir or MODEL), place(case.inputs)
    params, batch_stats = split_variables(model.params)
    head = [one for name, one in case.inputs.items() if name.startswith("head_")]
    loss_of = cross_entropy(
        lambda params, inputs: output(functools.partial(model, params=params), inputs), batch_stats
    )
    optimizer, update = optimize_step(loss_of, **ADAMW)
    weights = (params, jax.device_put(head))
    moments = optimizer.init(weights)

    def step(batch=own):
        nonlocal weights, moments
        weights, moments, loss = update(weights, moments, *batch)
        return loss.block_until_ready()

    step.place = place
    return step
"""


class JaxRecipe(RecipeWriter):
    """Its `optimize` gives a compiled function."""

    framework = Framework.JAX
    title = "JAX"

    def interface(self) -> str:
        precision = jax_runtime.matmul_precision(self.settings)
        use = Use(jax_steps.configure_jax, matmul_precision=precision)
        text = _OPTIMIZE_GENERATION if self.generates else _OPTIMIZE
        text += _OPTIMIZE_STEP * ("ADAMW" in self.constants)
        fusion = ""
        if fuse := jax_runtime.attention_fusion(self.settings):
            call = self.written(fuse, "model")
            fusion, self.after_loading = f"\n    {call}", f"\n{call}" * ("ADAMW" in self.constants)
        configure = self.written(use, 'str(HERE / "compile-cache")')
        remedy = f"load the model with dtype=jax.numpy.{self.settings.precision.compute_dtype}"
        check = self.dtype_check("np.dtype(model.dtype).name", remedy)
        return text.format(configure=configure, fusion=fusion, check=check)

    def forward(self) -> str:
        return self.output_function() + _INFERENCE.format(names=self.input_names())

    def predictor(self) -> str:
        return self.forward()

    def generate(self) -> str:
        self.holds(generate_in_flax)
        return _GENERATION.format(names=self.input_names(), new_tokens=self.case.new_tokens)

    def train(self, recipe: TrainingRecipe) -> str:
        self.constants["ADAMW"] = adamw_settings(recipe.optimizer, self.settings.precision)
        self.holds(jax_steps.split_variables, jax_steps.cross_entropy, jax_steps.adamw_update)
        return self.output_function() + _TRAINING.format(names=self.input_names())
