"""A case, and the step that is built for it and timed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, Mapping, Sequence

from . import tensors
from .messages import parsed_with
from .tensors import Tensor

Call = Callable[[], Any]

MODEL_OUTPUT = "last_hidden_state"  # The name under which a model's one output is compared.


def _read_inputs(path: str) -> dict[str, Tensor]:
    return tensors.read(path) if path else {}


def _read_batches(paths: Sequence[str]) -> list[dict[str, Tensor]]:
    return [tensors.read(path) for path in paths]


@dataclass(frozen=True)
class Case:
    """The `prepare` request, with the tensors of its `inputs` file."""

    batch: int
    seq: int | None = None
    new_tokens: int | None = None
    inputs: dict[str, Tensor] = parsed_with(_read_inputs, "")  # noqa: RUF009
    batches: list[dict[str, Tensor]] = parsed_with(_read_batches, ())  # noqa: RUF009

    def arrays(self) -> dict[str, Any]:
        return tensors.to_arrays(self.inputs)


@dataclass(frozen=True)
class Step:
    """What is timed, and how its result is checked."""

    call: Call  # Returns once its outputs are ready, or queued on a GPU.
    shapes: dict[str, list[int]]  # Of the inputs that it really feeds.
    first_token: Call | None = None  # In generation, the same call for one token.
    # From what `call` returned to what is compared with the reference. It is not timed.
    to_compare: Callable[[Any], Any] = lambda outputs: outputs
    answer: Callable[[Mapping[str, Tensor]], Any] | None = None  # The output for any other batch.
    # From one row of tokens and a count, to the logits at so many of its last positions.
    score: Callable[[Any, int], Any] | None = None
    repeats: int = 1  # How often a call does the step's work, if it cannot stop sooner.


def shapes_of(arrays: Mapping[str, Any]) -> dict[str, list[int]]:
    return {name: list(array.shape) for name, array in arrays.items()}
