"""Reads from an OpenVINO graph how much of it a token does not read."""

from __future__ import annotations

from typing import Any

_DECOMPRESSING = ("Convert", "Subtract", "Multiply", "Reshape")


def lookup_bytes(model: Any) -> int:
    """What the tables take that are only looked up. The file holds equal weights once."""
    looked_up: dict[tuple[int, bytes], int] = {}
    multiplied: set[tuple[int, bytes]] = set()
    for node in model.get_ops():
        if node.get_type_name() == "Gather":
            looked_up.update(_weights_behind(node.input_value(0).get_node()))
        elif node.get_type_name() == "MatMul":
            multiplied.update(_weights_behind(node.input_value(1).get_node()))
    return sum(size for content, size in looked_up.items() if content not in multiplied)


def _weights_behind(node: Any) -> dict[tuple[int, bytes], int]:
    """The size of each, by that and its first bytes."""
    if node.get_type_name() == "Constant":
        size = node.get_byte_size()
        return {(size, node.data.ravel()[:256].tobytes()): size}
    if node.get_type_name() not in _DECOMPRESSING:
        return {}
    sources = (value.get_node() for value in node.input_values())
    return {key: size for source in sources for key, size in _weights_behind(source).items()}
