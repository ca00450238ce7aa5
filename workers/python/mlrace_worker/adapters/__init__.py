"""What an adapter is. The adapter `name` is the class `ADAPTER` in the module `name` here.

Adapters import their framework inside functions, since it reads environment variables on import
that depend on the settings.
"""

from __future__ import annotations

import importlib
import importlib.util
import platform
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Callable, ClassVar, Mapping

from .. import errors
from ..arrays import to_tensor
from ..tensors import Tensor

MODEL_OUTPUT = "last_hidden_state"


@dataclass(frozen=True)
class Settings:
    """The `load` request. A path that was not given is empty."""

    mode: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    model_dir: str = ""
    family: str = "encoder"
    config: Mapping[str, Any] = field(default_factory=dict)
    artifact: str = ""
    compile_cache: str = ""
    task: str = "forward"
    api: str = "low"
    rank: int | None = None
    precision: str = "fp32"
    device: str = "cpu"
    threads: int = 1
    replicas: int = 1
    replica: int = 0  # This and the next are for the members of a Team.
    meeting_place: str = ""
    seed: int = 0
    trust_remote_code: bool = False

    @property
    def language_head(self) -> str | None:
        """The family of the language model to load; None for the backbone alone."""
        has_head = self.family in ("decoder", "seq2seq", "speech")
        return self.family if has_head and self.task != "forward" else None

    @property
    def regresses(self) -> bool:
        """Whether training fits an image encoder to targets, with plain Adam."""
        return self.family in ("segmenter", "diffusion")

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"

    def switch(self, option: str) -> bool | None:
        return self.options[option] == "true" if option in self.options else None

    def require(self, **supported: tuple[str, ...]) -> None:
        """Refuses a setting that the adapter would otherwise ignore."""
        for name, values in supported.items():
            if getattr(self, name) not in values:
                raise errors.UnsupportedError(
                    f"{name} {getattr(self, name)} is not supported, only {', '.join(values)}"
                )


@dataclass(frozen=True)
class Case:
    batch: int
    seq: int | None
    inputs: dict[str, Tensor]
    new_tokens: int | None = None

    def arrays(self) -> dict[str, Any]:
        return {name: tensor.to_numpy() for name, tensor in self.inputs.items()}


@dataclass(frozen=True)
class Step:
    call: Callable[[], Any]  # Returns only once its outputs are ready.
    shapes: dict[str, list[int]]
    first_token: Callable[[], Any] | None = None  # In generation, the same call for one token.
    # From what `call` returned to what agreement is judged on. It is not timed.
    evidence: Callable[[Any], Any] = lambda outputs: outputs


class Adapter(ABC):
    """Constructing an adapter imports its framework and loads the weights."""

    packages: ClassVar[tuple[str, ...]] = ()
    needs_a_process_a_replica: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def prepare(self, case: Case) -> Step:
        """Builds the step without calling or compiling it."""

    @abstractmethod
    def seal(self, outputs: Any) -> dict[str, Any]:
        """Forbids recompilation, and reads back the settings that produced `outputs`."""

    def release(self) -> None:  # noqa: B027
        """Drops what the framework itself still holds of the case."""

    def name_outputs(self, outputs: Any) -> dict[str, Tensor]:
        if not isinstance(outputs, Mapping):
            outputs = {MODEL_OUTPUT if self.settings.model_dir else "output": outputs}
        return {str(name): to_tensor(value) for name, value in outputs.items() if value is not None}

    def versions(self) -> dict[str, str]:
        found = {name: getattr(sys.modules.get(name), "__version__", "") for name in self.packages}
        known = {name: str(version) for name, version in found.items() if version}
        return {"python": platform.python_version(), **known}

    @staticmethod
    def classify(error: BaseException) -> str:
        return errors.classify(error)


class ModelAdapter(Adapter):
    """An adapter with a method for each kind of step."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(device=("cpu", "cuda"))

    def prepare(self, case: Case) -> Step:
        if self.settings.task == "generate":
            return self.generate(case)
        return self.forward(case) if self.settings.task == "forward" else self.train(case)

    @abstractmethod
    def forward(self, case: Case) -> Step: ...

    @abstractmethod
    def train(self, case: Case) -> Step: ...

    @abstractmethod
    def generate(self, case: Case) -> Step: ...


def find(name: str) -> type[Adapter]:
    module = f"{__name__}.{name}"
    if importlib.util.find_spec(module) is None:
        raise errors.UnsupportedError(f"the Python worker has no adapter named {name}")
    adapter: type[Adapter] = importlib.import_module(module).ADAPTER
    return adapter


def shapes_of(arrays: Mapping[str, Any]) -> dict[str, list[int]]:
    return {name: list(array.shape) for name, array in arrays.items()}
