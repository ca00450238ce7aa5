"""One forward pass, to the backbone's last hidden state."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..models import ModelPart
from ..primitives import Primitives
from ..step import Case, Step
from .base import Task

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter


class Forward(Task):
    """Its output is compared as it is."""

    part = ModelPart.BACKBONE

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        return adapter.forward(case)

    def write_step(self, writer: RecipeWriter, case: Case) -> str:
        return writer.forward()


TASK = Forward
