"""What a task may ask of an adapter, and what the two hand each other."""

from __future__ import annotations

from typing import Any, Callable, Iterable, NamedTuple, Protocol

from .models import Objective, Postprocess
from .passes import Predictor
from .step import Call, Case, Step
from .tensors import Tensor


class AdamW(NamedTuple):
    """The optimizer's settings. Without decay, it is plain Adam."""

    learning_rate: float
    beta_1: float
    beta_2: float
    epsilon: float
    weight_decay: float
    fp16_loss_scale: float  # The first one; only mixed-fp16 scales its loss.


class TrainingBatch(NamedTuple):
    """What one step learns from."""

    inputs: dict[str, Tensor]  # The model's own.
    # NumPy arrays: the labels and their weights for cross-entropy, or else the one target.
    targets: list[Any]


class TrainingRecipe(NamedTuple):
    """What a training step computes, which must be the same on every stack."""

    batches: list[TrainingBatch]
    # The NumPy weight and bias of a classifier on the pooled output; empty if there is none.
    classifier: list[Any]
    objective: Objective
    optimizer: AdamW
    trains_all_weights: bool  # Or else only those of `add_lora`.


class Training(NamedTuple):
    """Training steps, not yet called or compiled."""

    calls: list[Call]  # One for each batch, to be called in turn. Each returns its loss.
    shapes: dict[str, list[int]]
    named_weights: Callable[[], Iterable[tuple[str, Any]]]  # As they are when it is called.
    repeats: int = 1  # As in Step.


class Generation(NamedTuple):
    """Greedy generation from one batch of prompts."""

    # For so many new tokens. The call returns the token ids, which end with the new ones.
    build_call: Callable[[int], Call]
    # From the new tokens to `logits`, those of the first. The reference adds its near-ties.
    logits: Callable[[Any], dict[str, Any]]
    score: Callable[[Any, int], Any] | None = None  # As in Step. The tokens are a NumPy array.


def pool(hidden: Any, mean: Callable[[Any, Any], Any], image_axes: tuple[int, int] = (2, 3)) -> Any:
    """What a classifier reads: the first token, or the mean of a feature map."""
    return hidden[:, 0] if len(hidden.shape) == 3 else mean(hidden, image_axes)


class Primitives(Protocol):
    """All that a task sees of an adapter. adapters/model_adapter.py says what each must do."""

    @property
    def objective(self) -> Objective: ...
    @property
    def lora_rank(self) -> int: ...
    @property
    def on_gpu(self) -> bool: ...

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step: ...
    def constant(self, array: Any) -> Any: ...
    def predictor(self, case: Case) -> Predictor: ...
    def train(self, recipe: TrainingRecipe) -> Training: ...
    def add_lora(self, rank: int) -> None: ...
    def generate(self, case: Case) -> Generation: ...
