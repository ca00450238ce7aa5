"""One forward pass, to the backbone's last hidden state."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..models import ModelPart
from ..step import Case, Step
from .base import Task

if TYPE_CHECKING:
    from ..adapters.model_adapter import ModelAdapter


class Forward(Task):
    """Its output is compared as it is."""

    part = ModelPart.BACKBONE

    def build_step(self, adapter: ModelAdapter, case: Case) -> Step:
        return adapter.forward(case)


TASK = Forward
