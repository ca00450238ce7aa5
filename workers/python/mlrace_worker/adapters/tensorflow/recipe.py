"""The recipe of a TensorFlow contender."""

from __future__ import annotations

from ...frameworks import Framework, tf_runtime
from ...primitives import TrainingRecipe
from ...recipes.writer import RecipeWriter
from ...techniques.greedy import generate_in_tensorflow
from ...techniques.keras_optimizer import make_adamw
from ..common.keras_training import adamw_settings
from . import TensorFlowAdapter
from .modes import Mode

_VARIABLES = ("TF_USE_LEGACY_KERAS", "TF_ENABLE_ONEDNN_OPTS", "TF_XLA_FLAGS")
_OPTIMIZE = '''\
def optimize(model, output=lambda model, inputs: model(**inputs)):
    """From a TensorFlow model of transformers to a function of its inputs, by name."""{check}

    {decorator}def run(inputs):
        return output(model, inputs)

    return lambda **inputs: run(inputs)
'''
_OPTIMIZE_GENERATION = '''\
def optimize(model, end=None):
    """From a TensorFlow model of transformers to `generate(new_tokens, **inputs)`, which is greedy.

    That returns the new tokens, and stops at the token `end`. Pad a decoder's prompts on the left.
    """{check}

    {decorator}def run(inputs, new_tokens):
        return generate_in_tensorflow(model, inputs, new_tokens, end)

    return lambda new_tokens, **inputs: run(inputs, new_tokens)
'''
_OPTIMIZE_STEP = '''

def optimize_step(loss_of, weights, **adamw):
    """A function that takes a batch, trains `weights` on `loss_of(*batch)`, and returns that."""
    tape = TapeStep(loss_of, weights, make_adamw(tf_keras, **{{**ADAMW, **adamw}}))

    {decorator}def step(*batch):
        return tape.update(*batch)

    return step
'''
_INPUTS = """\
def inputs_in(arrays):
    kinds = {{"f": {dtype!r}, "i": "int32"}}
    return {{name: tf.cast(arrays[name], kinds[arrays[name].dtype.kind]) for name in {names!r}}}


"""
_INFERENCE = """\
def prepare(case):
    run, own = optimize(load_plain(case.model_dir or MODEL), output), inputs_in(case.inputs)

    def step(inputs=own):
        return run(**inputs)

    step.place = inputs_in
    return step
"""
_GENERATION = """\
def prepare(case):
    model, inputs = load_plain(case.model_dir or MODEL), inputs_in(case.inputs)
    generate = optimize(model)

    def step(new_tokens={new_tokens}):
        return generate(new_tokens, **inputs)

    step.score = lambda tokens, kept: model(tf.cast(tokens, "int32"), use_cache=False)[0][0, -kept:]
    return step
"""
_TRAINING = """\
def place(arrays):
    return inputs_in(arrays), tf.constant(arrays["labels"]), tf.constant(arrays["label_weights"])


def prepare(case):
    model, own = load_plain(case.model_dir or MODEL), place(case.inputs)
    head = [tf.Variable(one) for name, one in case.inputs.items() if name.startswith("head_")]

    def loss_of(inputs, *targets):
        return weighted_loss(logits_of(output(model, inputs), head), *targets)

    update = optimize_step(loss_of, [*model.trainable_variables, *head])

    def step(batch=own):
        return update(*batch)

    step.place = place
    return step
"""


class TensorFlowRecipe(RecipeWriter):
    """Its `optimize` gives a tf.function."""

    framework = Framework.TENSORFLOW
    title = "TensorFlow"
    wait = "step().numpy()"

    def interface(self) -> str:
        mode = Mode(self.settings.mode)
        variables = TensorFlowAdapter.imports(self.settings)[0].variables
        self.variables = {name: variables[name] for name in _VARIABLES if name in variables}
        configuration = tf_runtime.configuration(self.settings, mode is Mode.AUTOCLUSTER)
        self.before_loading = f"{self.written(configuration)}\n"
        trains = "ADAMW" in self.constants
        # As the worker traces each.
        relaxed = "" if trains or self.generates else ", reduce_retracing=True"
        decorator = f"@tf.function(jit_compile={mode is Mode.XLA}{relaxed})\n    "
        text = (_OPTIMIZE_GENERATION if self.generates else _OPTIMIZE) + _OPTIMIZE_STEP * trains
        remedy = f"set the global policy to {self.settings.precision.keras_policy}, then load it"
        check = self.dtype_check("model.compute_dtype", remedy)
        return text.format(decorator="" if mode is Mode.EAGER else decorator, check=check)

    def forward(self) -> str:
        return self.output_function() + self._inputs(self.input_names()) + _INFERENCE

    def predictor(self) -> str:
        return self.forward()

    def generate(self) -> str:
        self.holds(generate_in_tensorflow)
        inputs = self._inputs(self.input_names())
        return inputs + _GENERATION.format(new_tokens=self.case.new_tokens)

    def train(self, recipe: TrainingRecipe) -> str:
        from ...techniques import tf_steps

        self.constants["ADAMW"] = adamw_settings(recipe.optimizer, self.settings.precision)
        self.holds(make_adamw, tf_steps.TapeStep, tf_steps.logits_of, tf_steps.weighted_loss)
        # Given the labels, the model would return its own loss.
        names = [one for one in self.input_names() if one in recipe.batches[0].inputs]
        return self.output_function() + self._inputs(names) + _TRAINING

    def _inputs(self, names: list[str]) -> str:
        return _INPUTS.format(names=names, dtype=self.settings.precision.compute_dtype)
