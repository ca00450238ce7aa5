"""Hooks on the modules of a PyTorch model."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Iterator

import torch

from ..models.torch_model import WrappedModule
from . import Note


def named_modules(model: Any) -> list[tuple[str, Any]]:
    """By the paths that the model's own author knows."""
    return list((model.base_model if isinstance(model, WrappedModule) else model).named_modules())


@contextlib.contextmanager
def following(model: Any, on_change: Callable[[str], None]) -> Iterator[None]:
    """Tells `on_change` the path of the innermost running module, whenever that changes."""
    running = [""]

    def enter(path: str) -> None:
        running.append(path)
        on_change(path)

    def leave(*_arguments: Any) -> None:
        running.pop()
        on_change(running[-1])

    with contextlib.ExitStack() as hooks:
        for path, module in named_modules(model):
            hooks.enter_context(module.register_forward_pre_hook(lambda *_, own=path: enter(own)))
            hooks.enter_context(module.register_forward_hook(leave))
        yield


@contextlib.contextmanager
def watching(model: Any, note: Note) -> Iterator[None]:
    """Notes copies, since a later operator may work in place."""

    def hook_for(path: str) -> Callable[..., None]:
        def hook(_module: Any, _inputs: Any, outputs: Any) -> None:
            note(path, torch.utils._pytree.tree_map_only(torch.Tensor, torch.clone, outputs))

        return hook

    with contextlib.ExitStack() as hooks:
        for path, module in named_modules(model):
            hooks.enter_context(module.register_forward_hook(hook_for(path)))
        yield
