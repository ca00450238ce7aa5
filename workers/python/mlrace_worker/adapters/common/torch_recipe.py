"""What the recipes share that run a PyTorch model on another runtime."""

from __future__ import annotations

from typing import ClassVar

from ...frameworks import Framework
from ...models.torch_model import with_batched_experts
from ...recipes.writer import RecipeWriter

_INFERENCE = """\
def place(arrays):
    return {{name: {to_tensor}(arrays[name]) for name in {names!r}}}


def prepare(case):
    run, own = load(case.model_dir or MODEL), place(case.inputs)

    def step(inputs=own):
        return run(**inputs){finish}

    step.place = place
    return step
"""


class TorchElsewhereRecipe(RecipeWriter):
    """Its `optimize` gives a function of the model's inputs, which returns what `output` picks."""

    framework = Framework.TORCH
    to_tensor: ClassVar[str]
    finish: ClassVar[str] = ""  # What waits for a result.

    def forward(self) -> str:
        self.holds(with_batched_experts)
        return self.output_function() + _INFERENCE.format(
            to_tensor=self.to_tensor, names=self.input_names(), finish=self.finish
        )

    def predictor(self) -> str:
        return self.forward()
