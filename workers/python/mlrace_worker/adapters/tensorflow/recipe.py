"""The recipe of a TensorFlow contender."""

from __future__ import annotations

from ...frameworks import Framework, tf_runtime
from ...recipes.writer import RecipeWriter
from . import TensorFlowAdapter
from .modes import Mode

_VARIABLES = ("TF_USE_LEGACY_KERAS", "TF_ENABLE_ONEDNN_OPTS", "TF_XLA_FLAGS")
_OPTIMIZE = '''\
def optimize(model, output=lambda model, inputs: model(**inputs)):
    """From a TensorFlow model of transformers to a function of its inputs, by name."""

    {decorator}def run(inputs):
        return output(model, inputs)

    return lambda **inputs: run(inputs)
'''
_INFERENCE = """\
def place(arrays):
    kinds = {{"f": {dtype!r}, "i": "int32"}}
    return {{name: tf.cast(arrays[name], kinds[arrays[name].dtype.kind]) for name in {names!r}}}


def prepare(case):
    run, own = optimize(load_plain(case.model_dir or MODEL), output), place(case.inputs)

    def step(inputs=own):
        return run(**inputs)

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
        decorator = f"@tf.function(jit_compile={mode is Mode.XLA}, reduce_retracing=True)\n    "
        return _OPTIMIZE.format(decorator="" if mode is Mode.EAGER else decorator)

    def forward(self) -> str:
        dtype = self.settings.precision.compute_dtype
        return self.output_function() + _INFERENCE.format(names=self.input_names(), dtype=dtype)

    def predictor(self) -> str:
        return self.forward()
