"""Names the layers of a Keras model as the reference's modules, and wraps their calls."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any, Callable, ContextManager, Iterator

from . import Note, Profile

_MARK = "mlrace."


def paths_in(network: Any) -> list[tuple[Any, str]]:
    """Each layer with its module in the checkpoint, or else with its own path."""
    layers = list(network._flatten_layers())
    if not any(hasattr(layer, "checkpoint_module") for layer in layers):
        return list(_own_paths(network, ()))
    paths = [(layer, _module_of(layer)) for layer in layers]
    return [(layer, path) for layer, path in paths if path]


def _own_paths(layer: Any, path: tuple[str, ...]) -> Iterator[tuple[Any, str]]:
    for child in layer._flatten_layers(include_self=False, recursive=False):
        own = (*path, child.name.replace("_._", "."))  # As in transformers' layer_._0.
        yield child, ".".join(own)
        yield from _own_paths(child, own)


def _module_of(layer: Any) -> str:
    """A layer without weights stands for the module that holds those of the layers within it."""
    if hasattr(layer, "checkpoint_module"):
        return str(layer.checkpoint_module)
    inner = [getattr(one, "checkpoint_module", None) for one in layer._flatten_layers()]
    paths = [path.replace(".", "/") for path in inner if path]
    if "Attention" in type(layer).__name__:  # BERT keeps its last product in another module.
        paths = [path for path in paths if "/output/" not in path]
    return os.path.commonpath(paths).replace("/", ".") if paths else ""


def _wrap_call(layer: Any, around: Callable[[Callable[[], Any]], Any]) -> None:
    call = layer.call

    @functools.wraps(call)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        return around(lambda: call(*arguments, **keywords))

    object.__setattr__(layer, "call", wrapped)  # Keras would track it.


def add_scopes(network: Any, scope: Callable[[str], ContextManager[Any]]) -> None:
    """Runs each layer in a scope of the framework's, which `innermost_scopes` then finds."""

    def around(path: str, call: Callable[[], Any]) -> Any:
        with scope(_MARK + path):
            return call()

    for layer, path in paths_in(network):
        _wrap_call(layer, functools.partial(around, path))


def add_tracer_scopes(network: Any) -> None:
    """Has PyTorch's tracer name each node after its layer."""
    import torch

    @contextlib.contextmanager
    def scope(name: str) -> Iterator[None]:
        tracer = torch._C._get_tracing_state()
        with contextlib.ExitStack() as scopes:
            if tracer:
                tracer.push_scope("Layer::" + name[len(_MARK) :])
                scopes.callback(tracer.pop_scope)
            yield

    add_scopes(network, scope)


def innermost_scopes(profile: Profile) -> Profile:
    def own(scope: str) -> str:
        return scope.rpartition(_MARK)[2].partition("/")[0].rstrip(")")

    operators = [
        one._replace(scopes=[own(scope) for scope in one.scopes if _MARK in scope])
        for one in profile.operators
    ]
    return profile._replace(operators=operators)


@contextlib.contextmanager
def watching(network: Any, note: Note) -> Iterator[None]:
    """The calls stay wrapped, since a launch that watches does nothing else."""

    def around(path: str, call: Callable[[], Any]) -> Any:
        outputs = call()
        note(path, outputs)
        return outputs

    for layer, path in paths_in(network):
        _wrap_call(layer, functools.partial(around, path))
    yield
