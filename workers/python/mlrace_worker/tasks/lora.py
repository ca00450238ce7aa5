"""A training step in which only LoRA's matrices on the query and value layers train."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..step import Case, Step
from .train import Train

if TYPE_CHECKING:
    from ..adapters.model_adapter import ModelAdapter
    from ..sources.description import Description


class Lora(Train):
    """Everything else is frozen, the classifier included."""

    trains_all_weights = False

    def build_step(self, adapter: ModelAdapter, case: Case) -> Step:
        adapter.add_lora(adapter.settings.rank or 1)
        return super().build_step(adapter, case)

    def should_move(self, weight_name: str) -> bool:
        return "lora_" in weight_name  # As both PEFT and Keras name their matrices.

    def applies_to(self, model: Description) -> bool:
        return model.takes_lora


TASK = Lora
