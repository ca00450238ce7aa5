"""A transformers checkpoint: config.json and safetensors weights."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Mapping, Sequence

from ... import library_calls
from ...errors import UnsupportedError
from ...frameworks import Framework, keras_library
from ...imports import Layer
from ...models import ModelPart, ModelSpec
from ..base import Source
from . import auto_classes, head_kinds, whole_model

if TYPE_CHECKING:
    from ...library_calls.base import CallSettings, LibraryCall
    from ...models.head import Head
    from ...models.keras_model import KerasModel
    from ...models.model_code import ModelCode
    from ...models.tf_model import TensorFlowModel
    from ..description import Description

_LIBRARIES = {
    Framework.TORCH: Layer(
        ["transformers.modeling_utils", "transformers.models.auto.modeling_auto"]
    ),
    Framework.TENSORFLOW: Layer(["transformers.modeling_tf_utils"]),
    Framework.JAX: Layer(["transformers.modeling_flax_utils"]),
}


class TransformersSource(Source):
    """Any model that transformers knows, or that brings its own code."""

    can_stream = True

    @classmethod
    def recognises(cls, config: Mapping[str, Any]) -> bool:
        # A subclass for one architecture names its model_type.
        return not cls.model_type or super().recognises(config)

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        from .describe import describe

        return describe(*self._without_weights(), offered_inputs)

    def head(self) -> Head:
        from .head import describe

        return describe(self)

    def training_head(self) -> Head:
        from .head import for_training

        return for_training(self)

    def library_call(self, settings: CallSettings) -> LibraryCall:
        return library_calls.for_checkpoint(self.path, self.trust_remote_code, settings)

    def tokenizer(self, next_step: str) -> Any:
        from .tokenizer import load_tokenizer

        return load_tokenizer(self, next_step)

    def save_random_weights(self, output: Path) -> None:
        from .weights import save_random

        save_random(self, output)

    def resize_position_embeddings(self, weights: dict[str, Any]) -> None:
        from .weights import resize_position_embeddings

        resize_position_embeddings(weights, self.transformers_config())

    def transformers_config(self) -> Any:
        return auto_classes.load_config(self)

    def imports(self, framework: Framework | None) -> list[Layer]:
        return [_LIBRARIES[framework]] if framework else keras_library("keras_hub", "keras_nlp")

    def check(self, framework: Framework, spec: ModelSpec) -> None:
        auto_classes.require_port(framework, self.config.get("model_type"))

    def load_torch(self, spec: ModelSpec) -> Any:
        from .torch_loader import from_checkpoint

        if spec.part is not ModelPart.WHOLE:
            return from_checkpoint(self, spec)
        kind = head_kinds.find(self)
        model = from_checkpoint(self, spec._replace(auto_class=kind.auto_class))
        return whole_model.in_torch(model, kind)

    def load_tensorflow(self, spec: ModelSpec) -> TensorFlowModel:
        from ...models.tf_model import TensorFlowModel
        from .tf_loader import load

        if spec.part is not ModelPart.WHOLE:
            return TensorFlowModel(load(self, spec))
        kind = head_kinds.find(self)
        return whole_model.in_tensorflow(
            load(self, spec._replace(auto_class=kind.auto_class)), kind
        )

    def load_flax(self, spec: ModelSpec) -> tuple[Any, Any]:
        from .flax_loader import load

        if spec.part is not ModelPart.WHOLE:
            return load(self, spec)
        kind = head_kinds.find(self)
        model, params = load(self, spec._replace(auto_class=kind.auto_class))
        return whole_model.in_flax(model, kind), params

    def load_keras(self, spec: ModelSpec) -> KerasModel:
        from .keras_loader import load

        if spec.part is ModelPart.WHOLE:
            raise UnsupportedError("keras-hub converts a checkpoint without its head")
        return load(self.path, spec.config)

    def write_loader(self, framework: Framework | None, spec: ModelSpec, pinned: bool) -> ModelCode:
        from .loader_text import write

        return write(self, framework, spec, pinned)

    def _without_weights(self) -> tuple[Any, Any]:
        """The config, and its PyTorch backbone on the meta device, where any size is quick."""
        import torch

        from .torch_loader import from_config, without_pooler

        config = self.transformers_config()
        with torch.device("meta"):
            return config, without_pooler(from_config(config, self.trust_remote_code))


SOURCE = TransformersSource
