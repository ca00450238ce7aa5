"""The execution modes of PyTorch, and the options of its stacks."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ...messages import parse_choice, parsed_with, switch


class Mode(Enum):
    """The catalogue's `mode`."""

    EAGER = "eager"
    SCRIPT = "script"
    COMPILE = "compile"
    GRAPHS = "graphs"  # Eager kernels, replayed as CUDA graphs.


@dataclass(frozen=True)
class Options:
    """See docs/recipes.md."""

    attention: str | None = None  # transformers' attn_implementation.
    kernel: str = "any"
    tokens: str = "padded"
    layout: str = "contiguous"
    compile: str = "whole"
    shapes: str = "static"
    mode: str | None = None  # torch.compile's; None for the library's own choice.
    # Off by default: in fp32 it was no faster, and its repacked weights outlive the case.
    freezing: bool = switch(default=False)
    optimizer: str | None = None
    checkpointing: bool = switch(default=False)
    accumulation: int = parsed_with(int, 1)
    # "streamed" for a reference that may not fit in memory; mlrace alone sets it.
    weights: str = ""


def find_mode(name: str) -> Mode:
    return parse_choice(Mode, "mode", name)
