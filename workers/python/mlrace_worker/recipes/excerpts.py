"""Finds the source text of the worker's functions that a recipe calls, and of all they need."""

from __future__ import annotations

import ast
import functools
import re
import textwrap
from pathlib import Path
from typing import Any, Iterable, NamedTuple

_ROOT = Path(__file__).parents[2]
_FOR_CHECKERS = re.compile(r"  # (type: ignore|noqa).*")
_LIBRARIES = (
    *("ctranslate2", "diffusers", "executorch", "flax", "jax", "keras", "keras_hub", "keras_nlp"),
    *("numpy", "tensorflow", "tf_keras", "torch", "torchax", "transformers"),
)
# What a recipe's own text may use without saying so.
_USUAL_IMPORTS = ast.parse(
    f"import functools, json, os, runpy, statistics, time, types, {', '.join(_LIBRARIES)}\n"
    "import numpy as np, tensorflow as tf\n"
    "from pathlib import Path"
)


class Excerpts:
    """The definitions are in an order in which they can run."""

    def __init__(self, functions: Iterable[Any], own_text: str) -> None:
        self._imports: set[tuple[str, str]] = set()
        self._definitions: dict[str, str] = {}
        self._homes: dict[str, str] = {}
        used = _names_in(ast.parse(own_text))
        for function in functions:
            if function.__name__ in used:
                self._add(function.__module__, function.__name__)
        for name, node in _top_level(_USUAL_IMPORTS).items():
            if name in used:
                self._add_import(node, name)

    def definitions(self) -> str:
        return "\n\n\n".join(self._definitions.values())

    def imports(self, standard: bool) -> str:
        """Those of the standard library, or else the others."""
        lines = []
        for start in sorted(
            {start for start, _ in self._imports}, key=lambda one: (one < "i", one)
        ):
            names = sorted(name for own, name in self._imports if own == start and name)
            if (start.split()[1].partition(".")[0] in _LIBRARIES) != standard:
                lines.append(f"{start} {', '.join(names)}".strip())
        return "\n".join(lines)

    def _add(self, module: str, name: str) -> None:
        text, nodes = _read(module)
        node = nodes.get(name)
        if isinstance(node, ast.ImportFrom) and node.level:
            self._add(".".join([*module.split(".")[: -node.level], node.module or ""]), name)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self._add_import(node, name)
        elif node is not None and name not in self._homes:
            self._homes[name] = module
            for needed in sorted(_names_in(node)):
                self._add(module, needed)
            lines = text.splitlines()[node.lineno - 1 : node.end_lineno]
            self._definitions[name] = _FOR_CHECKERS.sub("", textwrap.dedent("\n".join(lines)))
        elif node is not None and self._homes[name] != module:
            raise RuntimeError(f"a recipe cannot hold two definitions of {name}")

    def _add_import(self, node: Any, name: str) -> None:
        alias = next(one for one in node.names if (one.asname or one.name) == name)
        spelled = f"{alias.name} as {name}" if alias.asname else name
        if isinstance(node, ast.ImportFrom):
            self._imports.add((f"from {node.module} import", spelled))
        else:
            self._imports.add((f"import {spelled}", ""))


class _Module(NamedTuple):
    text: str
    nodes: dict[str, ast.stmt]


@functools.lru_cache(maxsize=None)
def _read(module: str) -> _Module:
    text = _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_text(encoding="utf-8")
    return _Module(text, _top_level(ast.parse(text)))


def _top_level(tree: ast.Module) -> dict[str, ast.stmt]:
    nodes: dict[str, ast.stmt] = {}
    for node in tree.body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            nodes[node.name] = node
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            nodes.update({one.asname or one.name: node for one in node.names})
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            nodes.update(dict.fromkeys(_names_in(target), node))
    return nodes


def _names_in(tree: ast.AST) -> set[str]:
    """Less the parameters, which hide any global of the same name."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return names - {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
