"""What a built-in stack offers to the tasks."""

from __future__ import annotations

import functools
import math
from abc import abstractmethod
from typing import Any, ClassVar, ContextManager

from .. import sources
from ..arrays import to_tensor
from ..models import ModelSpec, Objective, Postprocess
from ..passes import Predictor
from ..primitives import Generation, Training, TrainingRecipe
from ..profiling import Note, main_output
from ..settings import Settings
from ..sources.base import Source
from ..step import Case, Step
from .base import Adapter, imported_versions


class ModelAdapter(Adapter):
    """Has the source load the model into its framework, and offers primitives on that model.

    The primitives are `forward`, `predictor`, `train`, `add_lora` and `generate`. They build a
    step, but do not call or compile it, and one that a stack does not override is refused as
    unsupported. An adapter asks neither which task nor which source it has.
    """

    keeps_channels_last: ClassVar[bool] = True  # Within the model.

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        # What the primitives have read back as they built the step, for `seal` to report.
        self.step_facts: dict[str, Any] = {}

    @functools.cached_property
    def source(self) -> Source:
        return sources.find(self.settings.model_dir, self.settings.trust_remote_code)

    @property
    def objective(self) -> Objective:
        return self.source.objective

    @property
    def lora_rank(self) -> int:
        return self.settings.rank or 1

    @property
    def on_gpu(self) -> bool:
        return self.settings.on_gpu

    def model_spec(self, attention: str | None = None) -> ModelSpec:
        """What to ask the source for."""
        settings = self.settings
        return ModelSpec(
            settings.task.part, settings.family, settings.precision, attention, settings.config
        )

    def prepare(self, case: Case) -> Step:
        return self.settings.task.build_step(self, case)

    def versions(self) -> dict[str, str]:
        return {**super().versions(), **imported_versions(self.source.packages)}

    @abstractmethod
    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        """One pass without gradients, and `postprocess` on its output, within the timed step.

        Feature maps come with their channels first.
        """

    def constant(self, array: Any) -> Any:
        """A NumPy array of floats, in a form that a `postprocess` can compute with."""
        return array

    def predictor(self, case: Case) -> Predictor:
        """The same pass, for batches like the case's but of any length."""
        raise self._lacks("pass over batches")

    def train(self, recipe: TrainingRecipe) -> Training:
        """Forward, loss, backward and an optimizer step, without dropout."""
        raise self._lacks("training")

    def add_lora(self, rank: int) -> None:
        """Adds LoRA's matrices to the query and value layers, at a scale of 1, before `train`."""
        raise self._lacks("LoRA")

    def generate(self, case: Case) -> Generation:
        """Greedy, with a key-value cache, and without stop tokens."""
        raise self._lacks("generation")

    def watching(self, note: Note) -> ContextManager[None]:
        """Within it, `note` hears of each module's outputs as a pass is traced or run."""
        raise self._lacks("view of its modules' outputs")

    def watch(self, case: Case) -> dict[str, Any]:
        outputs: dict[str, Any] = {}
        shapes: dict[str, list[int]] = {}

        def note(path: str, returned: Any) -> None:
            output = main_output(returned)
            if output is not None and path not in outputs:
                outputs[path] = output

        # One array, since that is all that a compiled step may return.
        def join_all(_output: Any, _inputs: Any, xp: Any) -> Any:
            shapes.update({path: list(one.shape) for path, one in outputs.items()})
            joined = xp.concatenate([xp.reshape(one, (-1,)) for one in outputs.values()])
            outputs.clear()  # A framework may trace the step again.
            return joined

        with self.watching(note):
            joined = to_tensor(self.forward(case, join_all).call()).to_numpy()
        arrays, start = {}, 0
        for path, shape in shapes.items():
            extents = [int(extent) for extent in shape]
            arrays[path] = joined[start : start + math.prod(extents)].reshape(extents)
            start += arrays[path].size
            if len(extents) == 4 and self.keeps_channels_last:
                arrays[f"{path}/as_in_torch"] = arrays[path].transpose(0, 3, 1, 2)
        return arrays
