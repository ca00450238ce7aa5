"""What a task is. docs/tasks.md describes the built-in ones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from ..errors import UnsupportedError
from ..models import ModelPart
from ..primitives import Primitives
from ..step import Case, Step

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter
    from ..sources.description import Description


class Task(ABC):
    """Builds a step from an adapter's primitives, and so runs on every stack that has those.

    A task imports no framework, and asks neither which adapter nor which source it has.
    """

    part: ClassVar[ModelPart]  # What the source must load for it.

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def build_step(self, adapter: Primitives, case: Case) -> Step:
        """Builds the step without calling or compiling it."""

    def write_step(self, writer: RecipeWriter, case: Case) -> str:
        """The same step as the text of a recipe."""
        raise UnsupportedError(f"mlrace writes no recipe for --task {self.name}")

    def applies_to(self, model: Description) -> bool:
        """Whether a model that has `part` can do this task."""
        return True
