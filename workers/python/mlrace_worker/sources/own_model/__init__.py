"""The user's own model: a .py file that builds a PyTorch or Keras model, or a .keras file."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence

from ...errors import UnsupportedError
from ...models import ModelPart, ModelSpec, Objective
from ..base import Source

if TYPE_CHECKING:
    from ...models.head import Head
    from ...models.keras_model import KerasModel
    from ..description import Description
    from .definition import Definition


class OwnModelSource(Source):
    """Its config names the user's `file`, and the weights beside it are a snapshot of that's."""

    model_type = "own_model"
    objective = Objective.MEAN_SQUARED_ERROR

    @functools.cached_property
    def _definition(self) -> Definition:
        from .definition import Definition

        config = self.config
        return Definition(Path(config["file"]), config["uses_keras"], config["seed"])

    def snapshot(self) -> str:
        from . import weights

        return weights.save(self._definition.build(), self.path)

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        from .describe import describe

        return describe(self._definition, self._in_torch())

    def head(self) -> Head:
        from .head import describe

        return describe(self._definition, self._in_torch())

    def free_axes(self) -> dict[str, dict[int, str]]:
        return self._definition.free_axes()

    def make_inputs(self, batch: int, seq: int, part: ModelPart) -> dict[str, Any]:
        from .describe import with_targets

        arrays = self._definition.arrays(batch, seq)
        if part is not ModelPart.TRAINING:
            return arrays
        return with_targets(arrays, self._in_torch(), self.config["seed"])

    def load_torch(self, spec: ModelSpec) -> Any:
        from .torch_loader import wrap

        return wrap(self._with_weights(), self._definition, spec.precision)

    def load_keras(self, spec: ModelSpec) -> KerasModel:
        from .keras_loader import OwnKerasModel

        if not self.config["uses_keras"]:
            raise UnsupportedError("Keras cannot run a torch.nn.Module")
        return OwnKerasModel(self._with_weights(), self._definition, spec.precision)

    def _with_weights(self) -> Any:
        from . import weights

        return weights.load(self._definition.build(), self.path)

    def _in_torch(self) -> Any:
        return self.load_torch(ModelSpec())


SOURCE = OwnModelSource
