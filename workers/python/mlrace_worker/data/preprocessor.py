"""What turns one of the user's examples into a model's inputs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

from ..errors import InputError
from .columns import Wanted

SEQ = -1  # In a shape, the number of tokens.


class ModelInput(NamedTuple):
    """One input of a whole model."""

    shape: tuple[int, ...]  # After the batch; that of a typical example.
    free_axes: tuple[int, ...] = ()  # Of `shape`: those that differ between examples.
    filling: str = "noise"  # For made-up inputs: "noise", "tokens", "ones" or "zeros".

    @property
    def dtype(self) -> str:
        return "float32" if self.filling == "noise" else "int64"

    def require_fit(self, name: str, array: Any) -> None:
        """For an example's array that no preprocessor has made. Raises ValueError."""
        wanted = ["any" if axis in self.free_axes else one for axis, one in enumerate(self.shape)]
        if array.dtype.kind not in "biuf":
            raise ValueError(f"its {name} is not an array of numbers")
        if array.ndim != len(wanted) or any(
            one not in ("any", extent) or not extent for one, extent in zip(wanted, array.shape)
        ):
            raise ValueError(
                f"its {name} has the shape {array.shape}, and the model takes {wanted}"
            )


@dataclass
class Encoded:
    """One example, without a batch axis and without padding."""

    arrays: Mapping[str, Any]
    is_truncated: bool = False
    # For an answer that is made of the example's own words. Each has the space before it.
    words: Sequence[str] = ()
    word_of_token: Sequence[int] = ()  # -1 for a token of no such word.
    size: tuple[int, int] = (1, 1)  # An image's width and height.
    # As a bundle is given it: texts, a file's path or bytes, or an array. None if it is `arrays`.
    raw: Any = None
    prompt: str | None = None  # In place of the default one.
    # The arrays of the further windows of a long example. `word_of_token` goes on through them.
    later: Sequence[Mapping[str, Any]] = ()


class Search(NamedTuple):
    """The prompts of queries and of documents, and how their embeddings are compared."""

    default_prompt: str
    query_prompt: str
    document_prompt: str
    similarity: str


class Preprocessor(ABC):
    """Its methods raise ValueError or OSError for an example that cannot be read."""

    pads_left = False

    @abstractmethod
    def inputs(self) -> dict[str, ModelInput]:
        """In the order of the model's parameters."""

    @abstractmethod
    def columns(self) -> Wanted:
        """Those that need no flag."""

    def start(self, max_tokens: int | None, prompt_name: str = "") -> None:
        """Call before `encode`, so that no loading is timed."""
        if prompt_name:
            raise InputError("the model reads no text; drop --prompt")

    def search_settings(self) -> Search:
        """How the model is asked in retrieval."""
        raise InputError("the model reads no text, so it cannot search a corpus")

    def encode_with_prompt(self, texts: Sequence[str], prompt: str) -> Encoded:
        """For a model that has `search_settings`."""
        raise NotImplementedError

    @abstractmethod
    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        """`cells` are those of the input columns, and paths in them start from `folder`."""

    def recipe(self) -> dict[str, Any]:
        """How a bundle does the same without Python; see `recipe` in docs/protocol.md.

        Call `start` first. Raises UnsupportedError.
        """
        return {"reads": "arrays"}

    def pad_values(self) -> dict[str, int]:
        """Of the inputs that are not padded with 0."""
        return {}
