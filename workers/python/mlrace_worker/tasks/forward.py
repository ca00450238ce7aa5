"""One forward pass, to the backbone's last hidden state."""

from __future__ import annotations

from ..models import ModelPart
from ..primitives import Primitives
from ..step import Case, Step
from .base import Task


class Forward(Task):
    """Its output is compared as it is."""

    part = ModelPart.BACKBONE

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        return adapter.forward(case)


TASK = Forward
