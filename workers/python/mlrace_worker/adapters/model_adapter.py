"""What a built-in stack offers to the tasks."""

from __future__ import annotations

import functools
from abc import abstractmethod
from typing import Any

from .. import sources
from ..errors import UnsupportedError
from ..models import ModelSpec, Postprocess
from ..passes import Predictor
from ..settings import Settings
from ..sources.base import Source
from ..step import Case, Step
from .base import Adapter, imported_versions
from .primitives import Generation, Training, TrainingRecipe


class ModelAdapter(Adapter):
    """Has the source load the model into its framework, and offers primitives on that model.

    The primitives are `forward`, `predictor`, `train`, `add_lora` and `generate`. They build a
    step, but do not call or compile it, and one that a stack does not override is refused as
    unsupported. An adapter asks neither which task nor which source it has.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        # What the primitives have read back as they built the step, for `seal` to report.
        self.step_facts: dict[str, Any] = {}

    @functools.cached_property
    def source(self) -> Source:
        return sources.find(self.settings.model_dir, self.settings.trust_remote_code)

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

    def _lacks(self, primitive: str) -> UnsupportedError:
        return UnsupportedError(f"the {self.settings.adapter} adapter has no {primitive}")
