"""What a whole model answers, and from what."""

from __future__ import annotations

from enum import Enum
from typing import Callable, NamedTuple, Sequence

from ..data.preprocessor import Preprocessor


class AnswerKind(Enum):
    """What the whole model's one output holds; see `describe` in docs/protocol.md."""

    CLASS = "class"
    CLASSES = "classes"
    SCORE = "score"
    SCORES = "scores"
    OUTPUTS = "outputs"
    ENTITIES = "entities"
    SPAN = "span"
    EMBEDDING = "embedding"
    BOXES = "boxes"
    CTC = "ctc"
    TEXT = "text"


class Head(NamedTuple):
    """All that `predict` needs to know of a model, but for its weights."""

    name: str  # For people: "text classification".
    answer: AnswerKind
    preprocessor: Preprocessor
    labels: Sequence[str] = ()  # The classes' names, in the order of their numbers.
    pads_exactly: bool = False  # Whether padding leaves the answers as they are.
    # For a model whose classes are the data's own: tells the preprocessor of them.
    take_labels: Callable[[Sequence[str]], None] | None = None
    # For an answer in tokens: their text, and those of them that stand for none.
    decode: Callable[[Sequence[int]], str] | None = None
    special_tokens: Callable[[], Sequence[int]] = tuple
    token_texts: Callable[[], Sequence[str]] | None = None  # For CTC, by the tokens' numbers.
    activation: str = "none"  # From a logit to a score, where that is no softmax.
    judged_in: str = ""  # The environment of the model's own library, if not the reference's.
