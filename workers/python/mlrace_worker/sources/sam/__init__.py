"""Segment Anything: masks from an image and two points, or its image encoder alone for training."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Sequence

from ...frameworks import Framework
from ...models import ModelPart, ModelSpec, Objective
from ..transformers import TransformersSource

if TYPE_CHECKING:
    from ...models.keras_model import KerasModel
    from ...models.model_code import ModelCode
    from ...models.tf_model import TensorFlowModel
    from ..description import Description


class SamSource(TransformersSource):
    """A transformers checkpoint, but of several parts and with inputs of its own."""

    model_type = "sam"
    family = "segmenter"
    objective = Objective.MEAN_SQUARED_ERROR

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        from .describe import describe

        return describe(*self._without_weights())

    def resize_position_embeddings(self, weights: dict[str, Any]) -> None:
        from .torch_loader import resize_position_embeddings

        resize_position_embeddings(weights, self.transformers_config().vision_config)

    def load_torch(self, spec: ModelSpec) -> Any:
        from .torch_loader import select_part

        return select_part(super().load_torch(spec), spec.part)

    def load_tensorflow(self, spec: ModelSpec) -> TensorFlowModel:
        from ...models.tf_model import TensorFlowModel

        return TensorFlowModel(super().load_tensorflow(spec).network, output="pred_masks")

    def load_keras(self, spec: ModelSpec) -> KerasModel:
        from .keras_loader import load

        return load(self.path, spec)

    def write_loader(self, framework: Framework | None, spec: ModelSpec, pinned: bool) -> ModelCode:
        if framework is not Framework.TORCH:
            raise self._cannot("be loaded by a recipe, but in PyTorch")
        code = super().write_loader(framework, spec, pinned)._replace(input_names=None)
        if spec.part is ModelPart.TRAINING:
            return code._replace(load=code.load + ".vision_encoder")
        return code._replace(output="return model(**inputs).pred_masks")


SOURCE = SamSource
