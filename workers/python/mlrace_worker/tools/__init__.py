"""The set-up requests. Each is a function of its name, from a request to a reply."""

from __future__ import annotations

import importlib
from typing import Any, Callable, Dict

from .. import library
from ..errors import UnsupportedError

Tool = Callable[[Dict[str, Any]], Dict[str, Any]]

# Imported on demand, since no one environment has the packages for all of them.
_PLAIN_TOOLS = {
    "probe": "probe",
    "hub_files": "hub",
    "hub_download": "hub",
    "inspect": "graphs",
    "quantize": "onnx_quantize",
    "to_openvino": "openvino_export",
    "to_saved_model": "tensorflow_export",
}
_TORCH_TOOLS = {
    "describe": "describe",
    "count": "count",
    "seed": "weights",
    "convert": "weights",
    "tokenize": "texts",
    "export": "onnx_export",
    "to_torchscript": "torch_export",
    "to_aoti": "torch_export",
    "to_gguf": "gguf_export",
}


def find(op: str) -> Tool:
    module = _PLAIN_TOOLS.get(op) or _TORCH_TOOLS.get(op)
    if module is None:
        raise UnsupportedError(f"the Python worker does not know the request {op}")
    if op in _TORCH_TOOLS:
        library.select_framework("torch")
    tool: Tool = getattr(importlib.import_module(f"{__name__}.{module}"), op)
    return tool
