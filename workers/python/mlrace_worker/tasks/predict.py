"""The whole model, with its head, over one or several batches."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..models import ModelPart
from ..passes import step_over
from ..primitives import Primitives
from ..step import Case, Step
from .base import Task

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter


class Predict(Task):
    """mlrace reads the answers from its one output."""

    part = ModelPart.WHOLE

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        return step_over(adapter.predictor(case), case, adapter.on_gpu)

    def write_step(self, writer: RecipeWriter, case: Case) -> str:
        return writer.predictor()


TASK = Predict
