"""The user's own model: a .py file that builds a PyTorch or Keras model, or a .keras file."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence

from ...errors import UnsupportedError
from ...frameworks import Framework
from ...models import ModelPart, ModelSpec, Objective
from ...models.named_outputs import NamedOutput
from ..base import Source

if TYPE_CHECKING:
    from ...library_calls.base import CallSettings, LibraryCall
    from ...models.head import Head
    from ...models.keras_model import KerasModel
    from ...models.model_code import ModelCode
    from ..description import Description
    from .definition import Definition

_OUTPUTS_FILE = "outputs.json"


class OwnModelSource(Source):
    """Its config names the user's `file`, and the weights beside it are a snapshot of that's."""

    model_type = "own_model"
    objective = Objective.MEAN_SQUARED_ERROR

    @functools.cached_property
    def _definition(self) -> Definition:
        from .definition import Definition

        config = self.config
        return Definition(Path(config["file"]), config["uses_keras"], config["seed"])

    @functools.cached_property
    def _outputs(self) -> list[NamedOutput]:
        """They were found with the snapshot, so that no worker runs the model while it loads."""
        saved = json.loads((self.path / _OUTPUTS_FILE).read_bytes())
        return [NamedOutput(name, tuple(shape)) for name, shape in saved]

    def snapshot(self) -> str:
        from . import weights

        model = self._definition.build()
        digest = weights.save(model, self.path)
        if hasattr(model, "requires_grad_") and not self.config["uses_keras"]:
            model.to("cpu").float().eval()
        (self.path / _OUTPUTS_FILE).write_text(json.dumps(self._definition.outputs(model)))
        return digest

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        from .describe import describe

        return describe(self._definition, self._in_torch(), self._outputs)

    def head(self) -> Head:
        from .head import describe

        return describe(self._definition, self._in_torch(), bool(self._outputs))

    def library_call(self, settings: CallSettings) -> LibraryCall:
        from .library_call import OwnModule

        return OwnModule(self._with_weights(), self._definition)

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

        return wrap(self._with_weights(), self._definition, spec.precision, bool(self._outputs))

    def load_keras(self, spec: ModelSpec) -> KerasModel:
        from .keras_loader import OwnKerasModel

        if not self.config["uses_keras"]:
            raise UnsupportedError("Keras cannot run a torch.nn.Module")
        return OwnKerasModel(
            self._with_weights(), self._definition, spec.precision, bool(self._outputs)
        )

    def write_loader(self, framework: Framework | None, spec: ModelSpec, pinned: bool) -> ModelCode:
        from . import loader_text

        if framework is not (None if self.config["uses_keras"] else Framework.TORCH):
            raise self._cannot("be loaded by a recipe, but in the library that it is written for")
        write = loader_text.in_keras if framework is None else loader_text.in_torch
        return write(self._definition, spec, bool(self._outputs))

    def _with_weights(self) -> Any:
        from . import weights

        return weights.load(self._definition.build(), self.path)

    def _in_torch(self) -> Any:
        return self.load_torch(ModelSpec())


SOURCE = OwnModelSource
