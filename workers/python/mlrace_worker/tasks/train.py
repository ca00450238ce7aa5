"""Forward, loss, backward and an optimizer step, on the case's batch or on each of its batches."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, Any, ClassVar, Mapping

from ..arrays import to_tensor
from ..models import ModelPart, Objective
from ..passes import in_turn
from ..primitives import AdamW, Primitives, TrainingBatch, TrainingRecipe
from ..step import Case, Step
from ..tensors import Tensor
from .base import Task

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter

_OPTIMIZER = AdamW(
    learning_rate=1e-5,
    beta_1=0.9,
    beta_2=0.999,
    # Keras adds it before the bias correction, and the others after. One this small makes their
    # steps equal all the same.
    epsilon=1e-10,
    weight_decay=0.01,
    # The usual start is so high that the first steps overflow, and are skipped.
    fp16_loss_scale=256.0,
)

# What mlrace sends beside the model's own inputs.
_TARGETS = ("labels", "label_weights", "targets")
CLASSIFIER = ("head_weight", "head_bias")


class Train(Task):
    """mlrace compares the loss, and tells from the weights' checksums which of them have moved."""

    part = ModelPart.TRAINING
    trains_all_weights: ClassVar[bool] = True

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        training = adapter.train(self._recipe(case, adapter.objective))

        def loss_and_checksums(loss: Any) -> dict[str, Any]:
            trained: list[int] = []
            frozen: list[int] = []
            for name, weight in training.named_weights():
                checksums = trained if self.should_move(name) else frozen
                checksums.append(zlib.crc32(to_tensor(weight).data))
            return {"loss": loss, "trained_weights": trained, "frozen_weights": frozen}

        call = in_turn(training.calls)
        return Step(call, training.shapes, to_compare=loss_and_checksums, repeats=training.repeats)

    def write_step(self, writer: RecipeWriter, case: Case) -> str:
        return writer.train(self._recipe(case, writer.source.objective))

    def should_move(self, weight_name: str) -> bool:
        """By name, and not by the framework's own flag, which is what is being checked."""
        return True

    def _recipe(self, case: Case, objective: Objective) -> TrainingRecipe:
        given = case.inputs
        is_regression = objective is Objective.MEAN_SQUARED_ERROR
        return TrainingRecipe(
            batches=[_batch_of(batch) for batch in case.batches or [given]],
            classifier=[given[name].to_numpy() for name in CLASSIFIER if name in given],
            objective=objective,
            optimizer=_OPTIMIZER._replace(weight_decay=0) if is_regression else _OPTIMIZER,
            trains_all_weights=self.trains_all_weights,
        )


def _batch_of(given: Mapping[str, Tensor]) -> TrainingBatch:
    return TrainingBatch(
        {name: given[name] for name in given if name not in _TARGETS + CLASSIFIER},
        [given[name].to_numpy() for name in _TARGETS if name in given],
    )


TASK = Train
