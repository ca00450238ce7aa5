"""Makes one matrix product of those that read the same values, as query, key and value do."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from onnx import GraphProto, numpy_helper
from onnx.helper import make_node


def merge_products(graph: Any) -> bool:
    """Each must have a matrix and a bias of its own. Returns whether any were merged."""
    weights = {weight.name: weight for weight in graph.initializer}
    readers: dict[str, list[Any]] = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)

    def is_own(name: str, rank: int) -> bool:
        return name in weights and len(weights[name].dims) == rank and len(readers[name]) == 1

    groups: dict[str, list[tuple[Any, Any, str]]] = defaultdict(list)
    for node in graph.node:
        after = readers[node.output[0]]
        if node.op_type == "MatMul" and is_own(node.input[1], 2) and len(after) == 1:
            biases = [name for name in after[0].input if is_own(name, 1)]
            if after[0].op_type == "Add" and biases:
                groups[node.input[0]].append((node, after[0], biases[0]))

    def store(name: str, values: Any) -> str:
        graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def take(names: list[str]) -> Any:
        arrays = [numpy_helper.to_array(weights[name]) for name in names]
        for name in names:
            graph.initializer.remove(weights[name])
        return np.concatenate(arrays, -1)

    in_place_of: dict[str, list[Any]] = {}
    for source, group in groups.items():
        if len(group) < 2:
            continue
        products, sums, biases = zip(*group)
        stem = f"{products[0].name}/merged"
        widths = store(f"{stem}/widths", np.array([weights[name].dims[0] for name in biases]))
        matrix = store(f"{stem}/weight", take([node.input[1] for node in products]))
        bias = store(f"{stem}/bias", take(list(biases)))
        in_place_of.update({node.output[0]: [] for node in (*products, *sums)})
        outputs = [node.output[0] for node in sums]
        in_place_of[products[0].output[0]] = [
            make_node("MatMul", [source, matrix], [f"{stem}/product"], stem),
            make_node("Add", [f"{stem}/product", bias], [f"{stem}/sum"], f"{stem}/Add"),
            make_node("Split", [f"{stem}/sum", widths], outputs, f"{stem}/Split", axis=-1),
        ]
    merged = GraphProto()
    for node in graph.node:
        merged.node.extend(in_place_of.get(node.output[0], [node]))
    del graph.node[:]
    graph.node.extend(merged.node)
    return bool(in_place_of)
