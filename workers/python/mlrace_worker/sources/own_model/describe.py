"""The size, inputs and training targets of an own model."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import torch

from ...data.preprocessor import SEQ
from ...models import ModelPart, torch_model
from ...models.named_outputs import NamedOutput
from ..description import Description, InputSpec
from .definition import EXAMPLE, Definition


def describe(definition: Definition, model: Any, outputs: Sequence[NamedOutput]) -> Description:
    """mlrace asks for each case's inputs, so these shapes only tell it how large they are."""
    arrays = definition.arrays(*EXAMPLE)
    with definition.users_code():
        output_for(arrays, model)  # So that a fault in the model is not blamed on each stack.
    inputs = {}
    for name, axes in definition.free_axes().items():
        extents = enumerate(arrays[name].shape)
        kept = [(axis, extent) for axis, extent in extents if "batch" not in axes.get(axis, "")]
        inputs[name] = InputSpec(tuple(SEQ if axis in axes else extent for axis, extent in kept))
    return Description(
        parameters=torch_model.count_parameters(model),
        config={"architecture": model.config.model_type},
        own_inputs=dict.fromkeys((ModelPart.BACKBONE, ModelPart.TRAINING), inputs),
        outputs=outputs,
    )


def output_for(arrays: dict[str, Any], model: Any) -> Any:
    with torch.no_grad():
        return model(**{name: torch_model.place(model, one) for name, one in arrays.items()})[0]


def with_targets(arrays: dict[str, Any], model: Any, seed: int) -> dict[str, Any]:
    shape = tuple(output_for(arrays, model).shape)
    return {**arrays, "targets": np.random.default_rng(seed).standard_normal(shape, "float32")}
