"""The recipe of an ExecuTorch contender."""

from __future__ import annotations

from ...techniques.torch_elsewhere import OnExecuTorch, use_executorch_threads
from ..common.torch_recipe import TorchElsewhereRecipe

_OPTIMIZE = '''\
def optimize(model):
    """From a torch.nn.Module to a function of its inputs, by name, that gives what `output` does.

    Each new shape takes seconds to lower, so pad texts to a few lengths.
    """
    use_executorch_threads({threads})
    run = OnExecuTorch(with_batched_experts(model), output)
    return lambda **inputs: run(inputs)
'''


class ExecuTorchRecipe(TorchElsewhereRecipe):
    """It keeps no compiled code, since a program holds the weights."""

    title = "ExecuTorch"
    to_tensor = "torch.tensor"

    def interface(self) -> str:
        self.holds(use_executorch_threads, OnExecuTorch)
        return _OPTIMIZE.format(threads=self.settings.threads)
