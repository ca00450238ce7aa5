"""What the protocol loop needs of a stack."""

from __future__ import annotations

import platform
import sys
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Iterable, Mapping

from .. import errors
from ..arrays import to_tensor
from ..imports import Layer
from ..messages import Message
from ..profiling import Profile
from ..settings import Settings
from ..step import MODEL_OUTPUT, Call, Case, Step
from ..tensors import Tensor

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter


class Adapter(ABC):
    """Constructing an adapter imports its framework and loads the weights."""

    packages: ClassVar[tuple[str, ...]] = ()  # Whose versions are reported, if they were imported.
    has_process_per_replica: ClassVar[bool] = False  # See replicas.py.

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        """The most widely shared come first. Their variables are set before it is constructed."""
        return []

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        """What writes out the same step as a file that needs only the framework."""
        raise errors.UnsupportedError(f"mlrace writes no recipe for {settings.adapter}")

    @abstractmethod
    def prepare(self, case: Case) -> Step:
        """Builds the step without calling or compiling it."""

    @abstractmethod
    def seal(self, outputs: Any) -> dict[str, Any]:
        """Forbids recompilation, and reads back the settings that produced `outputs`."""

    def release(self) -> None:  # noqa: B027
        """Drops what the framework itself still holds of the case."""

    def profile(self, call: Call) -> Profile:
        """Makes one call under the framework's own profiler."""
        raise self._lacks("profiler")

    def outline(self, call: Call) -> list[Message]:
        """The reply's `modules`, as in docs/protocol.md. Only the reference has them."""
        raise self._lacks("outline of the model")

    def watch(self, case: Case) -> dict[str, Any]:
        """The output of each module in one pass over the case's inputs, by the module's path."""
        raise self._lacks("view of its modules' outputs")

    def name_outputs(self, outputs: Any) -> dict[str, Tensor]:
        """The tensors to compare, under the names that every stack gives them."""
        if not isinstance(outputs, Mapping):
            outputs = {MODEL_OUTPUT if self.settings.model_dir else "output": outputs}
        return {str(name): to_tensor(value) for name, value in outputs.items() if value is not None}

    def versions(self) -> dict[str, str]:
        return {"python": platform.python_version(), **imported_versions(self.packages)}

    @staticmethod
    def classify_error(error: BaseException) -> errors.ErrorKind:
        return errors.classify(error)

    def _lacks(self, ability: str) -> errors.UnsupportedError:
        return errors.UnsupportedError(f"the {self.settings.adapter} adapter has no {ability}")


def imported_versions(packages: Iterable[str]) -> dict[str, str]:
    found = {name: getattr(sys.modules.get(name), "__version__", "") for name in packages}
    return {name: str(version) for name, version in found.items() if version}
