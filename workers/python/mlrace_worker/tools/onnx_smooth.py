"""Evens out what a graph's matrix products take, so that one int8 scale suits all of it.

The graph still computes the same. Transformers have two kinds of outlier: a few channels of the
hidden state, on every token; and a few tokens in the wide layer of each block.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Mapping

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.helper import make_node

from .onnx_weights import load_without_gemm, observer

_SMALLEST_SCALE = 1e-3


class Smoother:
    """Rewrites the matrix products of the ONNX graph in a file."""

    def __init__(self, path: str) -> None:
        self._model = load_without_gemm(path)
        self._weights = {weight.name: weight for weight in self._model.graph.initializer}
        self._readers: dict[str, list[Any]] = defaultdict(list)
        for node in self._model.graph.node:
            for name in node.input:
                self._readers[name].append(node)

    def smoothed(self, example: Mapping[str, Any]) -> Any:
        """`example` shows which channels lie out. A few texts do so better than seeded tokens."""
        products: dict[str, list[Any]] = defaultdict(list)
        for node in filter(self._has_own_matrix, self._model.graph.node):
            products[node.input[0]].append(node)
        seen = self._observe(list(products), example)
        before, after = {}, {}
        for name, nodes in products.items():
            rows, columns = self._weights[nodes[0].input[1]].dims
            reads_wide_layer = rows > columns and len(nodes) == 1
            if reads_wide_layer:
                before[nodes[0].name], after[nodes[0].name] = self._scale_tokens(nodes[0])
            else:
                before[nodes[0].name] = self._scale_channels(name, nodes, seen[name])

        graph = onnx.GraphProto()
        for node in self._model.graph.node:
            graph.node.extend([*before.get(node.name, ()), node, *after.get(node.name, ())])
        del self._model.graph.node[:]
        self._model.graph.node.extend(graph.node)
        return self._model

    def _has_own_matrix(self, node: Any) -> bool:
        return node.op_type == "MatMul" and self._is_unshared_weight(node.input[1], rank=2)

    def _is_unshared_weight(self, name: str, rank: int) -> bool:
        """A weight that two nodes share cannot be changed for one of them."""
        weight = self._weights.get(name)
        return weight is not None and len(weight.dims) == rank and len(self._readers[name]) == 1

    def _bias_of(self, product: Any) -> str | None:
        """The weight that is added to the product, if nothing else reads either."""
        readers = self._readers[product.output[0]]
        if len(readers) != 1 or readers[0].op_type != "Add":
            return None
        return next(
            (name for name in readers[0].input if self._is_unshared_weight(name, rank=1)), None
        )

    def _observe(self, names: list[str], example: Mapping[str, Any]) -> dict[str, Any]:
        """Runs the example, and returns these activations with a row for each token."""
        values = observer(self._model, names)(example)
        return {name: value.reshape(-1, value.shape[-1]) for name, value in zip(names, values)}

    def _scale_channels(self, name: str, products: list[Any], seen: Any) -> list[Any]:
        """SmoothQuant (Xiao et al., 2023), about each channel's mean where a bias can take it."""
        biases = [self._bias_of(node) for node in products]
        mean = seen.mean(0) if all(biases) else np.zeros_like(seen[0])
        weights = [self._value(node.input[1]) for node in products]
        largest = np.abs(np.concatenate(weights, 1)).max(1)
        spread = np.abs(seen - mean).max(0)
        scale = np.sqrt(spread.clip(_SMALLEST_SCALE) / largest.clip(_SMALLEST_SCALE))
        for node, weight, bias in zip(products, weights, biases):
            self._store(node.input[1], weight * scale[:, None])
            if bias:
                self._store(bias, self._value(bias) + mean @ weight)
            node.input[0] = f"{name}/even"
        return [
            make_node("Sub", [name, self._store(f"{name}/mean", mean)], [f"{name}/centred"]),
            make_node(
                "Mul",
                [f"{name}/centred", self._store(f"{name}/scale", 1 / scale)],
                [f"{name}/even"],
            ),
        ]

    def _scale_tokens(self, product: Any) -> tuple[list[Any], list[Any]]:
        """The nodes that divide each token by its largest value before, and multiply after."""
        name, result = product.input[0], product.output[0]
        top, scale = f"{result}/top", f"{result}/scale"
        product.input[0], product.output[0] = f"{result}/even", f"{result}/scaled"
        opset = next(one.version for one in self._model.opset_import if not one.domain)
        if opset < 18:  # From then on, the axes are an input.
            find_top = make_node("ReduceMax", [name], [top], axes=[-1])
        else:
            axes = self._store(f"{result}/axes", np.array([-1]))
            find_top = make_node("ReduceMax", [name, axes], [top])
        floor = self._store(f"{result}/floor", np.float32(_SMALLEST_SCALE))
        before = [
            find_top,
            make_node("Max", [top, floor], [scale]),
            make_node("Div", [name, scale], [product.input[0]]),
        ]
        return before, [make_node("Mul", [product.output[0], scale], [result])]

    def _value(self, name: str) -> Any:
        return numpy_helper.to_array(self._weights[name])

    def _store(self, name: str, value: Any) -> str:
        """Replaces or adds a weight, and returns its name."""
        weight = self._weights.get(name) or self._model.graph.initializer.add()
        weight.CopyFrom(numpy_helper.from_array(np.asarray(value), name))
        return name
