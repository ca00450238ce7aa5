"""One forward pass, to the scores of a seeded classifier."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..models import ModelPart
from ..primitives import Primitives, pool
from ..step import Case, Step
from .base import Task
from .train import CLASSIFIER


class Classify(Task):
    """Its output is small, so that handing it to the host costs next to nothing."""

    part = ModelPart.BACKBONE

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        inputs = dict(case.inputs)
        weight, bias = (adapter.constant(inputs.pop(name).to_numpy()) for name in CLASSIFIER)

        def scores(hidden: Any, _inputs: Any, xp: Any) -> Any:
            return xp.add(xp.matmul(pool(hidden, xp.mean), weight), bias)

        return adapter.forward(replace(case, inputs=inputs), scores)


TASK = Classify
