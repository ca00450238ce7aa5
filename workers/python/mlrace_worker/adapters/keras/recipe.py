"""The recipe of a Keras contender."""

from __future__ import annotations

from ...errors import UnsupportedError
from ...frameworks import Framework, jax_runtime, tf_runtime, torch_runtime
from ...messages import parse
from ...models.keras_model import as_model
from ...recipes.writer import RecipeWriter
from ...settings import Settings
from ...techniques import Use
from . import Options
from .backends import find_backend

_OPTIMIZE = '''\
def optimize(model):
    """From a keras.Model to a function that makes one pass of it."""
    model.compile(jit_compile={jit})
    return {forward}
'''
_INFERENCE = """\
def place(arrays):
    inputs = {arranged}
    return keras.tree.map_structure(keras.ops.convert_to_tensor, inputs)


def prepare(case):
    model, own = load_plain(case.model_dir or MODEL), place(case.inputs)
    run = optimize(as_model(lambda inputs: output(model, inputs), [model]))

    def step(inputs=own):
        result = run(inputs)
        # mlrace compares feature maps with their channels first.
        return keras.ops.transpose(result, (0, 3, 1, 2)) if len(result.shape) == 4 else result

    step.place = place
    return step
"""


class KerasRecipe(RecipeWriter):
    """It chooses the backend, unless Keras has been imported before it."""

    framework = None
    title = "Keras"
    wait = "keras.ops.convert_to_numpy(step())"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        asked = parse(Options, settings.options).jit_compile
        self._backend = find_backend(settings.mode)(settings, asked)
        if self._backend.is_keras_2 or settings.precision.is_quantized:
            raise UnsupportedError("mlrace writes recipes for Keras 3, and not in int8")

    def interface(self) -> str:
        self.variables = {"KERAS_BACKEND": self._backend.framework.value}
        if self._backend.framework is Framework.TORCH:
            self.variables["KERAS_TORCH_DEVICE"] = self.settings.device.value
        self.before_loading = "".join(f"{line}\n" for line in self._configuration())
        forward = self.written(self._backend.forward_function, "model")
        return _OPTIMIZE.format(jit=self._backend.jit, forward=forward)

    def forward(self) -> str:
        self.holds(as_model)
        return self.output_function() + _INFERENCE.format(arranged=self.code.arranged)

    def predictor(self) -> str:
        return self.forward()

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
