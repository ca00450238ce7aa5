"""The recipe of a torchax contender."""

from __future__ import annotations

from ...models import ModelSpec
from ...techniques.jax_steps import configure_jax
from ...techniques.torch_elsewhere import on_jax
from ..common.torch_recipe import TorchElsewhereRecipe

_OPTIMIZE = '''\
def optimize(model):
    """From a torch.nn.Module to a function of its inputs, by name, that gives what `output` does.

    It takes JAX's arrays, and compiles anew for each shape, so pad texts to a few lengths.
    """
    configure_jax(str(HERE / "compile-cache"))
    weights, function = on_jax(with_batched_experts(model), output)
    run = jax.jit(function)
    return lambda **inputs: run(weights, inputs)
'''


class TorchaxRecipe(TorchElsewhereRecipe):
    """The weights are arguments of the compiled function, so that none is folded into it."""

    title = "torchax"
    to_tensor = "jax.device_put"
    finish = ".block_until_ready()"

    def interface(self) -> str:
        self.holds(configure_jax, on_jax)
        return _OPTIMIZE

    def spec(self) -> ModelSpec:
        return super().spec()._replace(attention="eager")
