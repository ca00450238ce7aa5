"""A training step in which only LoRA's matrices on the query and value layers train."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..primitives import Primitives
from ..step import Case, Step
from .train import Train

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter
    from ..sources.description import Description


class Lora(Train):
    """Everything else is frozen, the classifier included."""

    trains_all_weights = False

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        adapter.add_lora(adapter.lora_rank)
        return super().build_step(adapter, case)

    def write_step(self, writer: RecipeWriter, case: Case) -> str:
        writer.add_lora()
        return super().write_step(writer, case)

    def should_move(self, weight_name: str) -> bool:
        return "lora_" in weight_name  # As both PEFT and Keras name their matrices.

    def applies_to(self, model: Description) -> bool:
        return model.takes_lora


TASK = Lora
