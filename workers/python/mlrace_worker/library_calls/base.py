"""What a call into a model's own library is."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

# Two scores this near may change places by rounding alone, and so may a score and its threshold.
NEAR = 0.01


@dataclass(frozen=True)
class CallSettings:
    """What the user has asked for, and which kind of answer is wanted."""

    reads: str
    answer: str
    labels: tuple[str, ...] = ()
    max_tokens: int | None = None
    prompt_name: str = ""


@dataclass
class RawExample:
    """One example as a user has it: texts, a file's path, or arrays."""

    name: str
    texts: Sequence[str] = ()
    arrays: Mapping[str, Any] = field(default_factory=dict)  # An image or a sound is "array".
    prompt: str | None = None
    is_hard: bool = False
    # Whether its answer is compared, or only the inputs that are made of it.
    has_firm_answer: bool = True

    @property
    def media(self) -> Any:
        return self.arrays["array"] if self.arrays else self.texts[0]


class LibraryCall(ABC):
    """Its `network` is what the library gives the inputs to, for one pass unless it `generates`."""

    name: str
    network: Any = None
    generates = False
    tokenizer: Any = None

    @abstractmethod
    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        """In the keys of docs/bundles.md, but for those that rounding could change."""

    def own_examples(self, folder: Path) -> list[RawExample]:
        """Of a model that makes its own inputs."""
        return []

    @contextmanager
    def recording(self) -> Iterator[list[dict[str, Any]]]:
        """Gives the arrays of each call of the network, without their batch axis."""
        calls: list[dict[str, Any]] = []
        if self.network is None:
            yield calls
            return
        method = self.network.generate if self.generates else self.network.forward
        main = getattr(self.network, "main_input_name", "pixel_values")

        @functools.wraps(method)
        def record(*ordered: Any, **named: Any) -> Any:
            given = {**dict(zip([main], ordered)), **named}
            given = {main if name == "inputs" else name: one for name, one in given.items()}
            calls.append(
                {name: one[0].numpy() for name, one in given.items() if hasattr(one, "numpy")}
            )
            return method(*ordered, **named)

        self._call_through(record)
        try:
            yield calls
        finally:
            self._call_through(method)

    def _call_through(self, method: Any) -> None:
        if self.generates:
            self.network.generate = method
        else:
            self.network.forward = method


def best_class(ranked: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From the labels with their scores, the likeliest first."""
    best = {"label": str(ranked[0]["label"]), "score": float(ranked[0]["score"])}
    is_near = (
        len(ranked) > 1 and ranked[0]["score"] - ranked[1]["score"] < NEAR * ranked[0]["score"]
    )
    return {"score": best["score"]} if is_near else best


def over_a_half(key: str, found: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    if any(abs(one["score"] - 0.5) < NEAR for one in found):
        return {}
    return {key: [one for one in found if one["score"] > 0.5]}
