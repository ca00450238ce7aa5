"""One forward pass, to the scores of a seeded classifier."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..adapters.primitives import pool
from ..models import ModelPart
from ..step import Case, Step
from .base import Task
from .train import CLASSIFIER

if TYPE_CHECKING:
    from ..adapters.model_adapter import ModelAdapter


class Classify(Task):
    """Its output is small, so that handing it to the host costs next to nothing."""

    part = ModelPart.BACKBONE

    def build_step(self, adapter: ModelAdapter, case: Case) -> Step:
        inputs = dict(case.inputs)
        weight, bias = (adapter.constant(inputs.pop(name).to_numpy()) for name in CLASSIFIER)

        def scores(hidden: Any, _inputs: Any, xp: Any) -> Any:
            return xp.add(xp.matmul(pool(hidden, xp.mean), weight), bias)

        return adapter.forward(replace(case, inputs=inputs), scores)


TASK = Classify
