"""What a model source is."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Mapping, Sequence

from ..errors import UnsupportedError
from ..frameworks import Framework
from ..imports import Layer
from ..models import ModelPart, ModelSpec, Objective

if TYPE_CHECKING:
    from ..library_calls.base import CallSettings, LibraryCall
    from ..models.head import Head
    from ..models.keras_model import KerasModel
    from ..models.model_code import ModelCode
    from ..models.tf_model import TensorFlowModel
    from .description import Description


class Source:
    """One model, of a kind that knows how to describe it and to load it into each framework.

    A source overrides what it can do, and the rest is refused as unsupported. With `describe` and
    `load_torch`, its models run on the PyTorch stacks and on all that is exported from PyTorch.

    Every source's class is imported to find the right one, so it imports libraries only inside
    its methods.
    """

    model_type: ClassVar[str] = ""  # In config.json, by which the source is recognised.
    # Its own word for `family` in docs/protocol.md, unless each model's description has one.
    family: ClassVar[str | None] = None
    objective: ClassVar[Objective] = Objective.CROSS_ENTROPY
    can_stream: ClassVar[bool] = False  # Whether `load_torch` heeds a spec's `streams_to`.
    packages: ClassVar[tuple[str, ...]] = ()  # Whose versions are reported with the stack's.

    def __init__(self, path: Path, config: Mapping[str, Any], trust_remote_code: bool) -> None:
        self.path = path
        self.config = config  # As config.json has it, without a library's defaults.
        self.trust_remote_code = trust_remote_code

    @classmethod
    def recognises(cls, config: Mapping[str, Any]) -> bool:
        return config.get("model_type") == cls.model_type

    # Setting up. PyTorch is there for all of these but `inspect`.

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        """Reads no weights. `offered_inputs` are those that mlrace can make by their names."""
        raise self._cannot("be described")

    def head(self) -> Head:
        """What the whole model answers, and from what. It too reads no weights."""
        raise self._cannot("answer a task as a whole")

    def library_call(self, settings: CallSettings) -> LibraryCall | None:
        """The call that the model's users make, by which its bundle is judged."""
        return None

    def snapshot(self) -> str:
        """Saves the weights of a model that code builds into its folder. Returns their digest."""
        raise self._cannot("be built")

    def make_inputs(self, batch: int, seq: int, part: ModelPart) -> dict[str, Any]:
        """NumPy arrays, for a model whose own code makes its inputs."""
        raise self._cannot("make its own inputs")

    def free_axes(self) -> dict[str, dict[int, str]]:
        """For an export, each input's axes that vary, with their names. Empty for the usual."""
        return {}

    def onnx_graph(self) -> Any:
        """The whole model with one output, if it comes in ONNX and so needs no exporter."""
        return None

    def tokenizer(self, next_step: str) -> Any:
        """A tokenizer of transformers. `next_step` is what the user can do if there is none."""
        raise self._cannot("read text")

    def inspect(self, file_format: str, reader: str) -> dict[str, Any]:
        """The reply to `inspect` in docs/protocol.md."""
        raise self._cannot("be read as a graph")

    def save_random_weights(self, output: Path) -> None:
        """Draws weights from PyTorch's generator, for the safetensors file `output`."""
        raise self._cannot("have random weights")

    def resize_position_embeddings(self, weights: dict[str, Any]) -> None:
        """Fits the PyTorch tensors in `weights` to the config's image size."""
        raise self._cannot("change its image size")

    def training_head(self) -> Head:
        """What reads the user's examples for training, whichever head the checkpoint has."""
        raise self._cannot("train on --data")

    def transformers_config(self) -> Any:
        """The PretrainedConfig, for converters that know only transformers' models."""
        raise self._cannot("be converted as a transformers model")

    # Loading.

    def imports(self, framework: Framework | None) -> list[Layer]:
        """What loading it takes beyond the framework itself; with None, beyond Keras."""
        return []

    def check(self, framework: Framework, spec: ModelSpec) -> None:
        """Refuses early what `load_torch`, `load_tensorflow` or `load_flax` could not load.

        It is called before the framework is imported, which takes seconds.
        """

    def load_torch(self, spec: ModelSpec) -> Any:
        """See models/torch_model.py. It is on the CPU, in eval mode, with its weights frozen."""
        raise self._cannot("run in PyTorch")

    def load_tensorflow(self, spec: ModelSpec) -> TensorFlowModel:
        raise self._cannot("run in TensorFlow")

    def load_flax(self, spec: ModelSpec) -> tuple[Any, Any]:
        """A model that is called as transformers' Flax models are, and its parameters."""
        raise self._cannot("run in JAX")

    def load_keras(self, spec: ModelSpec) -> KerasModel:
        """For the backend and the dtype policy that the adapter has chosen."""
        raise self._cannot("run in Keras")

    def write_loader(self, framework: Framework | None, spec: ModelSpec, pinned: bool) -> ModelCode:
        """The same loading for a recipe; with None, in Keras. If `pinned`, it has a `revision`."""
        raise self._cannot("be loaded by a recipe")

    def _cannot(self, action: str) -> UnsupportedError:
        kind = self.config.get("model_type", self.path.name)
        return UnsupportedError(f"this {kind} model cannot {action}")
