"""A diffusers pipeline: one call of its denoiser, or its VAE's encoder for training.

mlrace gathers the parts' configs in one config.json, and each part's weights lie in its folder.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence

from ...errors import UnsupportedError
from ...frameworks import Framework, keras_library, require_packages
from ...imports import Layer
from ...models import ModelSpec, Objective
from ..base import Source
from ..transformers.auto_classes import require_port

if TYPE_CHECKING:
    from ...models.keras_model import KerasModel
    from ...models.model_code import ModelCode
    from ..description import Description

WEIGHTS_FILE = "diffusion_pytorch_model.safetensors"


class DiffusersSource(Source):
    """It runs in PyTorch, and Stable Diffusion 1 and 2 also in Keras."""

    model_type = "diffusion"
    family = "diffusion"
    objective = Objective.MEAN_SQUARED_ERROR
    packages = ("diffusers",)

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        from .describe import describe

        return describe(self.config)

    def save_random_weights(self, output: Path) -> None:
        from ..deferred_draws import DeferredDraws
        from ..random_weights import perturb
        from .torch_loader import parts_from_config

        with DeferredDraws() as draws:
            parts = parts_from_config(self.config)
        for name, part in parts.items():
            draws.fill(part.state_dict().values())
            perturb(part, draws).save_pretrained(output.parent / name)

    def imports(self, framework: Framework | None) -> list[Layer]:
        if framework is None:
            return keras_library("keras_cv")
        return [Layer(["diffusers.models.unets", "diffusers.models.autoencoders"])]

    def check(self, framework: Framework, spec: ModelSpec) -> None:
        require_port(framework, self.model_type)
        if spec.attention == "eager":
            raise UnsupportedError("diffusers has only sdpa attention")

    def load_torch(self, spec: ModelSpec) -> Any:
        require_packages("diffusers")
        from .torch_loader import load

        return load(self, spec)

    def load_keras(self, spec: ModelSpec) -> KerasModel:
        require_packages("keras_cv")
        from .keras_loader import load

        return load(self.path, spec)

    def write_loader(self, framework: Framework | None, spec: ModelSpec, pinned: bool) -> ModelCode:
        if framework is not Framework.TORCH:
            raise self._cannot("be loaded by a recipe, but in PyTorch")
        from .torch_loader import write_loader

        return write_loader(self, spec, pinned)


SOURCE = DiffusersSource
