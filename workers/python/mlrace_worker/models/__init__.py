"""What an adapter asks a source for. The modules here hold what it gets, for each framework."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, Callable, Mapping, NamedTuple

from ..precision import Precision

# `postprocess(output, inputs, xp)` continues a forward pass within the timed and compiled step.
# `inputs` has the tensors by mlrace's names, and `xp` the framework's NumPy-like functions.
Postprocess = Callable[[Any, Mapping[str, Any], Any], Any]


class ModelPart(Enum):
    """Which part of a model a task runs. What that is for its own models, each source says."""

    BACKBONE = auto()  # To the last hidden state, or the like.
    TRAINING = auto()  # To what the loss is taken of, or to what a classifier reads.
    GENERATION = auto()  # To the logits of the next token.
    WHOLE = auto()  # Through its own head, to the one tensor that holds its answers.


class Family(Enum):
    """The kind of language model that a model is, from `family` in docs/protocol.md."""

    DECODER = "decoder"
    SEQ2SEQ = "seq2seq"
    SPEECH = "speech"
    OTHER = "encoder"

    @classmethod
    def _missing_(cls, value: object) -> Family:
        """A source may have a word of its own for models that are no language models."""
        return cls.OTHER


class Objective(Enum):
    """The loss by which a source's models train."""

    CROSS_ENTROPY = auto()  # Against labels, summed with a weight for each.
    MEAN_SQUARED_ERROR = auto()  # Against targets of the output's shape.


class ModelSpec(NamedTuple):
    """How to load a model."""

    part: ModelPart = ModelPart.BACKBONE
    family: Family = Family.OTHER
    precision: Precision = Precision.FP32
    attention: str | None = None  # In transformers' words; None for the library's choice.
    config: Mapping[str, Any] = {}  # As `describe` gave it, with the defaults filled in.
    auto_class: str = ""  # In transformers' words, if not that of the backbone or language head.
    streams_to: str = ""  # The device that reads the weights from their file; see torch_streaming.

    @property
    def language_head(self) -> Family:
        """The kind of language head to load; OTHER for none."""
        has_one = self.part in (ModelPart.TRAINING, ModelPart.GENERATION)
        return self.family if has_one else Family.OTHER
