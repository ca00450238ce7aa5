"""What mlrace must know about a model to make inputs for it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Mapping, Sequence

from ..models import Family, ModelPart
from ..models.named_outputs import NamedOutput


@dataclass(frozen=True)
class InputSpec:
    """An input for mlrace to make."""

    shape: tuple[int, ...]  # After the batch.
    # Repeated to fill it, as integers if they are written so. Without one, it is seeded noise.
    pattern: Sequence[float] = ()


@dataclass(frozen=True)
class DecoderSize:
    """What a decoder holds and reads as it generates."""

    parameters: int  # With its head.
    cache_values: int  # Keys and values for each token; 0 for another kind of cache.
    has_experts: bool


@dataclass(frozen=True)
class Description:
    """See `describe` in docs/protocol.md. The defaults are those of a model without tokens."""

    parameters: int
    config: Mapping[str, Any]
    family: Family = Family.OTHER
    # A model either takes some of the inputs that mlrace offers by name...
    inputs: Sequence[str] = ()
    # ...or specifies its own for each part that it has, with the targets for training.
    own_inputs: Mapping[ModelPart, Mapping[str, InputSpec]] = field(default_factory=dict)
    trained_parameters: int | None = None  # If only a part of the model trains.
    vocab_size: int = 1
    special_tokens: Sequence[int] = ()
    max_tokens: int | None = None
    width: int | None = None  # Of the hidden state, for a classifier on it.
    takes_lora: bool = False
    decoder: DecoderSize | None = None
    outputs: Sequence[NamedOutput] = ()  # Of a model that gives several.
